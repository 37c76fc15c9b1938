"""Keeping trained models in a study's folder."""

import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

EARLIER = ".earlier"
"""Hidden, so that it does not freeze with the study."""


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
