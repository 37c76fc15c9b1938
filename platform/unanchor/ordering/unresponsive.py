"""The two orderings that pay no attention to answers."""

import numpy as np

from unanchor.arrays import Floats
from unanchor.ordering.batch import BatchOrdering


class Unresponsive(BatchOrdering[None]):
    def start(self, count: int) -> None:
        return None

    def observe(self, state: None, scores: Floats, decisions: Floats) -> None:
        return None


class RandomOrder(Unresponsive):
    """A shuffled list."""

    version = "random-1"

    def probabilities(self, state: None, remaining: Floats) -> Floats:
        return np.full(remaining.shape, 1 / remaining.shape[1])


class FixedOrder(Unresponsive):
    """The order of the item file."""

    version = "fixed-1"

    def probabilities(self, state: None, remaining: Floats) -> Floats:
        chances = np.zeros(remaining.shape)
        chances[:, 0] = 1
        return chances
