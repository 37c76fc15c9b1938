"""One contract for every ordering, built in or a study's own."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unanchor.ordering import registry
from unanchor.ordering.contract import contract_problems
from unanchor.ordering.interface import History, step_rng
from unanchor.ordering.registry import LEARNED, SHIPPED, build_ordering, model_files

NAMES = list(registry.ORDERINGS)
ORDERINGS = {name: build_ordering(name, model_files([name], SHIPPED).files) for name in NAMES}
SCORES = st.floats(-1000, 1000)
every_ordering = pytest.mark.parametrize("name", NAMES)


@every_ordering
def test_a_seed_replays_the_sequence_and_stated_probabilities_are_true(name):
    assert contract_problems(ORDERINGS[name]) == []


@every_ordering
@pytest.mark.filterwarnings("error")
@given(
    past=st.lists(st.tuples(SCORES, st.integers(0, 1)), max_size=12),
    remaining=st.lists(SCORES, min_size=1, max_size=12),
)
def test_any_history_gives_a_remaining_item(name, past, remaining):
    history = History([score for score, _ in past], [answer for _, answer in past])
    item, probability = ORDERINGS[name].choose(history, remaining, step_rng(0, 1))
    assert 0 <= item < len(remaining)
    assert 0 < probability <= 1


@every_ordering
@pytest.mark.filterwarnings("error")
def test_the_longest_list_and_the_longest_history_work(name):
    scores = np.linspace(-5, 5, 500).tolist()
    for done in (0, 498):
        history = History(scores[:done], [0] * done)
        assert ORDERINGS[name].choose(history, scores[done:], step_rng(0, 1)).probability > 0


@pytest.mark.parametrize("name", [name for name in NAMES if name != "fixed"])
def test_equal_scores_are_equally_likely(name):
    choices = [
        ORDERINGS[name].choose(History([1], [1]), [0.5] * 4, step_rng(n, 1)) for n in range(60)
    ]
    assert {choice.item for choice in choices} == {0, 1, 2, 3}
    assert [choice.probability for choice in choices] == pytest.approx([0.25] * 60, abs=1e-4)


@every_ordering
def test_a_live_choice_has_the_probability_that_simulation_gives_it(name):
    ordering, rng = ORDERINGS[name], np.random.default_rng(3)
    scores, answers = rng.normal(0, 2, (20, 25)), rng.integers(2, size=(20, 10)).astype(float)
    state = ordering.start(20)
    for step in range(10):
        state = ordering.observe(state, scores[:, [step]], answers[:, [step]])
    batch = ordering.probabilities(state, scores[:, 10:])
    for row in range(20):
        history = History(scores[row, :10].tolist(), answers[row].tolist())
        item, probability = ordering.choose(history, scores[row, 10:].tolist(), rng)
        assert probability == pytest.approx(batch[row, item], abs=1e-3)


def test_the_heuristic_shows_the_highest_score_after_a_no_and_the_lowest_after_a_yes():
    def choose(answers):
        history = History([0] * len(answers), answers)
        return ORDERINGS["heuristic"].choose(history, [0.1, 2, -3, 1], step_rng(0, 1))

    assert choose([1, 0]) == (1, 1)
    assert choose([0, 1]) == (2, 1)
    assert choose([]).probability == 0.25


def test_fixed_keeps_the_file_order():
    assert ORDERINGS["fixed"].choose(History([1], [0]), [-1, 3, 0], step_rng(0, 1)) == (0, 1)


@pytest.mark.parametrize("name", LEARNED)
def test_learned_orderings_respond_to_the_answers_given(name):
    remaining = np.linspace(-4, 4, 20).tolist()

    def mean_score_after(answer):
        history = History([0.0] * 2, [answer] * 2)
        choices = (ORDERINGS[name].choose(history, remaining, step_rng(n, 3)) for n in range(20))
        return np.mean([remaining[choice.item] for choice in choices])

    assert mean_score_after(0) > mean_score_after(1) + 2


def test_serving_loads_no_heavy_library_and_not_the_reference_raters():
    script = "import sys, unanchor.ordering.registry; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "pandas", "sklearn", "scipy", "unanchor.training"} & set(loaded)


@every_ordering
def test_an_ordering_needs_what_it_declares(name):
    def chances(decision, scores):
        ordering, answered = ORDERINGS[name], np.full((1, 4), float(decision))
        state = ordering.observe(ordering.start(1), np.zeros((1, 4)), answered)
        return ordering.probabilities(state, np.array([scores], float)).tolist()

    declared, scores = registry.ordering_type(name), np.linspace(-4, 4, 9)
    assert declared.adaptive == (chances(0, scores) != chances(1, scores))
    assert declared.needs_scores == (chances(0, scores) != chances(0, np.zeros(9)))
