"""Training a study's learned conditions."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.ordering.registry import BASELINE, LEARNED
from unanchor.study.folder import SETTINGS_FILE, StudyFolder
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.registry import task_of, task_type

EXAMPLE_LISTS = 4000


def configured_pilot(folder: StudyFolder) -> Path | None:
    if not (name := folder.settings.training.pilot):
        return None
    if not (path := folder.path / name).exists():
        raise UnanchorError(f"{folder.path / SETTINGS_FILE}: training.pilot: there is no {path}.")
    return path


def snapshot_to_train_on(folder: StudyFolder) -> Snapshot:
    """The study without its present weights, so that damaged or outdated ones can be replaced."""
    settings = folder.settings
    if not task_type(settings.task).uses_orderings:
        return build_snapshot(folder)
    plain = settings.model_copy(update={"conditions": [BASELINE], "condition": {}})
    snapshot = build_snapshot(replace(folder, settings=plain))
    if (
        snapshot.provenance["scorer"]["kind"] == "none"
        and LEARNED.keys() & settings.orderings.values()
    ):
        raise UnanchorError(
            f"{folder.path / SETTINGS_FILE}: conditions: a learned ordering needs scores. "
            "Give items.truth or a [scorer]."
        )
    return snapshot


def example_lists(snapshot: Snapshot, seed: int) -> list[Floats]:
    """The scores of lists such as the study will give out."""
    rng = np.random.default_rng(seed)
    return [
        np.array([snapshot.scores[item] for item in task_of(snapshot).draw_list(rng)])
        for _ in range(EXAMPLE_LISTS)
    ]
