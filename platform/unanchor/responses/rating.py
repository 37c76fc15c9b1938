"""What a scale and a slider have in common: a number between two labelled ends."""

from abc import abstractmethod
from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING

from unanchor.responses.kind import Judgement, Value
from unanchor.responses.number import write_number

if TYPE_CHECKING:
    from unanchor.tables.table import Table

USUAL_TOLERANCE = 0.25
"""As a share of the range. It allows one point on scales of 5 to 8 points."""


@dataclass(frozen=True)
class Rating(Judgement):
    low_label: str | None = None
    high_label: str | None = None

    column = "rating"
    is_graded = True

    @property
    @abstractmethod
    def ends(self) -> tuple[float, float]: ...

    @property
    def summary(self) -> str:
        return f"a {self.widget} from {self._named_ends}"

    @property
    def _named_ends(self) -> str:
        ends = zip(map(self.write, self.ends), (self.low_label, self.high_label), strict=True)
        return " to ".join(f"{end} ({label})" if label else end for end, label in ends)

    def write(self, value: Value) -> str:
        return write_number(value)

    def read_truth(self, table: "Table", column: str, yes_from: float | None) -> list[Value | None]:
        truth, (low, high) = table.numbers(column), self.ends
        cause = f"is outside the range of the answers, {self.write(low)} to {self.write(high)}."
        table.refuse(column, (truth < low) | (truth > high), cause)
        return [None if isnan(value) else value for value in truth]

    def symbol(self, value: Value) -> str:
        return f"{float(value):.4g}"

    def as_decision(self, value: Value, yes_from: float | None) -> int:
        assert yes_from is not None
        return int(float(value) >= yes_from)

    def agrees(self, value: Value, truth: Value, tolerance: float | None = None) -> bool:
        low, high = self.ends
        allowed = USUAL_TOLERANCE * (high - low) if tolerance is None else tolerance
        return round(abs(float(value) - float(truth)), 9) <= allowed
