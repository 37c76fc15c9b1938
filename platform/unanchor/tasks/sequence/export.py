"""What practice, gold items and breaks add to the export."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from unanchor.store.schema import ANSWERING
from unanchor.study.settings import Design
from unanchor.tables.column import Column
from unanchor.tasks.interface import Export

if TYPE_CHECKING:
    import pandas as pd

_ROLE = Column("role", "text", "regular, practice or gold. Only regular items count in accuracy.")
_AFTER_BREAK = Column("after_break", "integer", "1 for the first item after a timed break.")


def _annotate(steps: "pd.DataFrame") -> "pd.DataFrame":
    """Feedback and breaks are steps too, but have no position among the decisions."""
    kind, who = steps["kind"], steps["participant_id"]
    return steps.assign(
        position=kind.isin(ANSWERING).groupby(who).cumsum(),
        role=kind.where(kind.isin(["practice", "gold"]), "regular"),
        after_break=kind.groupby(who).shift() == "break",
    )


def export(designs: Sequence[Design]) -> Export:
    conditions = [condition for design in designs for condition in design.condition.values()]
    columns = [_ROLE] * any(design.practice.items or design.gold.items for design in designs)
    columns += [_AFTER_BREAK] * any(condition.break_every for condition in conditions)
    if columns or any(condition.feedback for condition in conditions):
        return Export(columns, _annotate)
    return Export()
