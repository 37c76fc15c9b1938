"""Which of a log's columns mean what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from unanchor.errors import UnanchorError
from unanchor.tables.cells import cell_text
from unanchor.tables.grid import header_key
from unanchor.tables.read import Table

Source = Path | str | Sequence[Path | str] | pd.DataFrame | Table
ONE_CONDITION = "all"
Answer = Literal["decision", "rating", "choice"]
ANSWERS: tuple[Answer, ...] = ("decision", "rating", "choice")
Task = Literal["sequence", "evidence", "panel"]
MARKS = ("finished", "excluded", "simulated")
OPTIONAL = ("item", "condition", "truth", "score")
ROLES = ("participant", "position", *ANSWERS, *OPTIONAL)

# A column named after a role does not take it if a flag gave the column one of these other jobs.
_RIVALS = {
    "score": (*ANSWERS, "truth"),
    "truth": (*ANSWERS, "score"),
    "sequence": ("position", "item", *ANSWERS),
    "condition": ANSWERS,
}


class Filter(NamedTuple):
    column: str
    equal: bool
    value: str


@dataclass(frozen=True, kw_only=True)
class LogColumns:
    """A name left as None is looked for under the field's own name; "" means no column."""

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
    yes: tuple[str, ...] = ()
    """Labels that mean yes. Rows whose label is neither among these nor in `no` are left out."""
    no: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    """Each is `COLUMN=VALUE` or `COLUMN!=VALUE`. Several values of one column are alternatives."""
    file_order: bool = False
    needs_order: bool = True
    """If not, a log that does not tell its order is read all the same."""
    tool: str | None = None
    """`--from`: whose wide or nested export this is."""
    pause_minutes: float = 30
    """Where positions are times, a longer gap starts a new sequence; 0 means never."""
    task: Task | None = None
    """Needed only for an export that has lost some of its columns."""

    def __post_init__(self) -> None:
        # From Python, one value may stand for a tuple, and a mapping for `where`.
        for name in ("sequence", "yes", "no", "where"):
            given = getattr(self, name)
            if isinstance(given, Mapping):
                given = [f"{column}={cell_text(value)}" for column, value in given.items()]
            values = given if isinstance(given, list | tuple | set) else [given]
            object.__setattr__(self, name, tuple(map(cell_text, values)))

    def naming(self, names: Mapping[Any, Any]) -> "LogColumns":
        """With these roles' columns. Naming a kind of answer unnames the others."""
        others = dict.fromkeys(ANSWERS) if names.keys() & set(ANSWERS) else {}
        return replace(self, **{**others, **names})

    def refuse_contradictions(self) -> None:
        rivals = (
            {f"--{kind}": getattr(self, kind) for kind in ANSWERS},
            {"--position": self.position, "--file-order": self.file_order},
            {
                "--yes-from": self.yes_from is not None,
                "--yes-above": self.yes_above is not None,
                "--yes or --no": self.yes or self.no,
            },
        )
        for flags in rivals:
            if len(given := [name for name, value in flags.items() if value]) > 1:
                raise UnanchorError(f"Give only one of {' and '.join(given)}.")

    @property
    def filters(self) -> list[Filter]:
        filters = []
        for typed in self.where:
            column, equals, value = typed.partition("=")
            if not (equals and column.removesuffix("!").strip()) or column[-1] in "<>":
                raise UnanchorError(
                    f'Write --where as COLUMN=VALUE or COLUMN!=VALUE, not "{typed}". Repeat it '
                    "for several values."
                )
            filters.append(
                Filter(column.removesuffix("!").strip(), column[-1] != "!", value.strip())
            )
        return filters

    @property
    def named(self) -> list[str]:
        """Every column that a flag names."""
        names = [*(getattr(self, role) for role in ROLES), *self.sequence]
        return [name for name in (*names, *(each.column for each in self.filters)) if name]

    @property
    def makes_decisions(self) -> bool:
        return bool(self.yes or self.no) or self.yes_from is not None or self.yes_above is not None

    @property
    def reads_numbers(self) -> bool:
        return self.answer == "rating" or self.yes_from is not None or self.yes_above is not None

    @property
    def answer(self) -> Answer:
        """The kind of answer whose column is named."""
        return next((kind for kind in ANSWERS if getattr(self, kind)), "decision")

    def find(self, table: Table, role: str) -> str | None:
        """The role's column. One that only bears its name is not used if it has another job."""
        if role != "sequence" and (typed := getattr(self, role)) is not None:
            return table.find(typed) if typed else None
        taken = {header_key(getattr(self, other) or "") for other in _RIVALS.get(role, ())}
        return None if role in taken else table.find(role)


@dataclass(frozen=True, kw_only=True)
class ItemTable:
    """A table with one row per item, for the truth, a score, or what to compute a score from."""

    source: Path | str | pd.DataFrame | Table
    id: str | None = None
    text: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    corpus: Path | None = None
    """Other labelled texts to train on, in place of cross-fitting on these items' truth."""
