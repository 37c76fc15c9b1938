"""Signed order effects, net of differences between raters and between items."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.mixed import chance_and_slope
from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion

# An interval wider than this, in percentage points, rules nothing out.
UNINFORMATIVE_WIDTH = 30


class Term(NamedTuple):
    """A summary of history, and the two values of it that the plain sentence compares."""

    label: str
    values: Callable[[DecisionModel], Floats]
    compared: tuple[float, float]
    after: str
    than: str
    positive: str
    negative: str


TERMS = {
    "streak": Term(
        "Run of noes",
        lambda model: np.log1p(model.decisions.streak),
        (np.log1p(3), 0),
        "after three noes in a row",
        "after a yes",
        positive="contrast",
        negative="repeating",
    ),
    "previous_decision": Term(
        "Previous decision",
        lambda model: model.decisions.previous(2 * model.decisions.decision - 1),
        (1, -1),
        "after a yes",
        "after a no",
        positive="repeating",
        negative="contrast",
    ),
    "previous_strength": Term(
        "Previous item's strength",
        lambda model: model.decisions.previous(model.strength),
        (1, -1),
        "after a strong item",
        "after a weak one",
        positive="assimilation",
        negative="contrast",
    ),
}


@dataclass(frozen=True, kw_only=True)
class Effect(Estimate):
    """In log-odds, and in `points`: percentage points of the chance of a yes.

    `verdict` is a direction, "none found" or "too little data".
    """

    points: Estimate = field(default_factory=Estimate)
    verdict: str = "too little data"
    sentence: str


def order_effect(frame: pd.DataFrame, term: str) -> Effect:
    """One effect from a tidy frame: "streak", "previous_decision" or "previous_strength"."""
    if term not in TERMS:
        raise UnanchorError(f'There is no order effect "{term}". {suggestion(term, TERMS)}')
    return estimate_effect(DecisionModel(Decisions.of(frame)), term)


def estimate_effect(model: DecisionModel, name: str) -> Effect:
    term = TERMS[name]
    unknown = f"Too little data to compare decisions {term.after} and {term.than}"
    if model.too_little:
        return Effect(sentence=f"{unknown}: {model.too_little}.")
    if name == "previous_strength" and not model.strength_from:
        return Effect(sentence=f"{unknown}: that takes a truth, a score or items judged twice.")
    values = term.values(model)
    fitted = model.fit(values)
    if fitted is None:
        return Effect(sentence=f"{unknown}: the answers vary too little for the model to settle.")
    (estimate,), (half,) = fitted.estimates, fitted.margins
    without_term = fitted.fit.log_odds - estimate * values

    def in_points(coefficient: float) -> float:
        # Shift about the term's mean, so that the overall rate of yeses stays as observed.
        centre = without_term + (estimate - coefficient) * values.mean()
        after, than = (
            chance_and_slope(centre + coefficient * value, fitted.fit.spread)[0].mean()
            for value in term.compared
        )
        return float(100 * (after - than))

    low, high = estimate - half, estimate + half
    size, least, most = map(in_points, (estimate, low, high))
    span = f"95% interval {least:+.1f} to {most:+.1f}"
    if not low <= 0 <= high:
        verdict = term.positive if size > 0 else term.negative
        sentence = (
            f"A yes was {abs(size):.1f} points {'more' if size > 0 else 'less'} likely "
            f"{term.after} than {term.than} ({span}), a sign of {verdict}."
        )
    elif most - least > UNINFORMATIVE_WIDTH or half > 1:
        verdict, sentence = "too little data", f"{unknown} ({span} points)."
    else:
        verdict = "none found"
        sentence = (
            f"No clear difference in the chance of a yes {term.after} and {term.than} "
            f"({size:+.1f} points, {span})."
        )
    return Effect(
        estimate=estimate,
        low=low,
        high=high,
        points=Estimate(estimate=size, low=least, high=most),
        verdict=verdict,
        sentence=sentence,
    )
