"""From anyone's table of decisions to the one tidy log that everything else reads."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from unanchor.analysis.log.columns import ItemTable, LogColumns, Source, as_table, with_mturk_names
from unanchor.analysis.log.items import Items, read_items
from unanchor.analysis.log.order import drop_repeats, into_sequences, read_positions
from unanchor.analysis.models.decisions import ONE_CONDITION
from unanchor.errors import UnanchorError
from unanchor.tables.read import Table
from unanchor.tables.typed import typed_frame

__all__ = ["DecisionLog", "ItemTable", "LogColumns", "read_log"]

REQUIRED = ("participant", "position", "decision")
OPTIONAL = ("item", "condition", "truth", "score")
MARKS = ("finished", "excluded", "simulated")
MOST_CONDITIONS = 50


@dataclass(frozen=True)
class DecisionLog:
    frame: pd.DataFrame
    """One row per decision, in order within each sequence, indexed by its row in the source.

    Always `participant`, `sequence` (numbered over the whole log), `position` (from 1),
    `decision` and `condition`. Where known, `item`, and `truth` and `score` with NaN for blanks.
    The source's other columns follow as text.
    """
    table: Table
    """The source, with every row as it was typed."""
    title: str
    names: dict[str, str]
    """The source's column for each role, such as "participant", that it has one for."""
    notes: list[str] = field(default_factory=list)
    label: str | None = None
    """What to tell every reader when these are not real participants' decisions."""
    items: Items | None = None
    participants: pd.DataFrame | None = None
    """`participant`, `condition`, `finished`, `excluded`: also of people who gave no answer."""
    original: pd.DataFrame | None = None
    """The source, if it was a frame."""

    def with_columns(self, added: pd.DataFrame) -> pd.DataFrame:
        """The source, typed, with more columns, which are indexed as `table` is."""
        if self.original is None:
            ids = [self.names.get(role, "") for role in ("participant", "item", "condition")]
            typed = typed_frame(self.table, ids)
            if (score := self.names.get("score")) and typed[score].dtype == "str":
                typed[score] = self.table.numbers(score)  # It may have decimal commas.
            return typed.join(added)
        in_order = added.reindex(range(1, len(self.original) + 1))
        return self.original.assign(**{str(name): in_order[name].array for name in in_order})

    @property
    def is_evidence_task(self) -> bool:
        """Another tool's "shown" may be a time or a flag; ours lists the reviews that were read."""
        frame = self.frame
        if "shown" not in frame or "item" not in frame or "truth" in frame:
            return False
        return bool(frame["shown"].str.startswith("[").any())

    @property
    def has_exclusions(self) -> bool:
        return "excluded" in self.frame and bool(self.frame["excluded"].any())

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


def read_log(
    source: Source,
    columns: LogColumns | None = None,
    items: ItemTable | None = None,
) -> DecisionLog:
    """Read a file or a frame. Whatever is dropped or assumed on the way is told in `notes`."""
    columns = columns or LogColumns()
    expected = [getattr(columns, role) or role for role in REQUIRED + OPTIONAL]
    table = as_table(source, "the log", [*expected, "WorkerId", "SubmitTime"])
    if table.frame.empty:
        raise UnanchorError(f"{table.path} holds no decisions yet.")
    columns = with_mturk_names(columns, table)
    names = _find_columns(table, columns, items is not None)
    notes = list(table.notes)
    positions = read_positions(table, names["position"])
    sequence = [table.require(name) for name in columns.sequence]
    if not sequence and (usual := columns.find(table, "sequence")):
        sequence = [usual]

    frame = pd.DataFrame(
        {
            "participant": table.frame[names["participant"]],
            "sequence": table.frame.groupby(sequence).ngroup() if sequence else 0,
            "position": positions.values,
            "decision": _read_decisions(table, names["decision"], columns),
            "condition": _read_conditions(table, names.get("condition")),
        }
    )
    if "item" in names:
        frame["item"] = table.frame[names["item"]]
    if "truth" in names:
        frame["truth"] = table.yes_no(names["truth"], columns.truth_from, option="--truth-from")
    if "score" in names:
        frame["score"] = table.numbers(names["score"])
    known_items = read_items(items, columns, frame, names["item"], notes) if items else None
    for role, by_item in known_items.values.items() if known_items else ():
        if role == "score" or role not in frame:
            frame[role] = frame["item"].map(by_item)

    frame = _drop_incomplete(frame, table, names, notes)
    frame = drop_repeats(frame, table, names["decision"], positions.are_seconds, notes)
    frame = into_sequences(frame, positions.are_seconds, columns.pause_minutes, notes)
    frame = frame.astype({"decision": int}).dropna(axis="columns", how="all")
    frame = _with_other_columns(frame, table, set(names.values()), notes)
    return DecisionLog(
        frame=frame,
        table=table,
        title="Decision log" if isinstance(source, pd.DataFrame) else table.path.name,
        names=names,
        notes=notes,
        label=_label(frame),
        items=known_items,
        original=source if isinstance(source, pd.DataFrame) else None,
    )


