"""Simulated raters: either invented, or drawn from a model fitted to a pilot."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import expit

from unanchor.arrays import Floats
from unanchor.ordering.memory import Memory
from unanchor.ordering.rater import LOGISTIC_SPREAD, RaterModel, appeal_of, cue_of


class Items(NamedTuple):
    """Items as simulated raters meet them. An ordering is told only `score`."""

    score: Floats
    truth: Floats
    """NaN where it is unknown."""
    quality: Floats
    """What a sharper rater responds to more."""
    charm: Floats
    """What moves every rater alike."""


@dataclass
class Raters:
    """Some people, each part of the way through a list."""

    traits: Floats
    """Leniency, sharpness and strength, one row per person."""
    remember: Callable[[Memory, Floats, Floats], Memory]
    memory: Memory

    def chances(self, quality: Floats, charm: Floats) -> tuple[Floats, Floats]:
        """Each person's chance of a yes to their next item, and that chance with no anchor."""
        leniency, sharpness, strength = self.traits.T
        free = leniency + sharpness * quality + charm
        return expit(free + strength * self.memory[0]), expit(free)

    def record(self, scores: Floats, decisions: Floats) -> None:
        self.memory = self.remember(self.memory, 2 * decisions - 1, cue_of(scores))


class Crowd(Protocol):
    def perceive(self, scores: Floats, truth: Floats, rng: np.random.Generator) -> Items:
        """Draw what the scorer missed about each of a study's items."""

    def recruit(self, count: int, rng: np.random.Generator) -> Raters: ...

    def stronger(self, factor: float) -> Self:
        """The same crowd, with its order effect multiplied."""


@dataclass(frozen=True)
class FittedCrowd:
    model: RaterModel
    insight: float = 0.0
    """The log-odds that raters add for a truth that the scorer missed."""
    item_spread: float = 0.0

    def perceive(self, scores: Floats, truth: Floats, rng: np.random.Generator) -> Items:
        surprise = np.nan_to_num(truth - expit(scores))
        charm = self.insight * surprise + rng.normal(0, self.item_spread, scores.shape)
        return Items(scores, truth, appeal_of(self.model.curve, scores), charm)

    def recruit(self, count: int, rng: np.random.Generator) -> Raters:
        traits = rng.choice(self.model.traits, count)
        return Raters(traits, self.model.step, (np.zeros(count), np.zeros(count)))

    def stronger(self, factor: float) -> Self:
        return replace(self, model=self.model.scaled([1, 1, factor]))

    def as_seen_by_orderings(self) -> RaterModel:
        """The model averaged over item effects, since an ordering knows items by score alone."""
        return self.model.scaled((1 + LOGISTIC_SPREAD * self.item_spread**2) ** -0.5)
