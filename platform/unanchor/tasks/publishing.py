"""Putting a study folder into its database."""

from collections.abc import Callable

from unanchor.store.study_store import Store
from unanchor.study.folder import StudyFolder
from unanchor.study.snapshot import Snapshot


def build(folder: StudyFolder) -> Snapshot:
    from unanchor.tasks.build import build_snapshot  # pandas, and often scikit-learn

    return build_snapshot(folder)


def publish(
    store: Store, folder: StudyFolder, builder: Callable[[StudyFolder], Snapshot] = build
) -> Snapshot:
    """Bring the database up to date with the folder, as far as freezing allows."""
    snapshot = store.frozen_snapshot(folder) or builder(folder)
    store.save(folder, snapshot)
    return snapshot
