"""The actor-critic ordering. Only the actor is needed once it is trained."""

import numpy as np

from unanchor.arrays import Floats
from unanchor.ordering.forecast import View
from unanchor.ordering.learned import LearnedOrdering
from unanchor.ordering.network import rate_items

SERVING_TEMPERATURE = 0.25
"""Below the 1 used in training, where exploring is worth its cost."""


class ActorCritic(LearnedOrdering):
    """Draws an item from the actor's softmax."""

    name, memory = "ac", "lstm"

    def preferences(self, view: View) -> Floats:
        logits: Floats = rate_items(self.weights, self.forecaster.situation(view), view.items)
        return logits

    def chances(self, preferences: Floats, remaining: Floats) -> Floats:
        return softmax(preferences / SERVING_TEMPERATURE)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
    chances: Floats = odds / odds.sum(axis=1, keepdims=True)
    return chances
