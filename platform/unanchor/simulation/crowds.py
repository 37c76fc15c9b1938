"""Simulated raters: either invented, or drawn from a model fitted to a pilot."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from unanchor.arrays import Floats
from unanchor.ordering.memory import Memory, fade
from unanchor.ordering.rater import LOGISTIC_SPREAD, RaterModel, appeal_of, cue_of

FADING = 0.7
USUAL_REACH = 6.0
"""The log-odds from the middle of a rating scale to either end."""


class Items(NamedTuple):
    """Items as simulated raters meet them. An ordering is told only `score`."""

    score: Floats
    truth: Floats
    """NaN where it is unknown."""
    quality: Floats
    """What a sharper rater responds to more. Among labels, the place of the true one."""
    charm: Floats
    """What moves every rater alike."""


@dataclass
class Raters:
    """Some people, each part of the way through a list."""

    traits: Floats
    """Leniency, sharpness and strength, one row per person."""
    remember: Callable[[Memory, Floats, Floats], Memory]
    memory: Memory
    context_weight: float = 0.0
    """The weight of the recent items, as a share of the present one's. Below 0 is contrast."""
    standards: Iterator[Floats | float] = field(default_factory=lambda: repeat(0.0))
    """Each person's drift, item by item."""
    reach: float = USUAL_REACH

    def __post_init__(self) -> None:
        self._context, self._standard = np.zeros(len(self.traits)), next(self.standards)

    def leanings(self, quality: Floats, charm: Floats) -> tuple[Floats, Floats]:
        """Each person's log-odds for their next item, and those had nothing gone before."""
        leniency, sharpness, strength = self.traits.T
        free = leniency + sharpness * quality + charm + self._standard
        return free + strength * self.memory[0] + self.context_weight * self._context, free

    def record(self, scores: Floats, levels: Floats) -> None:
        """`levels` are the answers, from 0 for no or the lowest rating to 1."""
        self.memory = self.remember(self.memory, 2 * levels - 1, cue_of(scores))

    def move_on(self, quality: Floats, charm: Floats) -> None:
        """Leave behind an item that was this much better than the usual one."""
        self._context = fade(self._context, self.traits[:, 1] * quality + charm, FADING)
        self._standard = next(self.standards)


class Drift(NamedTuple):
    """A standard that wanders about 0, whatever the person sees and answers."""

    start: float = 0.0
    step: float = 0.0
    """Like `start`, a standard deviation."""
    kept: float = 1.0

    @classmethod
    def steady(cls, spread: float, kept: float) -> Self:
        """As widely spread at every position."""
        return cls(spread, spread * (1 - kept**2) ** 0.5, kept)

    def standards(self, count: int, rng: np.random.Generator) -> Iterator[Floats | float]:
        if not (self.start or self.step):
            yield from repeat(0.0)
        standard = rng.normal(0, self.start, count)
        while True:
            yield standard
            standard = self.kept * standard + rng.normal(0, self.step, count)


NO_DRIFT = Drift()


@dataclass(frozen=True)
class Crowd(ABC):
    factors: Mapping[str, float] = field(default_factory=dict, kw_only=True)
    """By condition, what its order effect is multiplied by, as a warning or a break might do."""

    @abstractmethod
    def perceive(self, scores: Floats, truth: Floats, rng: np.random.Generator) -> Items:
        """Draw what the scorer missed about each of a study's items."""

    @abstractmethod
    def recruit(self, count: int, rng: np.random.Generator) -> Raters: ...

    @abstractmethod
    def stronger(self, factor: float) -> Self:
        """The same crowd, with its order effect multiplied."""

    def under(self, condition: str) -> Self:
        return self.stronger(self.factors.get(condition, 1.0))


@dataclass(frozen=True)
class FittedCrowd(Crowd):
    model: RaterModel
    insight: float = 0.0
    """The log-odds that raters add for a truth that the scorer missed."""
    item_spread: float = 0.0
    drift: Drift = NO_DRIFT

    def perceive(self, scores: Floats, truth: Floats, rng: np.random.Generator) -> Items:
        surprise = np.nan_to_num(truth - expit(scores))
        charm = self.insight * surprise + rng.normal(0, self.item_spread, scores.shape)
        return Items(scores, truth, appeal_of(self.model.curve, scores), charm)

    def recruit(self, count: int, rng: np.random.Generator) -> Raters:
        traits = rng.choice(self.model.traits, count)
        neutral = np.zeros(count), np.zeros(count)
        return Raters(traits, self.model.step, neutral, standards=self.drift.standards(count, rng))

    def stronger(self, factor: float) -> Self:
        return replace(self, model=self.model.scaled([1, 1, factor]))

    def as_seen_by_orderings(self) -> RaterModel:
        """The model averaged over item effects, since an ordering knows items by score alone."""
        return self.model.scaled((1 + LOGISTIC_SPREAD * self.item_spread**2) ** -0.5)
