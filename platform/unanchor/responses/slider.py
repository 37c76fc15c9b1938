"""Any number from `minimum` to `maximum`, set with a handle or typed in."""

from dataclasses import dataclass
from math import floor, log10

from unanchor.responses.kind import with_detail
from unanchor.responses.number import parse_number
from unanchor.responses.rating import Rating
from unanchor.tables.column import Column

_FEWEST_STOPS = 40


@dataclass(frozen=True)
class Slider(Rating):
    minimum: float = 0
    maximum: float = 100

    widget = "slider"

    def __post_init__(self) -> None:
        if self.minimum >= self.maximum:
            low, high = map(self.write, self.ends)
            raise ValueError(f"minimum ({low}) must be below maximum ({high})")

    @property
    def ends(self) -> tuple[float, float]:
        return self.minimum, self.maximum

    @property
    def step(self) -> float:
        """How far the handle moves at a time: a power of ten that lets it reach both ends."""
        span = self.maximum - self.minimum
        coarsest = floor(log10(span / _FEWEST_STOPS))
        steps = [10.0**power for power in range(coarsest, coarsest - 6, -1)]
        return next((step for step in steps if round(span / step, 6).is_integer()), steps[-1])

    def parse(self, text: str) -> float:
        return parse_number(text, self.minimum, self.maximum)

    def describe(self, name: str, meaning: str) -> Column:
        return Column(name, "number", with_detail(meaning, self._named_ends))
