"""A panel's settings: its defaults, and what it cannot run with."""

from collections.abc import Sequence

from unanchor.spelling import count
from unanchor.study.item import Item
from unanchor.study.settings import MAX_LIST_LENGTH, Design


def with_defaults(design: Design) -> Design:
    """Reviewers can comment unless the file says not. A sitting has no set length."""
    response = design.response
    if "comment" not in response.model_fields_set:
        response = response.model_copy(update={"comment": True})
    lengths = (1, MAX_LIST_LENGTH)
    return design.model_copy(update={"response": response, "items_per_participant": lengths})


def design_problems(design: Design, items: Sequence[Item]) -> list[str]:
    refused = {
        "practice.items": design.practice.items,
        "gold.items": design.gold.items,
        "items.positive_share": design.items.positive_share is not None,
    }
    for name, condition in design.condition.items():
        refused[f"condition.{name}.feedback"] = condition.feedback
        refused[f"condition.{name}.break_every"] = bool(condition.break_every)
    problems = [f"{key}: a panel has no use for it. Remove it." for key in refused if refused[key]]
    if len(design.conditions) > 1:
        problems.append("conditions: a panel treats all reviewers alike. Name one, or none.")
    if design.quality.exclude:
        problems.append(
            "quality.exclude: a rule's verdict changes as a reviewer works, and others must make "
            "good whatever is excluded. Remove it, and exclude reviewers on the dashboard."
        )
    return problems


def describe(design: Design) -> str:
    reviewers = count(design.reviews_per_item, "reviewer")
    return f"Each file is read by {reviewers}, who share the work evenly"
