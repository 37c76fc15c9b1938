"""Invented raters, for judging orderings and planning studies. No ordering imports this."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from unanchor.arrays import Floats
from unanchor.ordering.batch import draw
from unanchor.ordering.memory import Memory
from unanchor.simulation.crowds import FADING, NO_DRIFT, Crowd, Drift, Items, Raters

QUALITIES = np.linspace(-1, 1, 5)
"""One to five stars. Four and five are positive."""
POSITIVE = QUALITIES > 0


@dataclass(frozen=True)
class InventedCrowd(Crowd):
    """The defaults are the reference raters, whose spreads are those of the paper's crowd."""

    strengths: tuple[float, ...]
    """Each rater gets one of these, times a log-normal factor. Below 0 is contrast."""
    strength_spread: float = 0.3
    decays: tuple[float, ...] = (FADING,)
    counts_streak: bool = False
    """Anchor on the run of noes just given, in place of a fading average."""
    context_weight: float = 0.0
    drift: Drift = NO_DRIFT
    leniency: float = -0.6
    leniency_spread: float = 1.0
    sharpness: float = 2.7
    sharpness_spread: float = 1.2
    charm_spread: float = 1.1
    scorer_noise: float = 1.5
    star_weights: tuple[float, ...] = (159, 52, 35, 25, 58)

    def perceive(self, scores: Floats, truth: Floats, rng: np.random.Generator) -> Items:
        """Draw stars and charm as for invented items with this truth and these log-odds."""
        grid = np.linspace(-9, 9, 181)
        fits = self._star_fits(grid)
        log_odds = logsumexp(fits[:, POSITIVE], axis=1) - logsumexp(fits[:, ~POSITIVE], axis=1)
        signal = np.interp(scores, log_odds, grid)
        ruled_out = truth[:, None] == ~POSITIVE
        stars = draw(softmax(np.where(ruled_out, -np.inf, self._star_fits(signal)), axis=1), rng)
        share = self.charm_spread**2 / (self.charm_spread**2 + self.scorer_noise**2)
        unexplained = signal - self.sharpness * QUALITIES[stars]
        charm = rng.normal(share * unexplained, self.charm_spread * np.sqrt(1 - share))
        return Items(scores, truth, QUALITIES[stars], charm)

    def recruit(self, count: int, rng: np.random.Generator) -> Raters:
        leniency = rng.normal(self.leniency, self.leniency_spread, count)
        sharpness = rng.normal(self.sharpness, self.sharpness_spread, count)
        strength = rng.choice(self.strengths, count) * rng.lognormal(0, self.strength_spread, count)
        decay = rng.choice(self.decays, count)

        def remember(memory: Memory, signs: Floats, cues: Floats) -> Memory:
            if self.counts_streak:
                noes = (memory[1] + 1) * (signs < 0)
                return -np.log1p(noes), noes
            return decay * memory[0] + (1 - decay) * signs, memory[1]

        traits = np.column_stack([leniency, sharpness, strength])
        neutral = np.zeros(count), np.zeros(count)
        return Raters(
            traits, remember, neutral, self.context_weight, self.drift.standards(count, rng)
        )

    def stronger(self, factor: float) -> Self:
        strengths = tuple(factor * strength for strength in self.strengths)
        return replace(self, strengths=strengths, context_weight=factor * self.context_weight)

    def _star_fits(self, signal: Floats) -> Floats:
        distance = signal[:, None] - self.sharpness * QUALITIES
        variance = self.charm_spread**2 + self.scorer_noise**2
        fits: Floats = np.log(self.star_weights) - distance**2 / (2 * variance)
        return fits


REFERENCE = {
    "contrast": InventedCrowd((-2.0,)),
    "repeating": InventedCrowd((2.0,)),
    "mixed": InventedCrowd((-2.0, 2.0)),
    "context": InventedCrowd((0.0,), context_weight=-0.3),
    "drift": InventedCrowd((0.0,), drift=Drift.steady(1.2, 0.9)),
    "none": InventedCrowd((0.0,)),
}
