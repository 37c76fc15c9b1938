"""What other tools call their columns, and which of their exports must be reshaped first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from unanchor.analysis.log import label_studio, otree, qualtrics
from unanchor.analysis.log.columns import LogColumns
from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion
from unanchor.tables.grid import header_key
from unanchor.tables.read import Table


@dataclass(frozen=True)
class Tool:
    participant: str | None = None
    position: str | None = None
    item: tuple[str, ...] = ()
    """Patterns in lower case. The first that fits exactly one column names it."""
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
    "Qualtrics": Tool("ResponseId", no_answers={"DistributionChannel": "preview"}),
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
    usual = {
        "participant": tool.participant,
        "position": None if columns.file_order else tool.position,
        "item": _only_fit(table, tool.item),
        "decision": None if columns.rating or columns.choice else _only_fit(table, tool.decision),
    }
    unnamed = [r for r in usual if usual[r] and getattr(columns, r) is None and not table.find(r)]
    return columns.naming({role: usual[role] for role in unnamed})


def _only_fit(table: Table, patterns: tuple[str, ...]) -> str | None:
    for pattern in patterns:
        found = [name for name in table.frame.columns if fnmatchcase(name.lower(), pattern)]
        if len(found) == 1:
            return found[0]
    return None
