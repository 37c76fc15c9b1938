"""An order for raters who contrast each item with the ones just before it."""

from typing import NamedTuple

import numpy as np

from unanchor.arrays import Floats
from unanchor.ordering.batch import BatchOrdering
from unanchor.ordering.unresponsive import RandomOrder

FADING = 0.7
"""How much of the context is kept at each item."""
SWING = 0.8
"""The next item should carry the context this far to the other side. At 1, the order is rigid."""
EXTREMES_FIRST = 1.25
"""Above 1, extreme items are used a little early, while others remain that can offset them."""

_PULL = (FADING + SWING) / (1 - FADING)
_SLACK = (1 - SWING**2) / (1 - SWING**2 + (FADING + SWING) ** 2)
"""The share of the scores' variance that this pull leaves to chance."""


class Shown(NamedTuple):
    number: int
    total: Floats
    fading_sum: Floats


class Balanced(BatchOrdering[Shown]):
    """Keeps the context, the fading mean of the scores shown, near the list's mean.

    Always cancelling the context exactly would use up the middling items and leave the extreme
    ones for the end. Swinging it from side to side spends all kinds at an even rate.
    """

    version = "balanced-1"

    def start(self, count: int) -> Shown:
        return Shown(0, np.zeros(count), np.zeros(count))

    def observe(self, state: Shown, scores: Floats, decisions: Floats) -> Shown:
        added = scores.shape[1]
        weights = (1 - FADING) * FADING ** np.arange(added)[::-1]
        fading_sum = FADING**added * state.fading_sum + scores @ weights
        return Shown(state.number + added, state.total + scores.sum(axis=1), fading_sum)

    def probabilities(self, state: Shown, remaining: Floats) -> Floats:
        if not state.number:
            return RandomOrder().probabilities(None, remaining)
        list_mean = (state.total + remaining.sum(axis=1)) / (state.number + remaining.shape[1])
        context = state.fading_sum - list_mean * (1 - FADING**state.number)
        offset = remaining - remaining.mean(axis=1, keepdims=True)
        variance = np.square(offset).mean(axis=1, keepdims=True) + 1e-12
        miss = offset + _PULL * context[:, None]
        # The density of the score that is wanted, over the density of the scores on offer.
        log_weights = (EXTREMES_FIRST * offset**2 - miss**2 / _SLACK) / (2 * variance)
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        chances: Floats = weights / weights.sum(axis=1, keepdims=True)
        return chances
