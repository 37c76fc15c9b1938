"""One format for each quantity, wherever it is shown."""

from typing import NamedTuple

from unanchor.analysis.log.columns import Answer
from unanchor.analysis.measures import Measures
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.terms import Scale
from unanchor.analysis.primary import OUTCOMES
from unanchor.analysis.wording import MISSING, number, with_interval


class Format(NamedTuple):
    places: int
    scale: float = 1
    suffix: str = ""
    unit: str = ""
    """Of a difference."""

    def plain(self, value: float | None) -> str:
        text = number(value, f".{self.places}f", self.scale)
        return text if value is None else text + self.suffix

    def level(self, found: Estimate) -> str:
        """Such as "76.5% (74.0 to 78.9)"."""
        text = with_interval(found, f".{self.places}f", self.scale)
        return text if text == MISSING else self.suffix.join(_at_bracket(text))

    def change(self, found: Estimate) -> str:
        """Such as "+1.2 (-0.3 to +2.7)"."""
        return with_interval(found, f"+.{self.places}f", self.scale)


def _at_bracket(text: str) -> tuple[str, str]:
    value, space, rest = text.partition(" ")
    return value, space + rest


SHARE = Format(1, 100, "%", "percentage points")
WEIGHT = Format(2)
RELATIVE_WEIGHT = Format(0, 100, "%", "percent of the item's own weight")


def points_format(analysis: Measures) -> Format:
    """For `Effect.points`."""
    if analysis.kind != "rating":
        return Format(1, unit=SHARE.unit)
    return outcome_format(analysis, "mean_answer")


def outcome_title(analysis: Measures, outcome: str) -> str:
    if outcome == "mean_answer":
        return "Mean rating" if analysis.kind == "rating" else "Share of yes"
    return OUTCOMES[outcome].label.removeprefix("the ").capitalize()


def outcome_format(analysis: Measures, outcome: str) -> Format:
    return format_for(outcome, analysis.kind, analysis.model.unit)


def format_for(outcome: str, answer: Answer, spread: float) -> Format:
    """For a key of `primary.OUTCOMES`. `spread` is the standard deviation of ratings."""
    in_answers, weight = SHARE, WEIGHT._replace(unit="log-odds")
    if answer == "rating":
        in_answers = Format(Scale(answer, spread).places, unit="rating points")
        weight = WEIGHT._replace(unit="rating points per unit")
    return {
        "accuracy": SHARE,
        "agreement": SHARE,
        "mean_answer": in_answers,
        "order_induced_error": in_answers,
        "context": RELATIVE_WEIGHT,
    }.get(outcome, weight)
