"""What order and drift added to each answer, by the analysis's model, where it finds them."""

from typing import NamedTuple

import numpy as np

from unanchor.analysis.models import drift, induced
from unanchor.analysis.models.decision_model import TREND, DecisionModel
from unanchor.analysis.models.decisions import Decisions, less_group_mean
from unanchor.arrays import Floats

SHORTEST_USUAL_SITTING = 10


class Disturbance(NamedTuple):
    shift: Floats
    """In the answers' units."""
    causes: list[str]
    """What was found, in words."""
    was_sought: bool


def undisturbed(decisions: Decisions) -> Disturbance:
    return Disturbance(np.zeros(len(decisions)), [], was_sought=False)


def find_disturbance(decisions: Decisions) -> Disturbance:
    model = DecisionModel(decisions)
    if decisions.usual_length < SHORTEST_USUAL_SITTING or not (best := induced.fit_memory(model)):
        return undisturbed(decisions)
    fitted, group = best.fitted, model.arms.group
    parts: dict[str, Floats] = {}
    # A fading memory is chosen only if it fits far better, which is ground enough to correct for
    # it. The test for reporting one is stricter, and a few raters rarely pass it.
    if best.memory.fading or induced.induced_error(model, best, None).found:
        pulls = [fitted.contribution(term, group) for term in fitted.terms if term != TREND]
        parts["the earlier answers and items"] = np.sum(pulls, axis=0)
    if drift.trend(model, fitted).found:
        parts["a trend over each sitting"] = fitted.contribution(TREND, group)
    if drift.drift(model, fitted).found:
        parts["drifting standards"] = fitted.fit.standard
    # What is the same for all of a rater's answers is their leniency.
    added = less_group_mean(sum(parts.values(), np.zeros(len(decisions))), decisions.rater)
    mean, variance = fitted.fit.prediction
    shift = model.in_points(mean, variance) - model.in_points(mean - added, variance)
    return Disturbance(shift / 100 if decisions.binary else shift, [*parts], was_sought=True)
