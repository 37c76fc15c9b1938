"""A log from a study's own typed table of decisions, in which nothing has to be worked out."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from unanchor.analysis.log.columns import ItemTable, LogColumns, Task
from unanchor.analysis.log.decision_log import MARKS, DecisionLog, label_of
from unanchor.analysis.log.items import read_items
from unanchor.analysis.log.order import into_sequences
from unanchor.analysis.log.reading import drop_incomplete, read_log
from unanchor.analysis.log.roles import OPTIONAL, REQUIRED
from unanchor.tables.read import Table


def log_of_study(
    decisions: pd.DataFrame, path: Path, task: Task, columns: LogColumns, items: ItemTable | None
) -> DecisionLog:
    """Flags that give columns other jobs are applied as they would be to the export."""
    if columns != LogColumns(pause_minutes=columns.pause_minutes):
        return read_log(Table.from_frame(decisions, path), replace(columns, task=task), items)
    names = {role: role for role in REQUIRED + OPTIONAL}
    notes: list[str] = []
    frame = decisions.set_axis(pd.RangeIndex(1, len(decisions) + 1))
    frame = frame.astype(dict.fromkeys(("position", "decision", "truth", "score"), float))
    frame = frame.assign(**{mark: frame[mark].isin([1]) for mark in MARKS if mark in frame})
    known_items = read_items(items, columns, frame, "item", notes) if items else None
    if known_items:
        frame = known_items.added_to(frame)
    frame = drop_incomplete(frame.assign(sequence=0), path, names, notes)
    frame = into_sequences(frame, False, columns.pause_minutes, notes)
    unknown = [role for role in ("truth", "score") if frame[role].isna().all()]
    return DecisionLog(
        frame=frame.astype({"decision": int}).drop(columns=unknown),
        source=decisions,
        path=path,
        title=path.name,
        names=names,
        task=task,
        notes=notes,
        label=label_of(frame),
        items=known_items,
    )
