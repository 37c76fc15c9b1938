"""Finding the column that does each job."""

import re
from dataclasses import replace
from typing import cast, get_args

from unanchor.analysis.log.columns import ANSWERS, OPTIONAL, LogColumns, Task
from unanchor.analysis.log.phrases import flag
from unanchor.analysis.log.sources import file_names, with_file_column
from unanchor.errors import UnanchorError
from unanchor.evidence.conditions import CONTROL, SELECTED
from unanchor.spelling import suggestion
from unanchor.tables.grid import header_key
from unanchor.tables.nested import keys_in, nested_column
from unanchor.tables.read import Table
from unanchor.tables.table import shorten

_OF_PEOPLE = re.compile(
    "partic|subj|worker|rater|annotat[eo]r|review[eo]r|judge|observer|respondent|person|user|"
    "coder|labell?er|grader|assessor|author|name$|^who$|^(p|s|u|sub|pp|ppt|run)?(id|nr|no)$|pid$"
)


def with_nested_columns(table: Table, columns: LogColumns) -> Table:
    """Add the values that flags name with dots."""
    absent = [name for name in columns.named if "." in name and not table.find(name)]
    found = {name: cells for name in absent if (cells := nested_column(table, name)) is not None}
    return table.with_cells(found)


def with_answer_named(columns: LogColumns, table: Table) -> LogColumns:
    """Name the one column of answers. A flag that says what is a yes makes them decisions."""
    named = {kind: name for kind in ANSWERS if (name := getattr(columns, kind))}
    if not named:
        taken = {header_key(name) for name in columns.named}
        taken -= {header_key(each.column) for each in columns.filters}
        named = {kind: kind for kind in ANSWERS if kind not in taken and table.find(kind)}
        if list(named) == ["rating", "choice"]:
            raise UnanchorError(
                f"{table.path} has both a rating and a choice. Name the one to analyse with "
                "--rating rating or --choice choice."
            )
    if not named:
        return columns
    kind, name = next(iter(named.items()))
    kind = "decision" if columns.makes_decisions else kind
    return columns.naming({kind: name})


def with_files_as_people(
    table: Table, columns: LogColumns, file_column: str | None
) -> tuple[Table, LogColumns]:
    """With no participant column, each file is one participant, unless it looks like more."""
    asked = columns.participant == "file" and not table.find("file")
    unnamed = columns.participant is None and not table.find("participant")
    if not (asked or (unnamed and _holds_one_person_a_file(table, columns, bool(file_column)))):
        return table, columns
    if file_column is None:
        table, file_column = with_file_column(table)
    return table, replace(columns, participant=file_column)


def _holds_one_person_a_file(table: Table, columns: LogColumns, are_several: bool) -> bool:
    files = file_names(table)
    people = _columns_of_people(table, columns)
    position = None if columns.file_order else columns.find(table, "position")
    if position == "trial_index":  # jsPsych numbers one person's screens, each once.
        return not table.frame[[position]].assign(file=files).duplicated().any()
    if are_several:
        ids = table.frame[[n for n in people if not n.lower().endswith("name")]]
        counts = ids.mask(ids == "").groupby(files).nunique()
        return not (counts.gt(1) & counts.lt(files.value_counts() / 2, axis="index")).any(axis=None)
    if people:
        return False
    if position is None:
        return columns.file_order
    # A counter, and not the times or row ids of a queue that many people worked on.
    counter = table.frame[position][table.frame[position] != ""]
    return bool(counter.is_unique and counter.str.fullmatch("[0-9]{1,4}").all())


def _columns_of_people(table: Table, columns: LogColumns) -> list[str]:
    """Those whose name suggests it, and that have no other job."""
    named = set(map(header_key, columns.named))
    keys = {name: header_key(name) for name in table.frame.columns}
    return [name for name, key in keys.items() if _OF_PEOPLE.search(key) and key not in named]


def find_columns(table: Table, columns: LogColumns, has_item_table: bool) -> dict[str, str]:
    names, problems = {}, []
    needs_position = columns.needs_order and not columns.file_order
    required = ["participant", *["position"] * needs_position, columns.answer]
    people = _columns_of_people(table, columns)
    advice = {
        "participant": f"Is it {flag('participant', people[0])}? "
        if people
        else "If each file is one person's, add --participant file. ",
        "position": "If the rows are in order, add --file-order. ",
        "decision": "For numbers or labels, there are --rating and --choice. ",
    }
    for role in (
        "participant",
        *["position"] * (not columns.file_order),
        columns.answer,
        *OPTIONAL,
    ):
        typed = getattr(columns, role)
        found = columns.find(table, role)
        if has_item_table and role in ("truth", "score"):
            typed = None  # It may be a column of the item table.
        if found:
            names[role] = found
        elif typed or role in required or (has_item_table and role == "item"):
            other_way = "" if typed else advice.get(role, "")
            missing = no_column(table, typed or role)
            problems.append(f"{missing} {other_way}Name the {role} column with --{role}.")
    if problems:
        raise UnanchorError(*problems)
    return names


def no_column(table: Table, name: str) -> str:
    known = list(table.frame.columns)
    known += [key for column in known for key in keys_in(table.frame[column], column)]
    ending = [other for other in known if header_key(other).endswith(f".{header_key(name)}")]
    advice = suggestion(ending[0] if ending else name, map(shorten, known), most=40)
    return f'{table.path} has no column "{name}". {advice}'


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
