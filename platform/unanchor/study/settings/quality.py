"""The [quality] table: when a participant is flagged, and which flags exclude."""

from pydantic import Field, field_validator

from unanchor.spelling import suggestion
from unanchor.study.settings.section import Section

FLAGS = {
    "too_fast": "Too fast",
    "same_answer": "One answer throughout",
    "failed_check": "Failed a check",
    "missed_gold": "Missed gold items",
    "away": "Away in another tab",
    "driven": "Driven browser",
    "copied": "Copied text",
}


class QualitySettings(Section):
    exclude: list[str] = []
    """Flags that leave someone out of the analysis with exclusions. Pay is never affected."""

    fast_seconds: float = Field(default=2, gt=0, le=600)
    """An answer that took this long is never too fast, however long its item."""
    characters_per_second: float = Field(default=100, gt=0)
    """About 1,000 words a minute, which leaves room for a screen reader at speed."""
    fast_share: float = Field(default=0.5, gt=0, le=1)
    same_answer_from: int = Field(default=10, ge=2)
    gold_share: float = Field(default=0.5, gt=0, le=1)
    """The share of a list's gold items that someone must miss to be flagged."""
    away_seconds: float = Field(default=120, gt=0)
    copied_items: int = Field(default=3, ge=1)

    @field_validator("exclude")
    @classmethod
    def _names_flags(cls, typed: list[str]) -> list[str]:
        names = [name.strip().lower() for name in typed]
        for name in names:
            if name == "copied":
                raise ValueError(
                    '"copied" cannot be a rule, since read-aloud and dictation tools copy and '
                    "paste too. Judge those people one by one in the dashboard"
                )
            if name not in FLAGS:
                rules = [flag for flag in FLAGS if flag != "copied"]
                raise ValueError(f'there is no flag "{name}". {suggestion(name, rules)}')
        return list(dict.fromkeys(names))
