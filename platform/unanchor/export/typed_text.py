"""Blanking whatever a person typed freely, since people type their ids and names into any box."""

from collections.abc import Callable, Sequence

import pandas as pd

from unanchor.responses.text import FreeText
from unanchor.results.log import ResultTable
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import export_of


def without_typed_text(
    tables: dict[str, ResultTable], snapshots: Sequence[Snapshot]
) -> dict[str, ResultTable]:
    questions = [
        question
        for snapshot in snapshots
        for question in snapshot.settings.questionnaire
        if isinstance(question.field.kind, FreeText)
    ]
    beside_answers = {
        field.name
        for snapshot in snapshots
        for field in snapshot.answer_fields
        if isinstance(field.kind, FreeText)
    }

    def decisions(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(**dict.fromkeys({"comment", *beside_answers} & {*rows}, ""))

    def participants(rows: pd.DataFrame) -> pd.DataFrame:
        reasons = rows["exclusion_reason"].str.replace(r"(?s)(researcher):.*", r"\1", regex=True)
        blanks = {question.column.name: "" for question in questions}
        return rows.assign(exclusion_reason=reasons, **blanks)

    def responses(rows: pd.DataFrame) -> pd.DataFrame:
        typed = rows["question"].isin([question.name for question in questions])
        return rows.assign(answer=rows["answer"].mask(typed & (rows["section"] != "quiz"), ""))

    blanking: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
        "decisions": decisions,
        **dict.fromkeys(export_of([each.settings for each in snapshots]).tables, decisions),
        "participants": participants,
        "responses": responses,
    }
    return {
        name: table._replace(batches=map(blanking[name], table.batches))
        if name in blanking
        else table
        for name, table in tables.items()
    }
