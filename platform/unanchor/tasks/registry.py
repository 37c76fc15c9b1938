"""The table of task types."""

from unanchor.study.snapshot import Snapshot
from unanchor.tasks.interface import Task

_TASKS: dict[str, Task] = {}


def task_of(snapshot: Snapshot) -> Task:
    """The task that runs this snapshot, made once for each fingerprint."""
    if snapshot.fingerprint not in _TASKS:
        _TASKS[snapshot.fingerprint] = make_task(snapshot)
    return _TASKS[snapshot.fingerprint]


def make_task(snapshot: Snapshot) -> Task:
    # Imported here so that commands which only read a study start without numpy.
    from unanchor.tasks.evidence.task import EvidenceTask
    from unanchor.tasks.evidence.weights import review_llrs
    from unanchor.tasks.sequence.task import SequenceTask

    settings = snapshot.settings
    if settings.task == "evidence":
        return EvidenceTask(settings, snapshot.items, review_llrs(snapshot), snapshot.models)
    return SequenceTask(settings, snapshot.items, snapshot.scores, snapshot.models)
