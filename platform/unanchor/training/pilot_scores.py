"""A pilot log, with its items on the scale that the study's orderings will see."""

import numpy as np
import pandas as pd

from unanchor.analysis.log import DecisionLog
from unanchor.errors import UnanchorError
from unanchor.scoring.calibration import calibrate
from unanchor.study.snapshot import Snapshot
from unanchor.training.sequences import Pilot

LEAST_SCORED = 0.5
MOST_CONTRADICTED = 0.1
LEAST_CORRELATION = 0.5


def pilot_for(snapshot: Snapshot, log: DecisionLog) -> tuple[Pilot, list[str]]:
    """Scores come from the study's items by id, or else from the log. Also returns notes."""
    settings, frame = snapshot.settings, log.included().frame
    if log.answer == "rating" and settings.response.yes_from is not None:
        frame = frame.assign(decision=frame["rating"].map(settings.response.as_decision))
        if "truth" in frame:
            frame["truth"] = frame["truth"].map(settings.is_positive, na_action="ignore")
    else:
        log.require_decisions("A pilot")
    notes = [f"{log.title}: {log.label}"] if log.label else []
    if log.has_exclusions:
        notes.append(f"{log.title}: excluded participants are left out.")
    own = frame.reindex(columns=["score", "truth"]).astype(float)
    known = pd.DataFrame(
        [(snapshot.scores[item.id], settings.is_positive(item.truth)) for item in snapshot.items],
        index=[item.id for item in snapshot.items],
        columns=own.columns,
        dtype=float,
    )
    studied = known.reindex(frame["item"] if "item" in frame else [None] * len(frame))
    studied.index = frame.index
    if _are_other_items(own, studied):
        notes.append(f"{log.title}: its item ids are also the study's, but the items differ.")
        studied = studied * np.nan
    if own["score"].count() > studied["score"].count():
        scores, truth = _calibrated(own, frame.get("item")), own["truth"]
        notes.append(f"{log.title}: using its own scores, since its items are not all the study's.")
    else:
        scores, truth = studied["score"], studied["truth"].fillna(own["truth"])

    unscored = int(scores.isna().sum())
    if unscored > (1 - LEAST_SCORED) * len(frame):
        raise UnanchorError(
            f"{log.title}: {unscored:,} of {len(frame):,} decisions have no score. Give the log "
            "an item column with the study's ids (--item), a score column (--score), or a table "
            "of its items to score (--items with --text or --features)."
        )
    if unscored:
        # Dropping them would join answers that were not neighbours.
        notes.append(f"{log.title}: {unscored:,} decisions have no score, and got the median.")
    pilot = Pilot.from_frame(
        frame.assign(score=scores.fillna(scores.median()), truth=truth), log.title
    )
    if pilot.decisions < len(frame):
        notes.append(
            f"{log.title}: fitted to a random sample of {pilot.decisions:,} of its "
            f"{len(frame):,} decisions."
        )
    return pilot, notes


def _calibrated(own: pd.DataFrame, items: "pd.Series[str] | None") -> "pd.Series[float]":
    """An item judged by many raters counts once, or its score would look surer than it is."""
    distinct = own if items is None else own[~own.assign(item=items).duplicated()]
    log_odds = pd.Series(calibrate(distinct["score"], distinct["truth"]), distinct["score"])
    return own["score"].map(log_odds.groupby(level=0).first())


def _are_other_items(own: pd.DataFrame, studied: pd.DataFrame) -> bool:
    """Ids such as 1, 2, 3 can match by accident, which the truths or the scores give away."""
    if (own["truth"] - studied["truth"]).abs().mean() > MOST_CONTRADICTED:
        return True
    both = pd.DataFrame({"own": own["score"], "studied": studied["score"]}).dropna()
    return bool(both.corr("spearman").abs().min().min() < LEAST_CORRELATION)
