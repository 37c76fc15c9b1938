"""The [response] table, and the keys that it shares with a question."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from typing import Self, TypeVar

from pydantic import Field, model_validator

from unanchor.responses.kind import AnswerKind, Judgement, Value
from unanchor.responses.rating import Rating
from unanchor.responses.registry import ITEM_KINDS
from unanchor.spelling import suggestion
from unanchor.study.settings.section import Section, Text

Kind = TypeVar("Kind", bound=AnswerKind)


class AnswerKeys(Section):
    """The keys of every kind of answer. Each kind takes some of them."""

    kind: Text
    options: list[Text] = []
    points: int = Field(default=5, ge=2, le=11)
    low_label: Text | None = None
    high_label: Text | None = None
    minimum: float | None = None
    maximum: float | None = None

    def _build(self, kinds: Mapping[str, type[Kind]], what: str) -> Kind:
        if self.kind not in kinds:
            raise ValueError(f'there is no kind "{self.kind}". {suggestion(self.kind, kinds)}')
        given = self.model_dump(
            include={*AnswerKeys.model_fields} - {"kind"}, exclude_defaults=True
        )
        if stray := given.keys() - {key.name for key in fields(kinds[self.kind])}:
            raise ValueError(f'{what} of kind "{self.kind}" takes no {", ".join(sorted(stray))}')
        return kinds[self.kind](**given)


class ResponseSettings(AnswerKeys):
    kind: Text = "binary"
    threshold: float | None = None
    """The lowest rating that counts as yes; left out, the midpoint."""
    confidence: bool = False
    confidence_points: int = Field(default=5, ge=2, le=11)
    comment: bool = False

    @cached_property
    def answer_kind(self) -> Judgement:
        return self._build(ITEM_KINDS, "an answer")

    @model_validator(mode="after")
    def _is_answerable(self) -> Self:
        kind = self.answer_kind
        if self.threshold is not None:
            if not isinstance(kind, Rating):
                raise ValueError(f'an answer of kind "{self.kind}" takes no threshold')
            if not kind.ends[0] < self.threshold <= kind.ends[1]:
                low, high = map(kind.write, kind.ends)
                raise ValueError(f"threshold must be above {low} and at most {high}")
        return self

    @cached_property
    def yes_from(self) -> float | None:
        """The threshold in force; None unless the answers are ratings."""
        if not isinstance(kind := self.answer_kind, Rating):
            return None
        return sum(kind.ends) / 2 if self.threshold is None else self.threshold

    def as_decision(self, answer: Value) -> int | None:
        """An answer as the yes or no that an ordering is given; None for a label."""
        return self.answer_kind.as_decision(answer, self.yes_from)
