"""One answer about an item, as it is stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from unanchor.responses.kind import Judgement, Value


def value_of(stored: Any) -> Value | None:
    """The answer in an `Answer` or a stored row, whichever of the three columns holds it."""
    value: Value | None = stored.decision
    if value is None:
        value = stored.choice if stored.rating is None else stored.rating
    return value


class Answer(NamedTuple):
    """One of the first three is set, or none for a page that asks nothing."""

    decision: int | None = None
    rating: float | None = None
    choice: str | None = None
    confidence: int | None = None
    comment: str | None = None

    @classmethod
    def from_fields(cls, kind: Judgement, values: Mapping[str, Any]) -> Self:
        """`values` is what `read_fields` made of a study's `answer_fields`."""
        return cls(**{kind.column if name == "answer" else name: values[name] for name in values})
