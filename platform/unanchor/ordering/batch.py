"""Orderings that can choose for many participants at once, as training and simulation need."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from unanchor.arrays import Floats, Integers
from unanchor.ordering.interface import Choice, History

State = TypeVar("State")


class BatchOrdering(ABC, Generic[State]):
    """Arrays have one row per participant. A live choice is a batch of one."""

    version: str

    @abstractmethod
    def start(self, count: int) -> State:
        """What is known about `count` participants before their first answer."""

    @abstractmethod
    def observe(self, state: State, scores: Floats, decisions: Floats) -> State:
        """The state after one or more further answers, given as columns, oldest first."""

    @abstractmethod
    def probabilities(self, state: State, remaining: Floats) -> Floats:
        """The chance that each remaining item is shown next."""

    def choose(
        self, history: History, remaining: Sequence[float], rng: np.random.Generator
    ) -> Choice:
        state = self.start(1)
        if len(history.decisions):
            scores, decisions = np.array(history, dtype=float)[:, None]
            state = self.observe(state, scores, decisions)
        chances = self.probabilities(state, np.array([remaining], dtype=float))
        item = int(draw(chances, rng)[0])
        return Choice(item, float(chances[0, item]))


def draw(chances: Floats, rng: np.random.Generator) -> Integers:
    """One column index per row, with the given chances."""
    totals = chances.cumsum(axis=1)
    picked: Integers = (totals > rng.random((len(totals), 1)) * totals[:, -1:]).argmax(axis=1)
    return picked


def best_of(preferences: Floats, remaining: Floats) -> Floats:
    """Equal chances for the preferred item and for every item that has the same score."""
    best = remaining[np.arange(len(remaining)), preferences.argmax(axis=1)]
    tied = remaining == best[:, None]
    chances: Floats = tied / tied.sum(axis=1, keepdims=True)
    return chances


def without(rows: NDArray[Any], picked: Integers) -> NDArray[Any]:
    """Each row less its picked column, the others still in order."""
    kept: NDArray[Any] = rows[np.arange(rows.shape[1]) != picked[:, None]]
    return kept.reshape(len(rows), -1)
