"""Which of a log's columns mean what."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from unanchor.tables.grid import header_key
from unanchor.tables.read import Table, read_table

Source = Path | str | pd.DataFrame | Table
ONE_CONDITION = "all"
Answer = Literal["decision", "rating", "choice"]
ANSWERS: tuple[Answer, ...] = ("decision", "rating", "choice")
Task = Literal["sequence", "evidence", "panel"]

# A column named after a role does not take it if a flag gave the column one of these other jobs.
_RIVALS = {
    "score": (*ANSWERS, "truth"),
    "truth": (*ANSWERS, "score"),
    "sequence": ("position", "item"),
}


@dataclass(frozen=True, kw_only=True)
class LogColumns:
    """A name left as None is looked for under the field's own name."""

    participant: str | None = None
    sequence: tuple[str, ...] = ()
    position: str | None = None
    item: str | None = None
    decision: str | None = None
    rating: str | None = None
    choice: str | None = None
    truth: str | None = None
    score: str | None = None
    condition: str | None = None
    yes_from: float | None = None
    """A decision that is a rating is a yes from this value upwards."""
    yes_above: float | None = None
    """The same, with the value itself a no."""
    truth_from: float | None = None
    pause_minutes: float = 30
    """Where positions are times, a longer gap starts a new sequence; 0 means never."""
    task: Task | None = None
    """Needed only for an export that has lost some of its columns."""

    @property
    def answer(self) -> Answer:
        """The kind of answer whose column is named."""
        return next((kind for kind in ANSWERS if getattr(self, kind)), "decision")

    def find(self, table: Table, role: str) -> str | None:
        """The role's column. One that only bears its name is not used if it has another job."""
        if role != "sequence" and (typed := getattr(self, role)):
            return table.find(typed)
        taken = {header_key(getattr(self, other) or "") for other in _RIVALS.get(role, ())}
        return None if role in taken else table.find(role)


@dataclass(frozen=True, kw_only=True)
class ItemTable:
    """A table with one row per item, for the truth, a score, or what to compute a score from."""

    source: Source
    id: str | None = None
    text: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    corpus: Path | None = None
    """Other labelled texts to train on, in place of cross-fitting on these items' truth."""


def as_table(source: Source, name: str, expected: list[str]) -> Table:
    """`name` is what messages call a frame."""
    if isinstance(source, pd.DataFrame):
        return Table.from_frame(source, name)
    return source if isinstance(source, Table) else read_table(source, expected=expected)
