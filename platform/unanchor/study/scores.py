"""The items' scores, fitted once and then read from a cache."""

import hashlib
import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from unanchor import __version__
from unanchor.errors import UnanchorError
from unanchor.study.item_columns import ColumnFinder
from unanchor.study.items import ItemSet
from unanchor.study.settings.items import ItemsSettings, ScorerSettings


class Scores(BaseModel):
    log_odds: list[float]
    """In the items' order."""
    summary: str
    details: dict[str, Any]
    notes: list[str]


def score_items(
    root: Path,
    items_settings: ItemsSettings,
    scorer_settings: ScorerSettings,
    item_set: ItemSet,
    *,
    cache_dir: Path,
    yes_from: float | None = None,
) -> Scores:
    """`yes_from` is the lowest rating that counts as yes, for scores from a pilot's ratings."""
    finder = ColumnFinder(root, item_set.table)
    columns = finder.for_scorer(scorer_settings, item_set.columns.truth)
    if finder.problems:
        raise UnanchorError(*finder.problems)
    if not columns and items_settings.layout == "table":
        columns = item_set.columns.scored
    source = scorer_settings.train or scorer_settings.pilot
    corpus = _file_digest(root / source) if source else None
    inputs = [
        __version__,
        corpus,
        scorer_settings.model_dump(),
        items_settings.model_dump(include={"truth", "positive_from", "group"}),
        [(item.id, item.fields) for item in item_set.items],
        yes_from,
        item_set.positive,
        {name: item_set.table.frame[column].tolist() for name, column in columns.items()},
    ]
    cache = cache_dir / f"scores-{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()}.json"
    with suppress(OSError, ValidationError):
        return Scores.model_validate_json(cache.read_bytes())

    # Only now, because scikit-learn takes a second to load.
    from unanchor.study.score_fitting import fit_scores

    log_odds, summary, details, notes = fit_scores(
        root, items_settings, scorer_settings, item_set, columns, yes_from
    )
    if corpus:
        details["corpus_sha256"] = corpus
    scores = Scores(log_odds=log_odds, summary=summary, details=details, notes=notes)
    _remember(scores, cache)
    return scores


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _remember(scores: Scores, cache: Path) -> None:
    # A folder that cannot be written to only makes the next call slower.
    with suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        draft = cache.with_name(f"{secrets.token_hex(8)}.part")
        draft.write_bytes(scores.model_dump_json().encode())
        draft.replace(cache)
