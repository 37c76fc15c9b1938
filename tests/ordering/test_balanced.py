import numpy as np
import pytest

from unanchor.experiments.orderings_ratings import context_spread
from unanchor.ordering.balanced import Balanced
from unanchor.ordering.batch import draw, without
from unanchor.ordering.interface import History, step_rng
from unanchor.ordering.unresponsive import RandomOrder


def orders(ordering, scores, rng):
    count, length = scores.shape
    left, state, shown = np.tile(np.arange(length), (count, 1)), ordering.start(count), []
    for _ in range(length):
        picked = draw(ordering.probabilities(state, np.take_along_axis(scores, left, 1)), rng)
        shown.append(left[np.arange(count), picked])
        left = without(left, picked)
        state = ordering.observe(state, np.take_along_axis(scores, shown[-1][:, None], 1), None)
    return np.column_stack(shown)


@pytest.mark.parametrize("length", [30, 100])
def test_the_context_shrinks_by_35_percent_with_scores_that_correlate_09(length):
    rng = np.random.default_rng(15)
    strengths = rng.normal(size=(30_000 // length, length))
    scores = 0.9 * strengths + np.sqrt(0.19) * rng.normal(size=strengths.shape)
    balanced, shuffled = (
        context_spread(np.take_along_axis(strengths, orders(ordering, scores, rng), 1))
        for ordering in (Balanced(), RandomOrder())
    )
    assert balanced < 0.65 * shuffled


def test_no_item_of_a_list_has_a_place_of_its_own():
    rng = np.random.default_rng(16)
    order = orders(Balanced(), np.tile(rng.normal(size=30), (2000, 1)), rng)
    shares = np.array([np.bincount(place, minlength=30) for place in order.T]) / len(order)
    assert shares.max() < 0.25
    assert (shares.reshape(3, 10, 30).sum(axis=1) > 0.05).all()


def test_the_scores_unit_and_origin_do_not_matter():
    scores = np.random.default_rng(17).normal(size=12)

    def choice(values):
        return Balanced().choose(History(values[:5], [0] * 5), values[5:], step_rng(1, 6))

    assert choice(40 * scores + 300) == pytest.approx(choice(scores))
