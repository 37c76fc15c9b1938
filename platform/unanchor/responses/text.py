"""Free text."""

from dataclasses import dataclass
from typing import ClassVar

from unanchor.responses.kind import AnswerKind, Mistake
from unanchor.tables.column import Column


@dataclass(frozen=True)
class FreeText(AnswerKind):
    widget = "text"
    longest: ClassVar[int] = 2000

    def parse(self, text: str) -> str:
        if len(text) > self.longest:
            raise Mistake("too_long", maximum=self.longest)
        return text

    def describe(self, name: str, meaning: str) -> Column:
        return Column(name, "text", meaning)
