"""The table of task types."""

from collections.abc import Hashable, Sequence
from functools import reduce
from importlib import import_module

from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion
from unanchor.study.settings import Design
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.interface import Desk, Export, Task, TaskType

# Each package has a TASK_TYPE. They load when asked for, so that most commands need no numpy.
TASK_TYPES = {
    "sequence": "unanchor.tasks.sequence",
    "evidence": "unanchor.tasks.evidence",
    "panel": "unanchor.tasks.panel",
}

_TASKS: dict[Hashable, Task | Desk] = {}


def task_type(name: str) -> TaskType:
    if name not in TASK_TYPES:
        raise UnanchorError(f'There is no task "{name}". {suggestion(name, TASK_TYPES)}')
    declared: TaskType = import_module(TASK_TYPES[name]).TASK_TYPE
    return declared


def export_of(designs: Sequence[Design]) -> Export:
    """What their tasks add to the export. Between trial runs, the task may have changed."""
    exports = [task_type(name).export(designs) for name in sorted({each.task for each in designs})]
    return Export(
        [column for export in exports for column in export.columns],
        lambda steps: reduce(lambda so_far, export: export.annotate(so_far), exports, steps),
        {name: table for export in exports for name, table in export.tables.items()},
    )


def make_task(snapshot: Snapshot) -> Task | Desk:
    return task_type(snapshot.settings.task).make(snapshot)


def runner_of(snapshot: Snapshot) -> Task | Desk:
    """What runs this snapshot, made once, and again when an ordering is replaced."""
    key = snapshot.fingerprint, tuple(each.at for each in snapshot.replacements)
    if key not in _TASKS:
        _TASKS[key] = make_task(snapshot)
    return _TASKS[key]


def desk_of(snapshot: Snapshot) -> Desk | None:
    runner = runner_of(snapshot)
    return runner if isinstance(runner, Desk) else None


def task_of(snapshot: Snapshot) -> Task:
    if isinstance(runner := runner_of(snapshot), Desk):
        raise UnanchorError(f'With task = "{snapshot.settings.task}", nobody has a fixed list.')
    return runner
