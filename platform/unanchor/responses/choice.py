"""One of a few labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING
from unicodedata import normalize

from unanchor.responses.kind import Judgement, Mistake, Option, Value, Words, with_detail
from unanchor.tables.column import Column

if TYPE_CHECKING:
    from unanchor.tables.table import Table


def _one_line(text: str) -> str:
    """A browser may alter the line breaks of what it sends."""
    return " ".join(text.split())


def _loosely(text: str) -> str:
    return normalize("NFKC", _one_line(text)).casefold()


@dataclass(frozen=True)
class Choice(Judgement):
    options: Sequence[str] = ()

    widget = "options"
    column = "choice"

    def __post_init__(self) -> None:
        if not 2 <= len(self.options) == len(self._by_sent):
            raise ValueError("options needs two or more different entries")

    @cached_property
    def _by_sent(self) -> dict[str, str]:
        return {_one_line(option): option for option in self.options}

    @property
    def summary(self) -> str:
        return f"one of {', '.join(self.options)}"

    def parse(self, text: str) -> str:
        if (option := self._by_sent.get(_one_line(text))) is None:
            raise Mistake("needs_answer")
        return option

    def describe(self, name: str, meaning: str) -> Column:
        return Column(name, "text", with_detail(meaning, ", ".join(self.options)))

    def choices(self, words: Words) -> list[Option]:
        return [Option(sent, option) for sent, option in self._by_sent.items()]

    def read_truth(self, table: "Table", column: str, yes_from: float | None) -> list[Value | None]:
        from unanchor.tables.numbers import present  # pandas

        cells = table.frame[column]
        by_spelling = {_loosely(option): option for option in self.options}
        # An option may be called "None" or "N/A", so a cell is matched before it counts as blank.
        meant = {
            cell: cell if cell in self.options else by_spelling.get(_loosely(cell))
            for cell in cells.unique()
        }
        cause = f"is not one of response.options: {', '.join(self.options)}."
        table.refuse(column, present(cells).map(meant).isna(), cause)
        return [meant[cell] for cell in cells]

    def symbol(self, value: Value) -> str:
        """Its first letter if that tells it from the others, and otherwise its number."""
        if len({option[0].upper() for option in self.options}) == len(self.options):
            return str(value)[0].upper()
        return str(self.options.index(str(value)) + 1)

    def as_decision(self, value: Value, yes_from: float | None) -> None:
        return None


@dataclass(frozen=True)
class NumberedChoice(Choice):
    """In the quiz and the questionnaire, a form sends the option's number instead of its text."""

    @cached_property
    def _by_sent(self) -> dict[str, str]:
        distinct = dict.fromkeys(self.options)
        return {str(number): option for number, option in enumerate(distinct, 1)}
