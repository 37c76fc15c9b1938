"""How raters' standards move within a sitting: each in their own way, and all together."""

import numpy as np

from unanchor.analysis.models import terms
from unanchor.analysis.models.decision_model import TREND, DecisionModel
from unanchor.analysis.models.effects import FIXED_ORDER, points_apart
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.parameters import NO_DRIFT
from unanchor.analysis.models.terms import Effect, Scale
from unanchor.analysis.models.terms_fit import Quantity, TermsFit
from unanchor.arrays import Floats

NUDGE = 1e-4


def trend(model: DecisionModel, fitted: TermsFit) -> Effect:
    """The shared change from the first answer to the last of a sitting of the usual length."""
    if not model.varies_within_items(fitted.terms[TREND]).any():
        return terms.not_had(terms.TREND, FIXED_ORDER)
    part = model.arms.everyone
    change = fitted.coefficient(TREND, part.shares, part.raters).times(model.unit)
    points = points_apart(model, fitted, TREND, terms.TREND, part)
    scale = Scale(model.decisions.answer_column, model.unit)
    return terms.judged(terms.TREND, fitted.test(change), points / (change.value or 1), scale)


def drift(model: DecisionModel, fitted: TermsFit) -> Effect:
    """The standard deviation of a rater's standard about its mean in a sitting.

    The process's own variance is no use here: a very slow drift is nearly a leniency.
    """
    parameters, values = fitted.fit.parameters, fitted.fit.values
    sizes, length = np.bincount(model.drift_group), model.decisions.usual_length
    gaps = np.arange(1, length)

    def variance(at: Floats) -> float:
        spreads = parameters.spreads(at)
        moved = 2 * (length - gaps) @ (1 - spreads.persistence**gaps) / length**2
        moved += (spreads.opening - 1) * np.var(spreads.persistence ** np.arange(length))
        return float(moved * np.average(spreads.drift_variances - NO_DRIFT, weights=sizes))

    nudged = [variance(values + nudge) for nudge in NUDGE * np.eye(len(values))]
    gradient = (np.array(nudged) - variance(values)) / NUDGE
    found = fitted.test(Quantity(variance(values), gradient, model.arms.everyone.raters))
    size, low, high = (max(x or 0, 0) ** 0.5 for x in (found.estimate, found.low, found.high))
    mean, spread = fitted.fit.prediction
    slope = float(
        np.mean(model.in_points(mean + 0.5, spread) - model.in_points(mean - 0.5, spread))
    )
    points = Estimate(estimate=size * slope, low=low * slope, high=high * slope)
    scale = Scale(model.decisions.answer_column, model.unit)
    if low > 0:
        sentence = (
            f"Raters' standards drifted within a sitting, by about {size * slope:.{scale.places}f} "
            f"points {scale.measure} either way ({scale.span(points, '')}). That is no effect of "
            "order, and the effects above are net of it."
        )
    else:
        sentence = (
            f"No clear drift in raters' standards: at most {high * slope:.{scale.places}f} points "
            f"{scale.measure} either way."
        )
    return Effect(
        estimate=size * model.unit,
        low=low * model.unit,
        high=high * model.unit,
        points=points,
        verdict="drift" if low > 0 else terms.NONE_FOUND,
        sentence=sentence,
    )
