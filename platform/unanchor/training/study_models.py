"""Training a study's learned conditions."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unanchor.errors import UnanchorError
from unanchor.ordering.registry import BASELINE, LEARNED
from unanchor.progress import Progress, quietly
from unanchor.study.folder import SETTINGS_FILE, StudyFolder
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.registry import task_of, task_type

if TYPE_CHECKING:
    from unanchor.training.orderings import Training
    from unanchor.training.sequences import Pilot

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
    plain = settings.model_copy(update={"conditions": [BASELINE]})
    snapshot = build_snapshot(replace(folder, settings=plain))
    if snapshot.provenance["scorer"]["kind"] == "none" and LEARNED.keys() & settings.conditions:
        raise UnanchorError(
            f"{folder.path / SETTINGS_FILE}: conditions: a learned ordering needs scores. "
            "Give items.truth or a [scorer]."
        )
    return snapshot


def train_study(
    folder: StudyFolder, snapshot: Snapshot, pilot: "Pilot", seed: int, progress: Progress = quietly
) -> "Training":
    from unanchor.training.orderings import train_orderings  # torch

    rng, settings = np.random.default_rng(seed), folder.settings
    lists = [
        np.array([snapshot.scores[item] for item in task_of(snapshot).draw_list(rng)])
        for _ in range(EXAMPLE_LISTS)
    ]
    return train_orderings(
        pilot,
        lists,
        [name for name in settings.conditions if name in LEARNED],
        objective=settings.training.objective,
        seed=seed,
        effort=settings.training.effort,
        progress=progress,
    )
