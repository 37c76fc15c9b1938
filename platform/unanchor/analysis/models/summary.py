"""What each condition's decisions look like: accuracy, the paper's bias figure, drop-out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from unanchor.analysis.models.decisions import Decisions, sum_by
from unanchor.analysis.models.estimate import Estimate, share
from unanchor.arrays import Codes, Floats

MOST_SHUFFLES = 200
# Larger logs get fewer shuffles, and need fewer: the shuffled figure then hardly varies.
SHUFFLED_ROWS = 4_000_000


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    always_no: float | None = None
    accuracy_negative: float | None = None
    accuracy_positive: float | None = None
    balanced_accuracy: float | None = None
    d_prime: float | None = None

    @property
    def accuracy_interval(self) -> Estimate:
        return Estimate(estimate=self.accuracy, low=self.accuracy_low, high=self.accuracy_high)


@dataclass(frozen=True, kw_only=True)
class Summary(Accuracy):
    participants: int
    decisions: int
    yes_rate: float | None = None
    mean_rating: float | None = None
    paper_bias: float | None = None
    paper_bias_shuffled: float | None = None


def measure_accuracy(answers: Floats, truth: Floats, unit: Codes) -> Accuracy:
    """`unit` numbers what the interval treats as independent, such as participants."""
    overall = share(1 - np.abs(answers - truth), unit)
    negatives, positives = answers[truth == 0], answers[truth == 1]
    if overall.estimate is None:
        return Accuracy()
    both = len(negatives) > 0 and len(positives) > 0
    # Half a decision of each kind keeps d′ finite when no mistake was made.
    false_alarms, hits = (ndtri((x.sum() + 0.5) / (len(x) + 1)) for x in (negatives, positives))
    return Accuracy(
        accuracy=overall.estimate,
        accuracy_low=overall.low,
        accuracy_high=overall.high,
        always_no=len(negatives) / (len(negatives) + len(positives)),
        accuracy_negative=float(1 - negatives.mean()) if len(negatives) else None,
        accuracy_positive=float(positives.mean()) if len(positives) else None,
        balanced_accuracy=float(1 - negatives.mean() + positives.mean()) / 2 if both else None,
        d_prime=float(hits - false_alarms) if both else None,
    )


def paper_bias(decisions: Decisions, answers: Floats) -> float | None:
    """The correlation between an answer and the noes before it, once there has been a yes."""
    streak = decisions.noes_before(answers)
    counted = streak < decisions.step
    streak, answers = streak[counted], answers[counted]
    if len(answers) < 3 or not np.ptp(streak) or not np.ptp(answers):
        return None
    return float(np.corrcoef(streak, answers)[0, 1])


def shuffled_bias(decisions: Decisions, answers: Floats) -> float | None:
    """The mean of `paper_bias` with each sequence shuffled, which leaves no order effect."""
    rng = np.random.default_rng(0)
    figures = []
    for _ in range(int(np.clip(SHUFFLED_ROWS // len(decisions), 4, MOST_SHUFFLES))):
        order = np.argsort(decisions.sequence + rng.random(len(decisions)))
        if (figure := paper_bias(decisions, answers[order])) is not None:
            figures.append(figure)
    return float(np.mean(figures)) if figures else None


def summarise(decisions: Decisions, answers: Floats | None = None) -> Summary:
    """Of the decisions as they were made, or of a scorer's `answers` in their place."""
    counted = Summary(participants=decisions.raters, decisions=len(decisions))
    if decisions.answer_column == "rating":
        return replace(counted, mean_rating=float(decisions.answer.mean()))
    if decisions.answer_column == "choice":
        right = share(decisions.correct, decisions.rater)
        return replace(
            counted, accuracy=right.estimate, accuracy_low=right.low, accuracy_high=right.high
        )
    unit = decisions.rater if answers is None else decisions.scorer_unit
    answers = decisions.decision if answers is None else answers
    bias = paper_bias(decisions, answers)
    return Summary(
        **vars(measure_accuracy(answers, decisions.truth, unit)),
        participants=decisions.raters,
        decisions=len(decisions),
        yes_rate=float(answers.mean()),
        paper_bias=bias,
        paper_bias_shuffled=None if bias is None else shuffled_bias(decisions, answers),
    )


def by_condition(decisions: Decisions) -> dict[str, Decisions]:
    codes, names = decisions.conditions
    if len(names) == 1:
        return {names[0]: decisions}
    return {name: decisions.where(codes == code) for code, name in enumerate(names)}


def rater_means(decisions: Decisions, values: Floats) -> Floats:
    """Each rater's mean of the values that are not NaN; NaN if they have none."""
    counts = sum_by(decisions.rater, 1.0 * ~np.isnan(values))
    return sum_by(decisions.rater, np.nan_to_num(values)) / np.where(counts > 0, counts, np.nan)
