"""What other tools call their columns, and which of their exports must be reshaped first."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from unanchor.analysis.log import label_studio, otree, qualtrics
from unanchor.analysis.log.columns import ANSWERS, LogColumns
from unanchor.analysis.log.phrases import flag, quoted
from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion
from unanchor.tables.grid import header_key
from unanchor.tables.read import Table

_REMARKS = re.compile("comment|feedback|remark", re.IGNORECASE)


@dataclass(frozen=True)
class Tool:
    participant: str | None = None
    position: str | None = None
    item: tuple[str, ...] = ()
    """Patterns in lower case. The first that fits any column counts, if it fits only one."""
    decision: tuple[str, ...] = ()
    """Patterns likewise."""
    also_has: str | None = None
    no_answers: dict[str, str] = field(default_factory=dict)
    """By column, the value that marks a row as nobody's answer."""

    @property
    def known_by(self) -> list[str]:
        return list(filter(None, (self.participant, self.position, self.also_has)))


TOOLS = {
    "MTurk": Tool("WorkerId", "SubmitTime", ("hitid",), ("answer.*",)),
    "Toloka": Tool(
        "ASSIGNMENT:worker_id",
        "ASSIGNMENT:started",
        ("assignment:task_id", "input:*"),
        ("output:*",),
    ),
    "Prodigy": Tool(
        "_annotator_id",
        "_timestamp",
        ("_task_hash", "_input_hash"),
        ("accept", "answer"),
        no_answers={"answer": "ignore"},
    ),
    "Label Studio": Tool(
        "annotator",
        "created_at",
        ("id",),
        also_has="annotation_id",
        no_answers={"was_cancelled": "true"},
    ),
    "oTree": Tool(
        "participant.code", "subsession.round_number", no_answers={"participant.visited": "0"}
    ),
    "Gorilla": Tool("Participant Private ID", "Event Index"),
    "Qualtrics": Tool(
        "ResponseId", no_answers={"DistributionChannel": "preview", "Status": "Survey Preview"}
    ),
    "jsPsych": Tool(position="trial_index", also_has="trial_type"),
}

Reshape = Callable[[Table, LogColumns], tuple[Table, LogColumns]]
# By the value of --from: whether a table needs reshaping, and how.
SHAPES: dict[str, tuple[Callable[[Table], bool], Reshape]] = {
    "qualtrics": (qualtrics.is_wide, qualtrics.lengthen),
    "otree": (otree.is_wide, otree.lengthen),
    "label-studio": (label_studio.is_nested, label_studio.lengthen),
}


def one_row_per_answer(table: Table, columns: LogColumns) -> tuple[Table, LogColumns]:
    if columns.tool is None:
        for name, (needs_it, _) in SHAPES.items():
            if needs_it(table):
                raise UnanchorError(f"{table.path} holds several answers a row. Add --from {name}.")
        return table, columns
    if columns.tool not in SHAPES:
        raise UnanchorError(f'--from knows no "{columns.tool}". {suggestion(columns.tool, SHAPES)}')
    return SHAPES[columns.tool][1](table, columns)


def recognise(table: Table) -> Tool:
    keys = set(map(header_key, table.frame.columns))
    fitting = (t for t in TOOLS.values() if keys.issuperset(map(header_key, t.known_by)))
    return next(fitting, Tool())


def with_usual_names(columns: LogColumns, table: Table, tool: Tool) -> LogColumns:
    """Flags, and columns that are named after their role, come before the tool's habits."""
    items, answers = _fitting(table, tool.item), _fitting(table, tool.decision)
    if any(getattr(columns, kind) for kind in ANSWERS) or table.find("decision"):
        answers = []
    if len(answers) > 1:
        raise UnanchorError(
            f"{table.path} holds several answers: {quoted(answers, 20)}. Name one, as in "
            f"{flag('decision', answers[0])}, or with --rating or --choice."
        )
    usual = {
        "participant": tool.participant,
        "position": None if columns.file_order else tool.position,
        "item": items[0] if len(items) == 1 else None,
        "decision": answers[0] if answers else None,
    }
    unnamed = [r for r in usual if usual[r] and getattr(columns, r) is None and not table.find(r)]
    return columns.naming({role: usual[role] for role in unnamed})


def _fitting(table: Table, patterns: tuple[str, ...]) -> list[str]:
    names = [name for name in table.frame.columns if not _REMARKS.search(name)]
    fits = ([name for name in names if fnmatchcase(name.lower(), each)] for each in patterns)
    return next(filter(None, fits), [])
