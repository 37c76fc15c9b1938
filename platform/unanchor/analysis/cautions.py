"""What a reader must know before trusting the results: gaps in the log, unlike arms, drop-out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from unanchor.analysis.log import DecisionLog
from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.terms_fit import FEWEST_RATERS_TO_GENERALISE

# The share of decisions that would have to move to another item to make two arms alike.
UNLIKE_ITEMS = 0.15
# A rating is far out when it is this many times the bulk's width away from the bulk.
FAR_OUT = 3


@dataclass(frozen=True)
class Attendance:
    started: int
    finished: int | None
    excluded: int
    drop_out: float | None
    """Among those who are no longer `working`."""
    working: int = 0


def attendance(log: DecisionLog) -> dict[str, Attendance]:
    """By condition. `finished` is None if the log does not say."""
    people = log.participants
    if people is None:
        marks = [name for name in ("finished", "excluded") if name in log.frame]
        people = log.frame.groupby(["participant", "condition"])[marks].max().reset_index()
    counts = {}
    for name, rows in people.groupby("condition"):
        finished = int(rows["finished"].sum()) if "finished" in rows else None
        working = int((rows["outcome"] == "working").sum()) if "outcome" in rows else 0
        ended = len(rows) - working
        counts[str(name)] = Attendance(
            started=len(rows),
            finished=finished,
            excluded=int(rows["excluded"].sum()) if "excluded" in rows else 0,
            drop_out=None if finished is None or not ended else 1 - finished / ended,
            working=working,
        )
    return counts


def uneven_drop_out(arms: dict[str, Attendance]) -> list[str]:
    arms = {name: arm for name, arm in arms.items() if arm.drop_out is not None}
    if len(arms) < 2:
        return []
    counts = pd.DataFrame(map(vars, arms.values()))
    ended = counts["started"] - counts["working"]
    if not 0 < (rate := counts["finished"].sum() / ended.sum()) < 1:
        return []
    expected = rate * ended
    chi_square = ((counts["finished"] - expected) ** 2 / (expected * (1 - rate))).sum()
    if chdtrc(len(arms) - 1, chi_square) >= 0.05:
        return []
    rates = ", ".join(f'"{name}" {arm.drop_out:.0%}' for name, arm in arms.items())
    return [
        f"Drop-out differs between conditions ({rates}). The contrasts include everyone who "
        "answered, but cannot recover the answers that were never given."
    ]


def missing_columns(model: DecisionModel) -> list[str]:
    """What the absence of item, truth or score costs."""
    decisions, found = model.decisions, []
    known = int(np.sum(~np.isnan(decisions.truth)))
    has_accuracy = decisions.answer_column != "rating"
    if has_accuracy and not known:
        found.append("No truth (--truth): accuracy cannot be measured or compared.")
    elif has_accuracy and known < len(decisions):
        found.append(f"Accuracy covers the {known:,} of {len(decisions):,} decisions with a truth.")
    if not decisions.items_recur:
        cause = "Few items were judged twice" if "item" in decisions.frame else "No item (--item)"
        found.append(
            f"{cause}: differences between items count as noise, "
            + "which draws effects in log-odds towards zero, " * has_accuracy
            + "a contrast with the previous item can pass for one with the previous answer, and "
            "conditions can be matched on truth only."
        )
    costs = ["the paper's figure 2 and its adaptation are not available"] * decisions.binary
    costs += ["a run of similar items can pass for an order effect"] * (not model.strength_from)
    if costs and "score" not in model.strength_from:
        cost = ", and ".join(costs)
        missing = np.isnan(decisions.score).all()
        cause = "No score (--score)" if missing else "Too few rows have a score, or it never varies"
        found.append(f"{cause}: {cost}.")
    return found


def limits_of_effects(model: DecisionModel) -> list[str]:
    found = []
    if model.hidden_selection:
        remedy = (
            "Order effects therefore compare each item only with itself, which removes most of "
            "the resulting bias if items were judged many times."
            if model.decisions.items_recur
            else "The order effects may be nothing but that."
        )
        found.append(
            "The order was not random: which item came next is related to the answer before it. "
            f"{remedy} If a score set the order, give it with --score."
        )
    if not model.too_little and not model.generalises:
        found.append(
            f"With fewer than {FEWEST_RATERS_TO_GENERALISE} raters, the order effects describe "
            "these raters and not people in general."
        )
    return found


def far_out_ratings(decisions: Decisions) -> list[str]:
    """One 999 for "no answer" outweighs a thousand ratings from 1 to 7."""
    if decisions.answer_column != "rating":
        return []
    ratings = decisions.answer
    low, high = np.quantile(ratings, [0.05, 0.95])
    beyond = np.maximum(low - ratings, ratings - high)
    far = ratings[beyond > FAR_OUT * (high - low)]
    if low == high or not len(far):
        return []
    return [
        f"Most ratings lie from {low:g} to {high:g}, but {len(far):,} far outside, such as "
        f"{ratings[beyond.argmax()]:g}. These weigh heavily on every figure. If they are codes "
        "for a missing answer, leave those cells blank."
    ]


def unlike_items(decisions: Decisions, reference: str) -> list[str]:
    """Conditions whose mix of items differs from the reference's by much, and beyond chance."""
    condition, names = decisions.conditions
    if reference not in names:
        return []
    kinds = int(decisions.kind.max()) + 1
    theirs = np.bincount(decisions.kind[condition == names.index(reference)], minlength=kinds)
    unlike = []
    for code, name in enumerate(names):
        own = np.bincount(decisions.kind[condition == code], minlength=kinds)
        gaps, both = own / own.sum() - theirs / theirs.sum(), own + theirs
        chi_square = own.sum() * theirs.sum() * np.sum(gaps**2 / np.maximum(both, 1))
        by_chance = chdtrc(np.count_nonzero(both) - 1, chi_square)
        if np.abs(gaps).sum() / 2 > UNLIKE_ITEMS and by_chance < 0.01:
            unlike.append(f'"{name}"' + ("" if own @ theirs else " (none in common)"))
    if not unlike:
        return []
    return [
        f'The conditions differ in their items: "{reference}" saw another mix than '
        f"{', '.join(unlike)}. Their raw figures are not comparable; use the contrasts."
    ]
