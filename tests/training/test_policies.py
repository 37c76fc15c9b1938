import numpy as np
import pytest

from unanchor.experiments import orderings
from unanchor.experiments.orderings_cases import expected_accuracy, fresh_lists, simulated_pilot
from unanchor.ordering.registry import LEARNED, SHIPPED, build_ordering, model_files
from unanchor.simulation.reference import REFERENCE
from unanchor.simulation.sessions import run_sessions
from unanchor.training.orderings import train_ordering
from unanchor.training.rater_fit import Form, fit, one_thread

CROWD = REFERENCE["repeating"]
ITEMS, LISTS = fresh_lists(CROWD)(1500, 30, np.random.default_rng(21))


def judge(ordering, crowd=CROWD, raters=500):
    rng = np.random.default_rng(22)
    return run_sessions(ordering, crowd.recruit(raters, rng), ITEMS, LISTS[:raters], rng)


def shipped(name):
    return build_ordering(name, model_files([name], SHIPPED).files)


@pytest.fixture(scope="module")
def train():
    pilot = simulated_pilot(CROWD, fresh_lists(CROWD), np.random.default_rng(23))
    with one_thread():
        raters = {kind: fit(pilot, Form(kind)).crowd(pilot).model for kind in ("lstm", "fading")}

    def train(name, **options):
        return train_ordering(name, raters[LEARNED[name].memory], list(pilot.scores), **options)[0]

    return train


@pytest.mark.parametrize(
    ("population", "error", "accuracy"),
    [("contrast", 0.078, 0.788), ("repeating", 0.104, 0.803), ("none", 0, 0.812)],
)
def test_the_reference_raters_are_as_specified(population, error, accuracy):
    sessions = judge(shipped("random"), REFERENCE[population], 1500)
    assert sessions.error.mean() == pytest.approx(error, abs=0.003)
    assert expected_accuracy(sessions, ITEMS).mean() == pytest.approx(accuracy, abs=0.008)


def test_a_studys_items_look_to_the_reference_raters_like_their_own():
    seen = CROWD.perceive(ITEMS.score, ITEMS.truth, np.random.default_rng(0))
    assert np.array_equal(seen.quality > 0, ITEMS.truth == 1)
    assert np.corrcoef(seen[:4]) == pytest.approx(np.corrcoef(ITEMS[:4]), abs=0.03)


@pytest.mark.parametrize("name", LEARNED)
@pytest.mark.parametrize("population", ["contrast", "repeating"])
def test_shipped_weights_cut_the_error_in_both_directions(name, population):
    ours, random = (judge(shipped(each), REFERENCE[population]) for each in (name, "random"))
    assert ours.error.mean() < 0.88 * random.error.mean()


@pytest.mark.parametrize("name", LEARNED)
def test_even_brief_training_beats_no_training_and_a_random_order(train, name):
    trained = judge(train(name, effort=0.2 if name == "ac" else 0.07))
    for other in (train(name, effort=0.001), shipped("random")):
        assert trained.error.mean() < 0.95 * judge(other).error.mean()


@pytest.mark.parametrize("name", LEARNED)
def test_a_seed_gives_the_same_weights_and_saving_loses_nothing(train, name):
    first, again, other = (train(name, effort=0.005, seed=seed) for seed in (1, 1, 2))
    assert first.to_bytes() == again.to_bytes() != other.to_bytes()
    loaded = LEARNED[name].from_bytes(first.to_bytes())
    assert loaded.version == first.version
    assert np.array_equal(judge(loaded, raters=20).item, judge(first, raters=20).item)


def test_each_objective_gets_what_it_asks_for(train):
    error, neutral, accuracy = (
        judge(train("planner", effort=0.06, objective=objective))
        for objective in ("error", "neutral", "accuracy")
    )
    assert error.error.mean() < min(neutral.error.mean(), accuracy.error.mean())
    assert abs(neutral.state).mean() < 0.95 * abs(judge(shipped("random")).state).mean()
    assert (
        expected_accuracy(accuracy, ITEMS).mean() > expected_accuracy(error, ITEMS).mean() + 0.005
    )


def test_the_experiment_writes_its_table_and_plots(tmp_path):
    options = ["--reference-only", "--seeds=1", "--raters=60", "--effort=0.005"]
    orderings.main([*options, "--out", str(tmp_path)], standalone_mode=False)
    assert (tmp_path / "tables.md").read_text().count("| repeating |") == 5
    assert len(list(tmp_path.glob("*.png"))) == 3
