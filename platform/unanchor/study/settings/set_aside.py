"""The [practice] and [gold] tables: items that are set aside from the drawing of lists."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from unanchor.study.settings.section import Section, Text, refuse_repeats

ItemId = Annotated[Text, BeforeValidator(lambda id: str(id) if type(id) is int else id)]
ItemIds = Annotated[list[ItemId], AfterValidator(refuse_repeats)]
Positions = Annotated[
    list[Annotated[int, Field(ge=1, strict=True)]], AfterValidator(refuse_repeats)
]


class PracticeSettings(Section):
    items: ItemIds = Field(default=[], max_length=50)


class GoldSettings(Section):
    items: ItemIds = Field(default=[], max_length=500)
    positions: Positions = []
    """Left out, they are drawn for each list."""
    per_list: int | None = Field(default=None, ge=1, strict=True)
    tolerance: float | None = Field(default=None, ge=0)
    """How far from the truth a rating may be and still be right."""

    @property
    def count(self) -> int:
        """How many gold items each list holds."""
        return len(self.positions) or self.per_list or len(self.items)

    @model_validator(mode="after")
    def _has_enough_items(self) -> Self:
        if self.positions and self.per_list not in (None, len(self.positions)):
            raise ValueError("positions says how many there are, so leave out per_list")
        if self.count > len(self.items):
            raise ValueError(f"each list needs {self.count}, but items names {len(self.items)}")
        return self
