"""Order-induced error: the share of decisions that came out differently because of earlier ones."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtri

from unanchor.analysis.models.contrasts import Difference, differences
from unanchor.analysis.models.decision_model import DecisionModel, TermsFit
from unanchor.analysis.models.estimate import Estimate, margin
from unanchor.analysis.models.mixed import chance_and_slope
from unanchor.arrays import Floats

# Memories of about one, two, four and eight decisions.
DECAYS = (0.0, 0.5, 0.75, 0.875)
ROWS_TO_CHOOSE_DECAY = 40_000
MOST_SEPARATE_PULLS = 8
_PER_ERROR = margin(1)


@dataclass(frozen=True)
class InducedError:
    """`pull` is the log-odds of a yes that a long run of yeses adds: negative means contrast."""

    decay: float | None = None
    pull: dict[str, Estimate] = field(default_factory=dict)
    pull_differs: bool = False
    conditions: dict[str, Estimate] = field(default_factory=dict)
    contrasts: dict[str, Difference] = field(default_factory=dict)


def induced_error(model: DecisionModel, reference: str) -> InducedError:
    """Compare each decision's fitted chance of a yes with that chance had nothing gone before."""
    decisions = model.decisions
    condition, names = decisions.conditions
    decay = None if model.too_little else _best_decay(model)
    if decay is None:
        return InducedError()
    trace = decisions.trace(decay)
    separate = _separate_pulls(model, trace, reference)
    fitted = separate or model.fit(trace)
    if fitted is None:
        return InducedError()
    pulls, halves = (np.resize(values, len(names)) for values in (fitted.estimates, fitted.margins))
    with_history = chance_and_slope(fitted.fit.log_odds, fitted.fit.spread)[0]
    without = chance_and_slope(fitted.fit.log_odds - pulls[condition] * trace, fitted.fit.spread)[0]
    error = np.abs(with_history - without)

    # The error is close to proportional to the pull, and so is its uncertainty.
    looseness = dict(zip(names, (halves / np.maximum(abs(pulls), 1e-9)).tolist(), strict=True))
    means = {name: float(error[condition == code].mean()) for code, name in enumerate(names)}

    def error_from_pull(name: str, difference: float) -> float:
        if separate:
            own, theirs = (means[arm] * looseness[arm] for arm in (name, reference))
            return float(np.hypot(own, theirs)) / _PER_ERROR
        return float(abs(difference) * looseness[name]) / _PER_ERROR

    return InducedError(
        decay=decay,
        pull={
            name: Estimate(estimate=pull, low=pull - half, high=pull + half)
            for name, pull, half in zip(names, pulls.tolist(), halves.tolist(), strict=True)
        },
        pull_differs=separate is not None,
        conditions={
            name: Estimate(
                estimate=mean,
                low=max(0.0, mean * (1 - looseness[name])),
                high=min(1.0, mean * (1 + looseness[name])),
            )
            for name, mean in means.items()
        },
        contrasts=differences(decisions, error, reference, error_from_pull),
    )


def _best_decay(model: DecisionModel) -> float | None:
    decisions = model.decisions
    if len(decisions) > ROWS_TO_CHOOSE_DECAY:
        first = decisions.where(np.arange(len(decisions)) < ROWS_TO_CHOOSE_DECAY)
        model = replace(model, decisions=first)
    clarity = {
        decay: abs(fitted.estimates[0]) / fitted.fit.model_errors[0]
        for decay in DECAYS
        if (fitted := model.fit(model.decisions.trace(decay)))
    }
    return max(clarity, key=clarity.__getitem__, default=None)


def _separate_pulls(model: DecisionModel, trace: Floats, reference: str) -> TermsFit | None:
    """A pull for each condition, if any clearly differs from the reference's.

    An ordering works through what comes after what, so one pull normally holds for all, and is
    known far more precisely. Other treatments, such as a warning, may change the pull itself.
    """
    condition, names = model.decisions.conditions
    if reference not in names or not 1 < len(names) <= MOST_SEPARATE_PULLS:
        return None
    fitted = model.fit(*(trace * (condition == code) for code in range(len(names))))
    if fitted is None:
        return None
    pulls, errors = np.array(fitted.estimates), np.array(fitted.margins) / _PER_ERROR
    at = names.index(reference)
    gaps = np.abs(pulls - pulls[at]) / np.hypot(errors, errors[at])
    # Strict, because a difference found by chance here would go on to be called an effect.
    return fitted if gaps.max() > -ndtri(0.005 / (len(names) - 1)) else None
