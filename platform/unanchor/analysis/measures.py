"""Everything that is measured in a log, before it is put into words."""

from dataclasses import dataclass, field
from typing import Self

from unanchor.analysis.cautions import Attendance
from unanchor.analysis.log import DecisionLog
from unanchor.analysis.models.agreement import Agreement
from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.effects import Effect
from unanchor.analysis.models.induced import InducedError
from unanchor.analysis.models.summary import Summary


@dataclass(frozen=True, kw_only=True)
class Measures:
    """Of everyone who answered at all. `without_excluded` repeats it for those not excluded."""

    log: DecisionLog = field(repr=False)
    model: DecisionModel = field(repr=False)
    reference: str | None
    overall: Summary
    conditions: dict[str, Summary]
    attendance: dict[str, Attendance]
    effects: dict[str, Effect]
    warnings: list[str]
    contrasts: dict[str, Difference] = field(default_factory=dict)
    contrasts_finishers: dict[str, Difference] = field(default_factory=dict)
    induced: InducedError = field(default_factory=InducedError)
    agreement: Agreement | None = None
    """For the evidence task, in place of accuracy and order effects."""
    without_excluded: Self | None = None
