"""A log from a study's own typed table of decisions, in which nothing has to be worked out."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from unanchor.analysis.log.columns import ANSWERS, MARKS, OPTIONAL, ItemTable, LogColumns, Task
from unanchor.analysis.log.decision_log import DecisionLog, label_of
from unanchor.analysis.log.items import read_items
from unanchor.analysis.log.order import into_sequences, without_practice
from unanchor.analysis.log.positions import as_seconds
from unanchor.analysis.log.reading import read_log
from unanchor.tables.read import Table


def log_of_study(
    decisions: pd.DataFrame, path: Path, task: Task, columns: LogColumns, items: ItemTable | None
) -> DecisionLog:
    """Flags that give columns other jobs are applied as they would be to the export."""
    if columns != LogColumns(pause_minutes=columns.pause_minutes):
        return read_log(Table.from_frame(decisions, path), replace(columns, task=task), items)
    answer = next(kind for kind in ANSWERS if kind in decisions)
    columns = columns.naming({answer: answer})
    names = {
        role: role for role in ("participant", "position", answer, *OPTIONAL) if role in decisions
    }
    notes: list[str] = []
    frame = decisions.set_axis(pd.RangeIndex(1, len(decisions) + 1))
    for role in {"position", answer, "truth", "score"} & set(names):
        is_label = answer == "choice" and role in (answer, "truth")
        frame[role] = frame[role].replace("", None) if is_label else frame[role].astype(float)
    frame = frame.assign(**{mark: frame[mark].isin([1]) for mark in MARKS if mark in frame})
    known_items = read_items(items, columns, frame, "item", notes) if items else None
    if known_items:
        frame = known_items.added_to(frame)
    frame = without_practice(frame.dropna(subset=answer), notes)
    frame = frame.assign(sequence=frame["sitting"].fillna(0) if "sitting" in frame else 0)
    frame = frame.astype({"decision": int}) if answer == "decision" else frame
    frame = into_sequences(frame, as_seconds(frame["answered_at"]), columns.pause_minutes, notes)
    unknown = [role for role in ("truth", "score") if role in frame and frame[role].isna().all()]
    return DecisionLog(
        frame=frame.drop(columns=unknown),
        source=decisions,
        path=path,
        title=path.name,
        names=names,
        answer=answer,
        task=task,
        notes=notes,
        label=label_of(frame),
        items=known_items,
    )
