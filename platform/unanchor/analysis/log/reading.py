"""Reading a log whose columns and values have to be worked out from text."""

from itertools import takewhile
from pathlib import Path

import pandas as pd

from unanchor.analysis.log.columns import ANSWERS, ItemTable, LogColumns, Source, as_table
from unanchor.analysis.log.decision_log import MARKS, DecisionLog, label_of
from unanchor.analysis.log.items import read_items
from unanchor.analysis.log.order import as_seconds, drop_repeats, into_sequences, read_positions
from unanchor.analysis.log.roles import (
    OPTIONAL,
    find_columns,
    find_task,
    is_own_export,
    required_roles,
    with_answer_named,
    with_mturk_names,
)
from unanchor.analysis.log.values import read_answers, read_conditions, read_truth
from unanchor.errors import UnanchorError
from unanchor.tables.read import Table


def read_log(
    source: Source,
    columns: LogColumns | None = None,
    items: ItemTable | None = None,
) -> DecisionLog:
    """Read a file or a frame. Whatever is dropped or assumed on the way is told in `notes`."""
    columns = columns or LogColumns()
    expected = [
        getattr(columns, role) or role for role in ("participant", "position", *ANSWERS, *OPTIONAL)
    ]
    table = as_table(source, "the log", [*expected, "WorkerId", "SubmitTime"])
    if table.frame.empty:
        raise UnanchorError(f"{table.path} holds no decisions yet.")
    columns = with_answer_named(with_mturk_names(columns, table), table)
    answer = columns.answer
    names = find_columns(table, columns, items is not None)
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
            answer: read_answers(table, names[answer], columns),
            "condition": read_conditions(table, names.get("condition")),
        }
    )
    if "item" in names:
        frame["item"] = table.frame[names["item"]]
    if "truth" in names:
        frame["truth"] = read_truth(table, names["truth"], columns)
    if "score" in names:
        frame["score"] = table.numbers(names["score"])
    known_items = read_items(items, columns, frame, names["item"], notes) if items else None
    if known_items:
        frame = known_items.added_to(frame)

    frame = drop_incomplete(frame, table.path, names, notes)
    frame = drop_repeats(frame, table, names[answer], positions.are_seconds, notes)
    seconds = positions.values if positions.are_seconds else None
    if columns.pause_minutes and is_own_export(table) and "answered_at" in table.frame:
        seconds = as_seconds(table.times("answered_at"))
    frame = into_sequences(frame, seconds, columns.pause_minutes, notes)
    frame = frame.dropna(axis="columns", how="all")
    frame = _with_other_columns(frame, table, set(names.values()), notes)
    return DecisionLog(
        frame=frame,
        source=source if isinstance(source, pd.DataFrame) else table,
        path=table.path,
        title="Decision log" if isinstance(source, pd.DataFrame) else table.path.name,
        names=names,
        answer=answer,
        task=columns.task or find_task(table),
        notes=notes,
        label=label_of(frame),
        items=known_items,
    )


def drop_incomplete(
    frame: pd.DataFrame, path: Path, names: dict[str, str], notes: list[str]
) -> pd.DataFrame:
    for role in required_roles(next(kind for kind in ANSWERS if kind in names)):
        blank = frame[role] == "" if role == "participant" else frame[role].isna()
        if blank.all():
            raise UnanchorError(f'{path}: column "{names[role]}" holds no {role}.')
        if count := int(blank.sum()):
            notes.append(
                f"Dropped {count:,} {'row' if count == 1 else 'rows'} with a blank "
                f'"{names[role]}" (the first is row {blank.idxmax()}).'
            )
            frame = frame[~blank]
    return frame.astype({"decision": int}) if "decision" in names else frame


def _with_other_columns(
    frame: pd.DataFrame, table: Table, used: set[str], notes: list[str]
) -> pd.DataFrame:
    for mark in MARKS:
        if (column := table.find(mark)) and column not in used:
            try:
                frame[mark] = table.yes_no(column) == 1
            except UnanchorError:
                notes.append(f'Column "{column}" is ignored, because it is not yes or no.')
    # Stars in a `rating` column may stand beside decisions, but the first kind is the answer.
    earlier_kinds = takewhile(lambda kind: kind not in frame, ANSWERS)
    taken = {*used, *frame, *earlier_kinds, *OPTIONAL, *MARKS}
    return frame.join(table.frame[[name for name in table.frame if name not in taken]])
