"""Finding the column that does each job."""

from dataclasses import replace
from typing import cast, get_args

from unanchor.analysis.log.columns import ANSWERS, LogColumns, Task
from unanchor.errors import UnanchorError
from unanchor.evidence.conditions import CONTROL, SELECTED
from unanchor.tables.grid import header_key
from unanchor.tables.read import Table

OPTIONAL = ("item", "condition", "truth", "score")


def required_roles(answer: str) -> tuple[str, ...]:
    return ("participant", "position", answer)


def with_answer_named(columns: LogColumns, table: Table) -> LogColumns:
    """Name the one column of answers. A flag that says what is a yes makes them decisions."""
    named = {kind: name for kind in ANSWERS if (name := getattr(columns, kind))}
    if len(named) > 1:
        raise UnanchorError(f"Give only one of {' and '.join(f'--{kind}' for kind in named)}.")
    if not named:
        taken = {header_key(getattr(columns, role) or "") for role in (*OPTIONAL, "position")}
        named = {kind: kind for kind in ANSWERS if kind not in taken and table.find(kind)}
        if list(named) == ["rating", "choice"]:
            raise UnanchorError(
                f"{table.path} has both a rating and a choice. Name the one to analyse with "
                "--rating rating or --choice choice."
            )
    if not named:
        return columns
    kind, name = next(iter(named.items()))
    if columns.yes_from is not None or columns.yes_above is not None:
        kind = "decision"
    return replace(columns, **dict.fromkeys(ANSWERS) | {kind: name})


def find_columns(table: Table, columns: LogColumns, has_item_table: bool) -> dict[str, str]:
    names, problems = {}, []
    required = required_roles(columns.answer)
    for role in required + OPTIONAL:
        typed = getattr(columns, role)
        found = columns.find(table, role)
        if has_item_table and role in ("truth", "score"):
            typed = None  # It may be a column of the item table.
        if found:
            names[role] = found
        elif typed or role in required or (has_item_table and role == "item"):
            try:
                table.require(typed or role)
            except UnanchorError as error:
                problems.append(f"{error} Name the {role} column with --{role}.")
    if problems:
        raise UnanchorError(*problems)
    return names


def is_own_export(table: Table) -> bool:
    return {"fingerprint", "ordering_version"} <= set(table.frame)


def find_task(table: Table) -> Task:
    """Our exports name their task. In those of 0.1.0, only evidence has the column `shown`."""
    if not is_own_export(table):
        # An evidence export cut down to its main columns still has that task's conditions.
        arms = (
            set(table.frame["condition"]) if {"shown", "condition"} <= set(table.frame) else set()
        )
        return "evidence" if {SELECTED, CONTROL} <= arms else "sequence"
    if "task" not in table.frame:
        return "evidence" if "shown" in table.frame else "sequence"
    tasks = table.frame["task"]
    table.refuse("task", ~tasks.isin(get_args(Task)), "is no task type that this version knows.")
    table.refuse("task", tasks != tasks.iloc[0], "is not the first row's. Analyse them apart.")
    return cast(Task, tasks.iloc[0])


def with_mturk_names(columns: LogColumns, table: Table) -> LogColumns:
    """Fill in the names that a Mechanical Turk batch file uses, if the table is one."""
    if not (table.find("WorkerId") and table.find("SubmitTime")) or table.find("participant"):
        return columns
    named = any(getattr(columns, kind) for kind in ANSWERS)
    answers = [name for name in table.frame if str(name).casefold().startswith("answer.")]
    return replace(
        columns,
        participant=columns.participant or "WorkerId",
        position=columns.position or "SubmitTime",
        item=columns.item or table.find("HITId"),
        decision=columns.decision or (str(answers[0]) if len(answers) == 1 and not named else None),
    )
