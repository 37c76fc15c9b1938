"""A whole number from 1 to `points`."""

from dataclasses import dataclass

from unanchor.responses.kind import Mistake, Option, Words, with_detail
from unanchor.responses.rating import Rating
from unanchor.tables.column import Column


@dataclass(frozen=True)
class Scale(Rating):
    points: int = 5

    widget = "scale"

    @property
    def ends(self) -> tuple[float, float]:
        return 1, self.points

    def parse(self, text: str) -> int:
        if text not in map(str, range(1, self.points + 1)):
            raise Mistake("needs_answer")
        return int(text)

    def describe(self, name: str, meaning: str) -> Column:
        return Column(name, "integer", with_detail(meaning, self._named_ends))

    def choices(self, words: Words) -> list[Option]:
        captions = {1: self.low_label, self.points: self.high_label}
        points = range(1, self.points + 1)
        return [Option(str(point), str(point), captions.get(point)) for point in points]
