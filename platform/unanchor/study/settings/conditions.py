"""The [condition.NAME] tables."""

from pydantic import Field, ValidationInfo, field_validator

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

    @field_validator("break_seconds")
    @classmethod
    def _says_when_to_break(cls, seconds: float, info: ValidationInfo) -> float:
        # A stored snapshot spells out every default.
        if seconds != _USUAL_BREAK and info.data.get("break_every", 1) is None:
            raise ValueError("needs break_every, the number of items between breaks")
        return seconds
