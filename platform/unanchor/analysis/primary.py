"""The outcomes that a study can be planned around, preregistered on and judged by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from unanchor.analysis.account import Plan

if TYPE_CHECKING:
    from unanchor.analysis.measures import Measures
    from unanchor.analysis.models.estimate import Estimate


@dataclass(frozen=True)
class Outcome:
    label: str
    definition: str
    differences: Callable[["Measures"], Mapping[str, "Estimate"]]
    """Each condition minus the reference."""
    answers: tuple[str, ...] = ("decision", "rating")
    """The kinds of answer that have it, named as the log's column is."""
    better: Literal["higher", "lower"] | None = None
    is_order_effect: bool = False
    """An order effect can be tested against zero. The others mean something only in comparison."""
    needs_truth: bool = False


def _order_effect(term: str, label: str, definition: str, *answers: str) -> Outcome:
    def differences(measures: "Measures") -> dict[str, "Estimate"]:
        return {name: terms[term] for name, terms in measures.effect_contrasts.items()}

    return Outcome(label, definition, differences, answers, is_order_effect=True)


OUTCOMES = {
    "accuracy": Outcome(
        "accuracy",
        "The share of answers that match the item's truth.",
        lambda measures: measures.contrasts,
        answers=("decision", "choice"),
        better="higher",
        needs_truth=True,
    ),
    "order_induced_error": Outcome(
        "order-induced error",
        "How far answers were moved by what came before them, net of drift: the share of "
        "decisions that came out differently, or the mean shift of a rating.",
        lambda measures: measures.induced.contrasts,
        better="lower",
    ),
    "context": _order_effect(
        "context",
        "the effect of the earlier items",
        "The weight of a fading mean of the earlier items' strengths, as a share of the weight of "
        "the item's own. Negative is contrast.",
        "decision",
        "rating",
    ),
    "previous_decision": _order_effect(
        "previous_decision",
        "the pull of the previous answer",
        "The weight of the previous answer, net of the raters, the items and drift. Positive is "
        "repeating.",
        "decision",
        "rating",
        "choice",
    ),
    "previous_strength": _order_effect(
        "previous_strength",
        "the effect of the previous item",
        "The weight of the previous item's strength, net of the previous answer and drift. "
        "Negative is contrast.",
        "decision",
        "rating",
    ),
    "streak": _order_effect(
        "streak",
        "the effect of a run of noes",
        "The weight of log(1 + the noes directly before), net of drift. Positive is contrast.",
        "decision",
    ),
    "mean_answer": Outcome(
        "the mean answer",
        "The share of yes, or the mean rating, on the same items.",
        lambda measures: measures.answer_contrasts,
    ),
    "agreement": Outcome(
        "agreement with the control",
        "The chance that a reader of a few reviews decides as a reader of all of them does.",
        lambda measures: measures.agreement.contrasts if measures.agreement else {},
        answers=(),  # It applies only where a task type names it as `own_outcome`.
        better="higher",
    ),
}


def compares_conditions(plan: Plan) -> bool:
    return bool(plan.condition) or not OUTCOMES[plan.primary].is_order_effect


def describe_test(plan: Plan, arms: int) -> str:
    if not compares_conditions(plan):
        return (
            f"It is estimated{' over all conditions' * (arms > 1)}, and counts as an effect if its "
            "95% interval excludes zero."
        )
    who = f"“{plan.condition}”" if plan.condition else "Each other condition"
    several = ", after Holm's correction over the conditions" * (arms > 2)
    better = OUTCOMES[plan.primary].better
    return (
        f"{who} is compared with “{plan.reference}”. A difference counts if its two-sided p-value "
        f"is below 0.05{several}." + (f" {better.capitalize()} is better." if better else "")
    )