def _label(frame: pd.DataFrame) -> str | None:
    if "simulated" in frame and frame["simulated"].any():
        partly = not frame["simulated"].all()
        return f"{'Partly simulated' if partly else 'Simulated'} data, not real people."
    modes = set(frame["mode"].unique()) if "mode" in frame else set()
    if modes == {"trial"}:
        return "Trial runs, by a researcher or by simulated raters: not real participants."
    return "A sandbox rehearsal, not real participants." if modes == {"sandbox"} else None


def _find_columns(table: Table, columns: LogColumns, has_item_table: bool) -> dict[str, str]:
    names, problems = {}, []
    for role in REQUIRED + OPTIONAL:
        typed = getattr(columns, role)
        found = columns.find(table, role)
        if has_item_table and role in ("truth", "score"):
            typed = None  # It may be a column of the item table.
        if found:
            names[role] = found
        elif typed or role in REQUIRED or (has_item_table and role == "item"):
            try:
                table.require(typed or role)
            except UnanchorError as error:
                problems.append(f"{error} Name the {role} column with --{role}.")
    if problems:
        raise UnanchorError(*problems)
    return names


def _read_decisions(table: Table, column: str, columns: LogColumns) -> "pd.Series[float]":
    threshold = columns.yes_from
    if columns.yes_above is not None:
        if threshold is not None:
            raise UnanchorError("Give --yes-from or --yes-above, not both.")
        threshold = float(np.nextafter(columns.yes_above, np.inf))
    return table.yes_no(column, threshold, option="--yes-from")


def _read_conditions(table: Table, column: str | None) -> "pd.Series[str] | str":
    if column is None or (table.frame[column] == "").all():
        return ONE_CONDITION
    counts = table.frame[column].value_counts()
    if (count := len(counts)) > MOST_CONDITIONS:
        raise UnanchorError(
            f'{table.path}: column "{column}" holds {count:,} conditions, and the limit is '
            f"{MOST_CONDITIONS}. Name another with --condition, or rename this one."
        )
    # "Random" is a slip for "random", not another arm; the commonest spelling names both.
    commonest = {name.casefold(): name for name in map(str, reversed(counts.index))}
    names = {name: commonest[name.casefold()] or "(blank)" for name in map(str, counts.index)}
    return table.frame[column].map(names)


def _drop_incomplete(
    frame: pd.DataFrame, table: Table, names: dict[str, str], notes: list[str]
) -> pd.DataFrame:
    for role in REQUIRED:
        blank = frame[role] == "" if role == "participant" else frame[role].isna()
        if blank.all():
            raise UnanchorError(f'{table.path}: column "{names[role]}" holds no {role}.')
        if count := int(blank.sum()):
            notes.append(
                f"Dropped {count:,} {'row' if count == 1 else 'rows'} with a blank "
                f'"{names[role]}" (the first is row {blank.idxmax()}).'
            )
            frame = frame[~blank]
    return frame


def _with_other_columns(
    frame: pd.DataFrame, table: Table, used: set[str], notes: list[str]
) -> pd.DataFrame:
    for mark in MARKS:
        if (column := table.find(mark)) and column not in used:
            try:
                frame[mark] = table.yes_no(column) == 1
            except UnanchorError:
                notes.append(f'Column "{column}" is ignored, because it is not yes or no.')
    taken = {*used, *frame, *OPTIONAL, *MARKS}
    return frame.join(table.frame[[name for name in table.frame if name not in taken]])
