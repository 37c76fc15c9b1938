"""Simulated raters like those of a pilot with ratings, by the analysis's model of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from unanchor.analysis.log import DecisionLog
from unanchor.analysis.models import induced
from unanchor.analysis.models.decision_model import STRENGTH, DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.strength import standardised
from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.ordering.memory import Memory, fade
from unanchor.scoring.answers import LOGISTIC_DEVIATION
from unanchor.simulation.crowds import FADING, Crowd, Drift, Items, Raters
from unanchor.simulation.pilot_items import LEAST_SCORED, by_item


@dataclass(frozen=True)
class RatingCrowd(Crowd):
    """In log-odds. Items' qualities have a standard deviation of 1."""

    leniency: float
    sharpness: float
    trait_root: Floats
    """The Cholesky factor of the covariance of those two."""
    pull: float
    pull_kept: float
    usual_sign: float
    """The mean rating, from -1 to 1, which pulls neither way."""
    context_weight: float
    drift: Drift
    reach: float
    score_fit: float | None
    """The correlation of the scores with the qualities; None if the pilot's items have none."""
    found_effect: bool

    def perceive(self, scores: Floats, truth: Floats, rng: np.random.Generator) -> Items:
        fit = (self.score_fit or 0.0) * bool(np.ptp(scores))
        quality = fit * standardised(scores) + rng.normal(0, np.sqrt(1 - fit**2), len(scores))
        return Items(scores, truth, quality, np.zeros(len(scores)))

    def recruit(self, count: int, rng: np.random.Generator) -> Raters:
        own = [self.leniency, self.sharpness] + rng.normal(size=(count, 2)) @ self.trait_root.T
        traits = np.column_stack([own, np.full(count, self.pull)])

        def remember(memory: Memory, signs: Floats, cues: Floats) -> Memory:
            return fade(memory[0], signs - self.usual_sign, self.pull_kept), memory[1]

        neutral, standards = (np.zeros(count), np.zeros(count)), self.drift.standards(count, rng)
        return Raters(traits, remember, neutral, self.context_weight, standards, self.reach)

    def stronger(self, factor: float) -> Self:
        return replace(self, pull=factor * self.pull, context_weight=factor * self.context_weight)


def fit_rating_crowd(log: DecisionLog, scores: Mapping[str, float]) -> RatingCrowd:
    """`scores` are the study's, by item. A pilot of other items may have its own."""
    decisions = Decisions.of(log.included().frame, "rating")
    model = DecisionModel(decisions)
    best = induced.fit_memory(model) if model.strength_from else None
    if not (best and (both := induced.fit_memory(model, best.memory._replace(items=FADING)))):
        raise UnanchorError(
            f"{log.path}: too little to fit raters to. That takes some hundreds of ratings, and "
            "items that several people rated or that have a score."
        )
    fit, everyone = both.fitted.fit, model.arms.everyone
    spreads, ratings = fit.parameters.spreads(fit.values), decisions.answer
    # The model's unit is the ratings' standard deviation; here the noise is the logistic's.
    stretch = LOGISTIC_DEVIATION / np.sqrt(fit.parameters.noise(fit.values))
    sharpness, pull, by_items = (
        stretch * both.fitted.coefficient(term, everyone.shares, everyone.raters).value
        for term in (STRENGTH, induced.ANSWERS, induced.ITEMS)
    )
    half_range, steps = np.ptp(ratings) / 2, len(np.unique(ratings))
    usual_sign = (ratings.mean() - ratings.min()) / half_range - 1
    to_end = half_range / model.unit
    drift = Drift.steady(stretch * np.sqrt(spreads.drift_variances.mean()), spreads.persistence)
    return RatingCrowd(
        leniency=stretch * to_end * usual_sign,
        sharpness=sharpness,
        trait_root=stretch * spreads.trait_root,
        pull=pull * to_end,
        pull_kept=both.memory.answers,
        usual_sign=usual_sign,
        context_weight=by_items / sharpness,
        drift=drift._replace(start=drift.start * np.sqrt(spreads.opening)),
        reach=stretch * to_end * steps / (steps - 1),
        score_fit=_score_fit(model, scores),
        found_effect=induced.induced_error(model, best, None).found,
    )


def _score_fit(model: DecisionModel, scores: Mapping[str, float]) -> float | None:
    by_id = by_item(model.decisions.frame, scores).to_numpy()
    for known in (by_id, model.decisions.score):
        if np.mean(~np.isnan(known)) >= LEAST_SCORED:
            return float(np.clip(np.mean(standardised(known) * model.strength), -1, 1))
    return None
