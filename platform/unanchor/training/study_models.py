"""Training a study's learned conditions, and keeping the result in its folder."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from unanchor.errors import UnanchorError
from unanchor.ordering.registry import BASELINE, LEARNED
from unanchor.progress import Progress, quietly
from unanchor.study.folder import SETTINGS_FILE, StudyFolder
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.registry import task_of

if TYPE_CHECKING:
    from unanchor.training.orderings import Training
    from unanchor.training.sequences import Pilot

EXAMPLE_LISTS = 4000
EARLIER = ".earlier"
"""Hidden, so that it does not freeze with the study."""


def configured_pilot(folder: StudyFolder) -> Path | None:
    if not (name := folder.settings.training.pilot):
        return None
    if not (path := folder.path / name).exists():
        raise UnanchorError(f"{folder.path / SETTINGS_FILE}: training.pilot: there is no {path}.")
    return path


def snapshot_to_train_on(folder: StudyFolder) -> Snapshot:
    """The study without its present weights, so that damaged or outdated ones can be replaced."""
    settings = folder.settings
    if settings.task == "evidence":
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


def save_models(models_dir: Path, files: Mapping[Path, bytes]) -> Path | None:
    """Put each file in place whole. Returns the folder that keeps any files they replace."""
    models_dir.mkdir(exist_ok=True)
    kept = None
    if replaced := [models_dir / name for name in files if (models_dir / name).exists()]:
        kept = next(path for n in count(1) if not (path := models_dir / EARLIER / str(n)).exists())
        kept.mkdir(parents=True)
        for path in replaced:
            shutil.copy2(path, kept)
    with TemporaryDirectory(dir=models_dir, prefix=".") as drafts:
        for name, content in files.items():
            (drafts / name).write_bytes(content)
        for name in files:
            (drafts / name).replace(models_dir / name)
    return kept
