"""Label Studio's JSON: a row per task, with a list of annotations."""

from typing import Any

import pandas as pd

from unanchor.analysis.log.columns import ANSWERS, LogColumns
from unanchor.errors import UnanchorError
from unanchor.tables.cells import cell_text
from unanchor.tables.nested import parsed, plain
from unanchor.tables.read import Table


def is_nested(table: Table) -> bool:
    return "annotations" in table.frame and bool(
        table.frame["annotations"].str.contains('"completed_by"').any()
    )


def lengthen(table: Table, columns: LogColumns) -> tuple[Table, LogColumns]:
    """One row per annotation, under the names that the CSV export has."""
    if "annotations" not in table.frame:
        return table, columns
    rows, records = [], []
    questions: set[str] = set()
    for row, cell in table.frame["annotations"].items():
        try:
            for annotation in parsed(cell) or []:
                answers = _answers(annotation.get("result") or [])
                questions |= answers.keys()
                rows.append(row)
                records.append(_about(annotation) | answers)
        except (AttributeError, KeyError, TypeError):
            cause = "is not a list of annotations as Label Studio exports them."
            raise UnanchorError(table.describe("annotations", pd.Index([row]), cause)) from None
    if not records:
        raise UnanchorError(f"{table.path} holds no annotations yet.")
    if len(questions) == 1 and not any(getattr(columns, kind) for kind in ANSWERS):
        name = questions.pop()
        columns = columns.naming({name if name in ANSWERS else "decision": name})
    kept = [name for name in ("id", "data", "meta", "file_upload") if name in table.frame]
    return table.lengthened(pd.Index(rows), kept, pd.DataFrame(records)), columns


def _about(annotation: dict[str, Any]) -> dict[str, str]:
    about = {key: cell_text(v) for key, v in annotation.items() if not isinstance(v, list | dict)}
    who = annotation["completed_by"]
    name = cell_text(who.get("email") or who["id"] if isinstance(who, dict) else who)
    own_id = about.pop("id", "")  # The column `id` is the task's.
    return about | {"annotation_id": own_id, "annotator": name, "completed_by": name}


def _answers(results: list[dict[str, Any]]) -> dict[str, str]:
    """By question. One that was answered for several regions gets all its answers."""
    answers: dict[str, list[str]] = {}
    for result in results:
        if "from_name" in result:
            value = result["value"]
            answer = plain(value.get(result.get("type"), value))
            answers.setdefault(cell_text(result["from_name"]), []).append(answer)
    return {name: "|".join(given) for name, given in answers.items()}
