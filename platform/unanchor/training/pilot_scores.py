"""A pilot log, with its items on the scale that the study's orderings will see."""

import numpy as np
import pandas as pd

from unanchor.analysis.log import DecisionLog
from unanchor.errors import UnanchorError
from unanchor.scoring.calibration import calibrate
from unanchor.simulation.pilot_items import (
    LEAST_SCORED,
    by_item,
    matches_by_accident,
    own_scores_and_truths,
    truths_of,
)
from unanchor.study.snapshot import Snapshot
from unanchor.training.sequences import Pilot


def pilot_for(snapshot: Snapshot, log: DecisionLog) -> tuple[Pilot, list[str]]:
    """Scores come from the study's items by id, or else from the log. Also returns notes."""
    settings, frame = snapshot.settings, log.included().frame
    if log.answer == "rating" and settings.response.yes_from is not None:
        frame = frame.assign(decision=frame["rating"].map(settings.response.as_decision))
    else:
        log.require_decisions("A pilot")
    notes = [f"{log.title}: {log.label}"] if log.label else []
    if log.has_exclusions:
        notes.append(f"{log.title}: excluded participants are left out.")
    own = own_scores_and_truths(snapshot, frame, log.answer)
    studied = pd.DataFrame(
        {"score": by_item(frame, snapshot.scores), "truth": by_item(frame, truths_of(snapshot))}
    )
    if matches_by_accident(snapshot, frame, log.answer):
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
