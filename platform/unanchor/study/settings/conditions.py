"""The [condition.NAME] tables."""

from typing import Self

from pydantic import Field, model_validator

from unanchor.study.settings.section import Section, Text

_USUAL_BREAK = 30.0


def folded(name: str) -> str:
    """A name with a colon is a file and a class, whose letter case matters."""
    return name if ":" in name else name.lower()


class Condition(Section):
    """How one condition differs from the study's other keys."""

    ordering: Text | None = None
    """Left out, it is the condition's name."""
    instructions: Text | None = None
    show: list[Text] | None = None
    feedback: bool = False
    break_every: int | None = Field(default=None, ge=1, strict=True)
    break_seconds: float = Field(default=_USUAL_BREAK, gt=0, le=3600)

    @model_validator(mode="after")
    def _says_when_to_break(self) -> Self:
        if self.break_every is None and self.break_seconds != _USUAL_BREAK:
            raise ValueError("break_seconds needs break_every, the number of items between breaks")
        return self
