"""Finding a pilot's items among a study's."""

from collections.abc import Mapping

import pandas as pd

from unanchor.study.snapshot import Snapshot

LEAST_SCORED = 0.5
"""The share of a pilot's answers whose item must have a score."""
_MOST_CONTRADICTED = 0.1
_LEAST_CORRELATION = 0.5


def by_item(frame: pd.DataFrame, values: Mapping[str, float | None]) -> "pd.Series[float]":
    """For each row of a pilot; blank where its item is not among them."""
    return frame.reindex(columns=["item"])["item"].map(values).astype(float)


def truths_of(snapshot: Snapshot) -> dict[str, int | None]:
    return {item.id: snapshot.settings.is_positive(item.truth) for item in snapshot.items}


def matches_by_accident(snapshot: Snapshot, frame: pd.DataFrame, answer: str) -> bool:
    """Ids such as 1, 2, 3 can name other items, which the truths or the scores give away."""
    own = own_scores_and_truths(snapshot, frame, answer)
    if (own["truth"] - by_item(frame, truths_of(snapshot))).abs().mean() > _MOST_CONTRADICTED:
        return True
    both = pd.DataFrame({"own": own["score"], "studied": by_item(frame, snapshot.scores)}).dropna()
    return bool(both.corr("spearman").abs().min().min() < _LEAST_CORRELATION)


def own_scores_and_truths(snapshot: Snapshot, frame: pd.DataFrame, answer: str) -> pd.DataFrame:
    """As the pilot has them, with a truth on a scale cut where the study cuts its own."""
    own = frame.reindex(columns=["score", "truth"])
    if answer == "rating":
        own["truth"] = own["truth"].map(snapshot.settings.is_positive, na_action="ignore")
    return own.astype(float)
