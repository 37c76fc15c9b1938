"""Simulated raters working through lists in an ordering's order, many at a time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unanchor.arrays import Floats, Integers
from unanchor.ordering.batch import BatchOrdering, draw, without
from unanchor.ordering.interface import History, Ordering
from unanchor.simulation.answering import YES_NO, AnswerSet, start_answering
from unanchor.simulation.crowds import Items, Raters


class Sessions(NamedTuple):
    """Arrays by rater and position. The last four are those of a `Reaction`."""

    item: Integers
    probability: Floats
    answer: Integers
    state: Floats
    expected: Floats
    error: Floats

    def log(self, items: Items, answers: AnswerSet = YES_NO) -> pd.DataFrame:
        rater, position = np.indices(self.item.shape).reshape(2, -1)
        truth = pd.Series(items.truth[self.item].ravel())
        return pd.DataFrame(
            {
                "participant": rater,
                "position": position + 1,
                "item": self.item.ravel(),
                answers.column: answers.values[self.answer.ravel()],
                "truth": truth.map(pd.Series(answers.values)) if answers.are_labels else truth,
                "score": items.score[self.item].ravel(),
                "probability": self.probability.ravel(),
                "anchor": self.state.ravel(),
                "expected": self.expected.ravel(),
                "order_error": self.error.ravel(),
            }
        )


def run_sessions(
    ordering: Ordering,
    raters: Raters,
    items: Items,
    lists: Integers,
    rng: np.random.Generator,
    answers: AnswerSet = YES_NO,
) -> Sessions:
    """`lists` has a row of item numbers for each rater, in the item file's order."""
    count, length = map(int, lists.shape)
    rows, answering = np.arange(count), start_answering(raters, items, answers)
    shown, given = np.empty((2, count, length), lists.dtype)
    done = Sessions(shown, np.empty(lists.shape), given, *np.empty((3, count, length)))
    luck, choices = rng.spawn(2)
    state = ordering.start(count) if isinstance(ordering, BatchOrdering) else None
    for position in range(length):
        remaining = items.score[lists]
        if isinstance(ordering, BatchOrdering):
            chances = ordering.probabilities(state, remaining)
            picked = draw(chances, choices)
            probability = chances[rows, picked]
        else:
            scores = items.score[shown[:, :position]].tolist()
            decisions = answers.as_decision[given[:, :position]].astype(int).tolist()
            pairs = zip(map(History, scores, decisions), remaining.tolist(), strict=True)
            made = [ordering.choose(history, left, choices) for history, left in pairs]
            picked, probability = map(np.array, zip(*made, strict=True))
        item, lists = lists[rows, picked], without(lists, picked)
        reaction = answering.answer(item, luck.random(count))
        for table, values in zip(done, (item, probability, *reaction), strict=True):
            table[:, position] = values
        if isinstance(ordering, BatchOrdering):
            decision = answers.as_decision[reaction.answer]
            state = ordering.observe(state, items.score[item][:, None], decision[:, None])
    return done
