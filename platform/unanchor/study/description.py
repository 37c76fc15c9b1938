"""A design in words, for the researcher."""

from unanchor.spelling import count
from unanchor.study.settings import Design


def describe_answer(design: Design) -> str:
    response = design.response
    parts = [response.answer_kind.summary]
    if response.confidence:
        parts.append(f"a confidence from 1 to {response.confidence_points}")
    if response.comment:
        parts.append("an optional comment")
    return "; ".join(parts)


def describe_condition(design: Design, name: str) -> list[str]:
    """What sets a condition apart besides its ordering, as phrases."""
    own = design.condition_named(name)
    differences = {
        f"its own instructions ({own.instructions})": own.instructions,
        f"shows {', '.join(own.show or ['only the image'])}": own.show is not None,
        "feedback after each answer": own.feedback,
        f"a break of {own.break_seconds:g} s every {own.break_every} items": own.break_every,
    }
    return [phrase for phrase, applies in differences.items() if applies]


def describe_set_aside(design: Design) -> str:
    """The practice and gold items that each person meets; empty if there are none."""
    counts = {"practice": len(design.practice.items), "gold": design.gold.count}
    return " and ".join(count(n, f"{role} item") for role, n in counts.items() if n)
