"""Yes or no."""

from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING

from unanchor.responses.kind import Judgement, Mistake, Option, Value, Words, with_detail
from unanchor.tables.column import Column

if TYPE_CHECKING:
    from unanchor.tables.table import Table

_VALUES = {"yes": 1, "no": 0}


@dataclass(frozen=True)
class Binary(Judgement):
    widget = "yes_no"
    column = "decision"

    @property
    def summary(self) -> str:
        return "yes or no"

    def parse(self, text: str) -> int:
        if text not in _VALUES:
            raise Mistake("needs_answer")
        return _VALUES[text]

    def describe(self, name: str, meaning: str) -> Column:
        return Column(name, "integer", with_detail(meaning, "1 for yes, 0 for no"))

    def label(self, value: Value, words: Words) -> str:
        return words["yes" if value else "no"]

    def choices(self, words: Words) -> list[Option]:
        return [Option(sent, words[sent]) for sent in _VALUES]

    def read_truth(self, table: "Table", column: str, yes_from: float | None) -> list[Value | None]:
        truth = table.yes_no(column, yes_from, option="items.positive_from")
        return [None if isnan(value) else int(value) for value in truth]

    def symbol(self, value: Value) -> str:
        return "Y" if value else "N"

    def as_decision(self, value: Value, yes_from: float | None) -> int:
        return int(value)
