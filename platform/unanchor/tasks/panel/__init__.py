"""A few reviewers share a pile of files, until each has been read a set number of times."""

from unanchor.ordering.registry import ordering_type
from unanchor.tasks.interface import TaskType
from unanchor.tasks.ordered import model_files
from unanchor.tasks.panel.checks import describe, design_problems, with_defaults
from unanchor.tasks.panel.desk import PanelDesk
from unanchor.tasks.panel.export import export

TASK_TYPE = TaskType(
    make=PanelDesk,
    unit="file",
    own_keys=frozenset({"reviews_per_item", "keep_share_days"}),
    required_keys=(),
    with_defaults=with_defaults,
    describe_sharing=describe,
    order=ordering_type,
    design_problems=design_problems,
    model_files=model_files,
    takes_late_items=True,
    export=export,
)
