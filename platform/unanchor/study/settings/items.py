"""The [items] and [scorer] tables."""

from typing import Literal, Self

from pydantic import Field, model_validator

from unanchor.study.settings.section import Section, Text

MAX_ITEMS = 100_000


class ItemsSettings(Section):
    file: Text
    id: Text | None = None
    show: list[Text] = Field(default=["summary", "text"])
    truth: Text | None = None
    positive_from: float | None = None
    positive_share: float | None = Field(default=None, ge=0, le=1)
    layout: Literal["review", "table"] = "review"
    image: Text | None = None
    image_description: Text | None = None
    explanation: Text | None = None
    group: Text | None = None
    sample: int | None = Field(default=None, ge=1, le=MAX_ITEMS)


class ScorerSettings(Section):
    train: Text | None = None
    column: Text | None = None
    pilot: Text | None = None
    """A log whose answers about these items give their scores."""
    features: list[Text] | None = Field(default=None, min_length=1)
    truth: Text | None = None
    positive_from: float | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.column and (self.train or self.features):
            raise ValueError("column gives ready scores, so leave out train and features")
        if self.pilot and (self.column or self.train or self.features):
            raise ValueError("pilot gives the scores, so leave out column, train and features")
        if not self.train and (self.truth or self.positive_from is not None):
            raise ValueError("truth and positive_from describe the train file, which is not set")
        return self
