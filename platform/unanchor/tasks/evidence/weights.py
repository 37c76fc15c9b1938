"""Where an evidence study's reader comes from: study.toml, a pilot, or an assumption."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from unanchor.errors import UnanchorError
from unanchor.evidence.conditions import SELECTED
from unanchor.evidence.reader import Reader
from unanchor.ordering.registry import ModelFiles
from unanchor.study.folder import SETTINGS_FILE, StudyFolder
from unanchor.study.model_files import save_models
from unanchor.study.snapshot import Snapshot

if TYPE_CHECKING:
    from unanchor.analysis.log import DecisionLog

WEIGHTS_FILE = "evidence.json"
ASSUMED_DECAY = 0.7

_READER = TypeAdapter(Reader)


def parse_reader(content: bytes) -> Reader:
    return _READER.validate_json(content)


def review_llrs(snapshot: Snapshot) -> dict[str, float]:
    """Log-likelihood ratios by review. A sum of log-odds would count the prior once for each."""
    prior = snapshot.provenance["scorer"]["prior_log_odds"]
    return {review: log_odds - prior for review, log_odds in snapshot.scores.items()}


def model_files(folder: StudyFolder) -> ModelFiles:
    """The reader to freeze with the study."""
    settings, path = folder.settings.evidence, folder.models_dir / WEIGHTS_FILE
    found = ModelFiles()
    if settings.weights is not None:
        origin = SETTINGS_FILE
        confirmation = 1.0 if settings.confirmation is None else settings.confirmation
        try:
            reader = Reader(tuple(settings.weights), confirmation)
        except UnanchorError as error:
            raise UnanchorError(f"{folder.path / origin}: evidence.weights: {error}") from None
        if path.is_file():
            found.notes.append(f"{path} is not used, because evidence.weights is set.")
    elif path.is_file():
        origin, reader = "pilot", _read_fitted(path, settings.shown)
    else:
        origin, reader = "assumed", Reader.anchoring(settings.shown, ASSUMED_DECAY)
        if SELECTED in folder.settings.orderings.values():
            found.notes.append(
                f'"{SELECTED}" assumes that each review counts {ASSUMED_DECAY} times as much as '
                "the one before. Fit your readers' weights with `unanchor train --pilot`."
            )
    found.files[WEIGHTS_FILE] = _READER.dump_json(reader)
    found.details[SELECTED] = {"source": origin, **json.loads(found.files[WEIGHTS_FILE])}
    return found


def _read_fitted(path: Path, shown: int) -> Reader:
    remedy = "Delete it, then run `unanchor train --pilot` again."
    try:
        reader = parse_reader(path.read_bytes())
    except (ValidationError, UnanchorError):
        raise UnanchorError(f"{path}: does not hold a reader's weights. {remedy}") from None
    if len(reader.weights) != shown:
        raise UnanchorError(
            f"{path}: holds {len(reader.weights)} weights, but evidence.shown is {shown}. {remedy}"
        )
    return reader


def train_weights(folder: StudyFolder, snapshot: Snapshot, log: "DecisionLog") -> list[str]:
    """Fit the reader to a pilot, save it under models/, and return lines to print."""
    from unanchor.evidence.fitting import fit_reader
    from unanchor.tasks.evidence.readings import read_pilot

    fit = fit_reader(*read_pilot(log, review_llrs(snapshot), folder.settings.evidence.shown))
    content = _READER.dump_json(fit.reader, indent=2)
    kept = save_models(folder.models_dir, {Path(WEIGHTS_FILE): content})
    lines = [*fit.describe(), f"Saved to {folder.models_dir / WEIGHTS_FILE}."]
    if kept:
        lines.append(f"The earlier weights are in {kept}.")
    if folder.settings.evidence.weights is not None:
        lines.append("To use them, remove evidence.weights from the study's settings.")
    return lines
