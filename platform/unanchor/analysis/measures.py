"""Everything that is measured in a log, before it is put into words."""

from dataclasses import dataclass, field

from unanchor.analysis.cautions import Attendance
from unanchor.analysis.log import DecisionLog
from unanchor.analysis.log.columns import Answer
from unanchor.analysis.models.agreement import Agreement
from unanchor.analysis.models.consistency import RaterAgreement
from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.induced import InducedError
from unanchor.analysis.models.summary import Summary
from unanchor.analysis.models.terms import Effect

NOT_MEASURED = Effect(sentence="Not measured.")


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
    effects_by_condition: dict[str, dict[str, Effect]] = field(default_factory=dict)
    effect_contrasts: dict[str, dict[str, Difference]] = field(default_factory=dict)
    lags: list[Estimate] = field(default_factory=list)
    """The weights of the items one, two, … places back, as shares of the item's own."""
    drift: Effect = NOT_MEASURED
    trend: Effect = NOT_MEASURED
    rater_agreement: RaterAgreement | None = None
    answer_contrasts: dict[str, Difference] = field(default_factory=dict)
    """In the share of yes or the mean rating."""
    contrasts: dict[str, Difference] = field(default_factory=dict)
    """In accuracy."""
    contrasts_finishers: dict[str, Difference] = field(default_factory=dict)
    induced: InducedError = field(default_factory=InducedError)
    agreement: Agreement | None = None
    """For the evidence task, in place of accuracy and order effects."""
    without_excluded: "Measures | None" = None

    @property
    def kind(self) -> Answer:
        return self.log.answer
