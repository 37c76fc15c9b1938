"""What a kind of answer declares, so that nothing else has to know one from another."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from unanchor.tables.column import Column

if TYPE_CHECKING:
    from unanchor.tables.table import Table

Value = int | float | str
Words = Mapping[str, str]
"""A study's wording."""


class Mistake(Exception):
    """What someone entered cannot be stored. `key` is the wording that tells them why."""

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values


class Option(NamedTuple):
    sent: str
    text: str
    caption: str | None = None


@dataclass(frozen=True)
class AnswerKind(ABC):
    """A subclass's fields are its keys in study.toml. It raises `ValueError` for bad ones."""

    widget: ClassVar[str]
    """A macro in templates/participant/widgets.html."""

    @abstractmethod
    def parse(self, text: str) -> Value:
        """The value of what a form sent, which is not blank. Raises `Mistake`."""

    @abstractmethod
    def describe(self, name: str, meaning: str) -> Column:
        """The column that holds such answers, with their range added to its meaning."""

    def write(self, value: Value) -> str:
        """The value as plain text."""
        return str(value)

    def label(self, value: Value, words: Words) -> str:
        """The value as participants read it."""
        return self.write(value)

    def choices(self, words: Words) -> list[Option]:
        """What can be ticked; empty for an answer that is typed in."""
        return []


@dataclass(frozen=True)
class Judgement(AnswerKind):
    """A kind of answer that can be given about an item, and compared with its truth."""

    column: ClassVar[Literal["decision", "rating", "choice"]]
    """Where it is stored, and its name in a log."""
    is_graded: ClassVar[bool] = False
    """Whether an answer is near to or far from the truth, rather than right or wrong."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """What can be answered, as a phrase."""

    @abstractmethod
    def read_truth(self, table: "Table", column: str, yes_from: float | None) -> list[Value | None]:
        """An items file's column as answers of this kind. Raises `UnanchorError`."""

    @abstractmethod
    def as_decision(self, value: Value, yes_from: float | None) -> int | None:
        """1 for yes and 0 for no; None if answers of this kind are neither."""

    @abstractmethod
    def symbol(self, value: Value) -> str:
        """The value in a few characters, for a chart."""

    def agrees(self, value: Value, truth: Value, tolerance: float | None = None) -> bool:
        return value == truth


def with_detail(meaning: str, detail: str) -> str:
    return f"{meaning} [{detail}]"
