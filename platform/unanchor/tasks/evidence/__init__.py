"""Read some of a product's reviews, then decide once."""

from unanchor.tasks.evidence.export import EXPORT
from unanchor.tasks.evidence.task import EvidenceTask, design_problems, reading_order
from unanchor.tasks.evidence.weights import model_files, train_weights
from unanchor.tasks.interface import TaskType

TASK_TYPE = TaskType(
    make=EvidenceTask,
    unit="product",
    own_keys=frozenset({"evidence", "items_per_participant"}),
    order=reading_order,
    design_problems=design_problems,
    model_files=model_files,
    own_outcome="agreement",
    fit_to_pilot=train_weights,
    export=lambda designs: EXPORT,
)
