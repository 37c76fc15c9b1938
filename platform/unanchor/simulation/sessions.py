"""Simulated raters working through lists in an ordering's order, many at a time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unanchor.arrays import Floats, Integers
from unanchor.ordering.batch import BatchOrdering, draw, without
from unanchor.ordering.interface import History, Ordering
from unanchor.simulation.crowds import Items, Raters


class Sessions(NamedTuple):
    """Arrays by rater and position."""

    item: Integers
    probability: Floats
    decision: Floats
    state: Floats
    """The rater's true anchoring state before the decision."""
    chance: Floats
    free_chance: Floats
    """The chance of a yes, had there been no anchor."""

    @property
    def error(self) -> Floats:
        """The order-induced error: the chance that the decision changed with what went before."""
        return np.abs(self.chance - self.free_chance)

    def log(self, items: Items) -> pd.DataFrame:
        rater, position = np.indices(self.item.shape).reshape(2, -1)
        return pd.DataFrame(
            {
                "participant": rater,
                "position": position + 1,
                "item": self.item.ravel(),
                "decision": self.decision.ravel().astype(int),
                "truth": items.truth[self.item].ravel(),
                "score": items.score[self.item].ravel(),
                "probability": self.probability.ravel(),
                "anchor": self.state.ravel(),
                "chance": self.chance.ravel(),
                "order_error": self.error.ravel(),
            }
        )


def run_sessions(
    ordering: Ordering, raters: Raters, items: Items, lists: Integers, rng: np.random.Generator
) -> Sessions:
    """`lists` has a row of item numbers for each rater, in the item file's order."""
    count, length = lists.shape
    rows = np.arange(count)
    done = Sessions(np.empty_like(lists), *np.empty((5, count, length)))
    answers, choices = rng.spawn(2)
    state = ordering.start(count) if isinstance(ordering, BatchOrdering) else None
    for position in range(length):
        remaining = items.score[lists]
        if isinstance(ordering, BatchOrdering):
            chances = ordering.probabilities(state, remaining)
            picked = draw(chances, choices)
            probability = chances[rows, picked]
        else:
            scores = items.score[done.item[:, :position]].tolist()
            histories = map(History, scores, done.decision[:, :position].astype(int).tolist())
            pairs = zip(histories, remaining.tolist(), strict=True)
            made = [ordering.choose(history, left, choices) for history, left in pairs]
            picked, probability = map(np.array, zip(*made, strict=True))
        item, lists = lists[rows, picked], without(lists, picked)
        chance, free_chance = raters.chances(items.quality[item], items.charm[item])
        decision = (answers.random(count) < chance).astype(float)
        step = (item, probability, decision, raters.memory[0], chance, free_chance)
        for table, values in zip(done, step, strict=True):
            table[:, position] = values
        raters.record(items.score[item], decision)
        if isinstance(ordering, BatchOrdering):
            state = ordering.observe(state, items.score[item][:, None], decision[:, None])
    return done
