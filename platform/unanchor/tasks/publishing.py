"""Putting a study folder into its database."""

from dataclasses import replace

from unanchor.store.study_store import NotStarted, Store, open_store
from unanchor.study.folder import StudyFolder
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.late_items import Builder, amend, find_amendment


def build(folder: StudyFolder) -> Snapshot:
    from unanchor.tasks.build import build_snapshot  # pandas, and often scikit-learn

    return build_snapshot(folder)


def publish(store: Store, folder: StudyFolder, builder: Builder = build) -> Snapshot:
    """Bring the database up to date with the folder, as far as freezing allows."""
    amend(store, folder, builder, "command")
    snapshot = store.frozen_snapshot(folder) or builder(folder)
    store.save(folder, snapshot)
    return snapshot


def snapshot_to_serve(folder: StudyFolder) -> Snapshot | None:
    """What `publish` would make of a frozen study; None for any other. It changes nothing."""
    try:
        with open_store(folder.path) as store:
            if not (amendment := find_amendment(store, folder, build)):
                return store.frozen_snapshot(folder)
    except NotStarted:
        return None
    waiting = f"The next `unanchor serve`, or the dashboard, takes in an edit: {amendment.summary}."
    return replace(amendment.amended, notes=[*amendment.frozen.notes, waiting])
