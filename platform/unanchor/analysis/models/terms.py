"""The order effects that are measured, and how each is put into words."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from unanchor.analysis.log.columns import Answer
from unanchor.analysis.models.estimate import Estimate

NONE_FOUND, TOO_LITTLE, CANNOT_BE_HAD = "none found", "too little data", "cannot be had"
# An interval wider than this rules nothing out: in percentage points, or in the ratings' spread.
UNINFORMATIVE_POINTS, UNINFORMATIVE_RATINGS = 30, 1.0


@dataclass(frozen=True, kw_only=True)
class Effect(Estimate):
    """`points` is in percentage points of the chance of a yes, or in points of the rating.

    `verdict` is a direction, "none found", "too little data" or "cannot be had".
    """

    points: Estimate = field(default_factory=Estimate)
    unadjusted: Estimate = field(default_factory=Estimate)
    """The association alone, with no allowance for drift."""
    verdict: str = TOO_LITTLE
    sentence: str

    def prefaced(self, preface: str) -> str:
        return f"{preface} {self.sentence[0].lower()}{self.sentence[1:]}"

    @property
    def found(self) -> bool:
        return self.verdict not in (NONE_FOUND, TOO_LITTLE, CANNOT_BE_HAD)


class Term(NamedTuple):
    """A summary of history, and the two values of it that the plain sentence compares."""

    label: str
    subject: str
    compared: tuple[float, float]
    cases: dict[Answer, tuple[str, str]]
    """Those two values in words, for each kind of answer that has the term."""
    positive: str
    negative: str

    @property
    def sign(self) -> int:
        """Times this, a negative effect is a contrast."""
        return -1 if self.positive == "contrast" else 1


def _both(after: str, than: str) -> dict[Answer, tuple[str, str]]:
    return {"decision": (after, than), "rating": (after, than)}


TERMS = {
    "context": Term(
        "Earlier items",
        "the earlier items",
        (1, -1),
        _both("after strong items", "after weak ones"),
        positive="assimilation",
        negative="contrast",
    ),
    "previous_decision": Term(
        "Previous answer",
        "the previous answer",
        (1, -1),
        {
            "decision": ("after a yes", "after a no"),
            "rating": ("after a high rating", "after a low one"),
            "choice": ("after the same label", "after another"),
        },
        positive="repeating",
        negative="contrast",
    ),
    "previous_strength": Term(
        "Previous item",
        "the previous item",
        (1, -1),
        _both("after a strong item", "after a weak one"),
        positive="assimilation",
        negative="contrast",
    ),
    "streak": Term(
        "Run of noes",
        "a run of noes",
        (np.log1p(3), 0),
        {"decision": ("after three noes in a row", "after a yes")},
        positive="contrast",
        negative="repeating",
    ),
}
TREND = Term(
    "Trend",
    "the position",
    (0.5, -0.5),
    _both("at the end of a sitting", "at its start"),
    positive="growing lenience",
    negative="growing strictness",
)
_CHANGES = {
    "decision": "A yes was {size} points {more} likely",
    "choice": "A label was {size} points {more} likely",
    "rating": "A rating was {size} points {higher}",
}
_MEASURES = {
    "decision": "in the chance of a yes",
    "choice": "in the chance of a label",
    "rating": "of rating",
}


class Scale(NamedTuple):
    """What the answers are, and for ratings their standard deviation."""

    answer: Answer
    unit: float

    @property
    def places(self) -> int:
        if self.answer != "rating":
            return 1
        return max(1, 2 - int(np.floor(np.log10(2 * self.unit))))

    @property
    def measure(self) -> str:
        """What follows "points"."""
        return _MEASURES[self.answer]

    def span(self, points: Estimate, sign: str = "+") -> str:
        style = f"{sign}z.{self.places}f"
        return f"95% interval {points.low:{style}} to {points.high:{style}}"


def not_had(term: Term, reason: str) -> Effect:
    sentence = f"The effect of {term.subject} cannot be had: {reason}."
    return Effect(verdict=CANNOT_BE_HAD, sentence=sentence)


def too_little(term: Term, reason: str) -> Effect:
    return Effect(sentence=f"Too little data to measure the effect of {term.subject}: {reason}.")


def judged(term: Term, found: Estimate, to_points: float, scale: Scale, aside: str = "") -> Effect:
    """With its verdict and sentence. `aside` follows the interval, inside its brackets."""
    size, least, most = (to_points * (x or 0) for x in (found.estimate, found.low, found.high))
    points = Estimate(estimate=size, low=least, high=most)
    (after, than), span, style = term.cases[scale.answer], scale.span(points), f".{scale.places}f"
    widest = (
        UNINFORMATIVE_RATINGS * scale.unit if scale.answer == "rating" else UNINFORMATIVE_POINTS
    )
    if found.excludes_zero:
        verdict = term.positive if size > 0 else term.negative
        change = _CHANGES[scale.answer].format(
            size=format(abs(size), style),
            more="more" if size > 0 else "less",
            higher="higher" if size > 0 else "lower",
        )
        sentence = f"{change} {after} than {than} ({span}{aside}), a sign of {verdict}."
    elif most - least > widest or (scale.answer != "rating" and most - least > 2 * to_points):
        verdict, sentence = TOO_LITTLE, too_little(term, f"{span} points").sentence
    else:
        verdict = NONE_FOUND
        sentence = (
            f"No clear effect of {term.subject}: at most {max(-least, most):{style}} points "
            f"{scale.measure} ({size:+z{style}} {after}, against {than}; {span}{aside})."
        )
    return Effect(
        estimate=found.estimate,
        low=found.low,
        high=found.high,
        points=points,
        verdict=verdict,
        sentence=sentence,
    )
