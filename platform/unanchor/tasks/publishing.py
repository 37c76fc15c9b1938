"""Putting a study folder into its database."""

from unanchor.store.study_store import Store
from unanchor.study.folder import StudyFolder
from unanchor.study.snapshot import Snapshot


def publish(store: Store, folder: StudyFolder) -> Snapshot:
    """Bring the database up to date with the folder, as far as freezing allows."""
    snapshot = store.frozen_snapshot(folder)
    if not snapshot:
        from unanchor.tasks.build import build_snapshot  # pandas, and often scikit-learn

        snapshot = build_snapshot(folder)
    store.save(folder, snapshot)
    return snapshot
