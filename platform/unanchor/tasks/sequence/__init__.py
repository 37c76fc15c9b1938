"""Judge a list of items one after another."""

from unanchor.ordering.registry import ordering_type
from unanchor.tasks.interface import TaskType
from unanchor.tasks.ordered import model_files
from unanchor.tasks.sequence.checks import design_problems
from unanchor.tasks.sequence.export import export
from unanchor.tasks.sequence.task import SequenceTask

TASK_TYPE = TaskType(
    make=lambda study: SequenceTask(study.settings, study.items, study.scores, study.models),
    unit="item",
    own_keys=frozenset({"items_per_participant"}),
    order=ordering_type,
    design_problems=design_problems,
    model_files=model_files,
    uses_orderings=True,
    export=export,
)
