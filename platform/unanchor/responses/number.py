"""A number that is typed in."""

import re
from dataclasses import dataclass

from unanchor.responses.kind import AnswerKind, Mistake, Value
from unanchor.tables.column import Column

# \d and float() both accept the digits of every script.
_NUMBER = re.compile(r"[-+]?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?(?!0)\d{1,3},\d{3}")
_SIGNS = str.maketrans("\u2212\uff0d\u066b\uff0e\uff0c", "--..,")


def write_number(number: Value) -> str:
    return f"{float(number) + 0:.15g}"  # adding 0 turns -0 into 0


def parse_number(text: str, minimum: float | None, maximum: float | None) -> float:
    """The decimal mark is a point or a comma. Where it may mark thousands, the person is asked."""
    text = text.translate(_SIGNS)
    if not _NUMBER.fullmatch(text):
        raise Mistake("needs_number")
    if _THOUSANDS_OR_DECIMAL.fullmatch(text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise Mistake("unclear_number", whole=whole, decimal=write_number(decimal))
    number = float(text.replace(",", "."))
    if minimum is not None and number < minimum:
        raise Mistake("too_low", minimum=write_number(minimum))
    if maximum is not None and number > maximum:
        raise Mistake("too_high", maximum=write_number(maximum))
    return number


@dataclass(frozen=True)
class Number(AnswerKind):
    minimum: float | None = None
    maximum: float | None = None

    widget = "number"

    def __post_init__(self) -> None:
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError("minimum is above maximum")

    def parse(self, text: str) -> float:
        return parse_number(text, self.minimum, self.maximum)

    def describe(self, name: str, meaning: str) -> Column:
        return Column(name, "number", meaning)

    def write(self, value: Value) -> str:
        return write_number(value)
