"""The one tidy, typed log that the analysis, the adjustment and the training read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from unanchor.analysis.account import StudyAccount
from unanchor.analysis.log.columns import Answer, Task
from unanchor.analysis.log.items import Items
from unanchor.errors import UnanchorError
from unanchor.spelling import count
from unanchor.tables.read import Table
from unanchor.tables.table import shorten
from unanchor.tables.typed import typed_frame

FIRST_ANSWERS = 6
_NAMING = re.compile(r', participant ".*?"(?=[;.])|, among them .*(?=\.$)')
_SPELLINGS: dict[Answer, Callable[[Any], str]] = {
    "decision": lambda said: "yes" if said else "no",
    "rating": "{:g}".format,
    "choice": shorten,
}


@dataclass(frozen=True, kw_only=True)
class DecisionLog:
    frame: pd.DataFrame
    """One row per decision, in order within each sequence, indexed by its row in the source.

    Always `participant`, `sequence` (numbered over the whole log), `position` (from 1),
    `condition`, and the one of `decision` (0 or 1), `rating` (a number) and `choice` (a label)
    that `answer` names. Where known, `item`, `score`, and `truth` in the answer's own form, with
    NaN for blanks. The source's other columns follow.
    """
    source: Table | pd.DataFrame
    """Every row: a file's as they were typed, or the frame that was given."""
    path: Path
    """What messages call the source."""
    title: str
    names: dict[str, str]
    """The source's column for each role, such as "participant", that it has one for."""
    answer: Answer = "decision"
    is_ordered: bool = True
    """If not, positions only number the rows."""
    task: Task = "sequence"
    notes: list[str] = field(default_factory=list)
    label: str | None = None
    """What to tell every reader when these are not real participants' decisions."""
    items: Items | None = None
    participants: pd.DataFrame | None = None
    """`participant`, `condition`, `finished`, `excluded`: also of people who gave no answer."""
    study: StudyAccount | None = None
    """Only for a log that was read from a study folder."""

    @cached_property
    def table(self) -> Table:
        """The source as text, indexed as `frame` is."""
        if isinstance(self.source, Table):
            return self.source
        return Table.from_frame(self.source, self.path)

    def with_columns(self, added: pd.DataFrame) -> pd.DataFrame:
        """The source, typed, with more columns, which are indexed as `table` is."""
        if isinstance(self.source, pd.DataFrame):
            in_order = added.reindex(range(1, len(self.source) + 1))
            return self.source.assign(**{str(name): in_order[name].array for name in in_order})
        ids = [self.names.get(role, "") for role in ("participant", "item", "condition")]
        typed = typed_frame(self.source, ids)
        if (score := self.names.get("score", "")) in typed and typed[score].dtype == "str":
            typed[score] = self.source.numbers(score)  # It may have decimal commas.
        return typed.join(added)

    def account(self, *, with_id: bool = True) -> list[str]:
        """How the source was read, for its owner to check. `notes` says why rows were dropped."""
        frame, source = self.frame, self.source
        total = len(source.frame if isinstance(source, Table) else source)
        people, sittings = frame["participant"].nunique(), frame["sequence"].nunique()
        jobs = [f'{role} "{shorten(name)}"' for role, name in self.names.items()]
        jobs += ["positions from the order of the rows"] * (
            self.is_ordered and "position" not in self.names
        )
        first = frame[frame["sequence"] == frame["sequence"][frame.index.min()]]
        who = f'Participant "{shorten(first["participant"].iloc[0])}"' if with_id else "One person"
        answers = ", ".join(map(_SPELLINGS[self.answer], first[self.answer].head(FIRST_ANSWERS)))
        return [
            f"Kept {len(frame):,} of {total:,} rows, from {count(people, 'participant')} "
            f"in {count(sittings, 'sequence')}.",
            f"Columns: {', '.join(jobs)}.",
            f"{who} begins: {answers}.",
        ]

    def notes_to_share(self) -> list[str]:
        """The notes without ids and names of people's files."""
        notes = self.notes
        if isinstance(self.source, Table) and self.source.origins is not None:
            files = {Path(name) for name in self.source.origins["file"].unique()} - {self.path}
            for name in sorted({*map(str, files), *(f.name for f in files)}, key=len, reverse=True):
                notes = [note.replace(name, "one file") for note in notes]
        notes = [note.replace(str(self.path), self.path.name) for note in notes]
        return [_NAMING.sub("", note) for note in notes]

    def require_decisions(self, purpose: str) -> None:
        """`purpose` is the subject of the message, such as "Training"."""
        if self.answer != "decision":
            cut = "--yes-from N" if self.answer == "rating" else "--yes LABEL --no LABEL"
            raise UnanchorError(
                f"{purpose} needs yes/no decisions, and {self.path} holds {self.answer}s. "
                f"To read them as yes and no, add {cut}."
            )

    @property
    def is_evidence_task(self) -> bool:
        return self.task == "evidence"

    @property
    def has_exclusions(self) -> bool:
        return "excluded" in self.frame and bool(self.frame["excluded"].any())

    def as_first_given(self) -> "DecisionLog":
        """Without corrections, which were made out of order and after seeing more."""
        frame, first = self.frame, f"first_{self.answer}"
        if first not in frame or self.names.get(self.answer) != self.answer:
            return self
        answers = frame[first] if self.answer == "choice" else pd.to_numeric(frame[first], "coerce")
        answers = answers.fillna(frame[self.answer]).astype(frame[self.answer].dtype)
        if not (changed := int((answers != frame[self.answer]).sum())):
            return self
        note = (
            f"Answers are analysed as first given, since {changed:,} corrected later had lost "
            "their place in the order. `unanchor rank` uses the corrections."
        )
        return replace(
            self, frame=frame.assign(**{self.answer: answers}), notes=[*self.notes, note]
        )

    def included(self) -> "DecisionLog":
        """The log without the participants who were excluded."""
        if not self.has_exclusions:
            return self
        people = self.participants
        return replace(
            self,
            frame=self.frame[~self.frame["excluded"]],
            participants=None if people is None else people[people["excluded"] == 0],
        )


def label_of(frame: pd.DataFrame) -> str | None:
    if "simulated" in frame and frame["simulated"].any():
        partly = not frame["simulated"].all()
        return f"{'Partly simulated' if partly else 'Simulated'} data, not real people."
    modes = set(frame["mode"].unique()) if "mode" in frame else set()
    if modes == {"trial"}:
        return "Trial runs, by a researcher or by simulated raters: not real participants."
    return "A sandbox rehearsal, not real participants." if modes == {"sandbox"} else None
