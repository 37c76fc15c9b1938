from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit

from tests.training.drifting import drifting_log
from unanchor.errors import UnanchorError
from unanchor.experiments.orderings_cases import fresh_lists, simulated_pilot
from unanchor.ordering.memory import unroll
from unanchor.ordering.registry import SHIPPED, build_ordering, model_files
from unanchor.simulation.reference import REFERENCE
from unanchor.training.held_out import compare_held_out
from unanchor.training.likelihood import Unknowns, run_log_likelihoods
from unanchor.training.rater_fit import Form, fit, fit_best, one_thread
from unanchor.training.sequences import Pilot


@pytest.fixture(autouse=True)
def single_threaded():
    with one_thread():
        yield


def pilot_of(crowd):
    return simulated_pilot(crowd, fresh_lists(crowd), np.random.default_rng(11))


def test_the_lstm_is_the_standard_one():
    w = np.random.default_rng(0).normal(size=(4, 4))
    inputs = torch.tensor([[1, 0.3], [-1, -0.8], [-1, 0.1]], dtype=torch.float64)
    lstm = torch.nn.LSTM(2, 1, dtype=torch.float64).requires_grad_(False)
    # torch orders its gates input, forget, cell, output, and sigmoid(2x) = (1 + tanh(x)) / 2.
    gates = torch.tensor(w[[0, 1, 3, 2]] * [[2], [2], [1], [2]])
    lstm.bias_ih_l0[:], lstm.bias_hh_l0[:] = gates[:, 0], 0
    lstm.weight_ih_l0[:], lstm.weight_hh_l0[:] = gates[:, 1:3], gates[:, 3:]
    _, (state, _) = unroll("lstm", w.ravel(), (0, 0), *inputs.numpy().T, np.tanh)
    assert state == pytest.approx(lstm(inputs)[0][-1].item())


@pytest.mark.parametrize(("population", "sign"), [("contrast", -1), ("repeating", 1)])
def test_direction_and_decay_are_learnt_from_the_pilot(population, sign):
    pilot = pilot_of(replace(REFERENCE[population], decays=(0.5,)))
    model = fit(pilot, Form("fading")).crowd(pilot).model
    # The strength of 2 is shrunk by what the score does not tell about an item.
    assert sign * model.traits[:, 2].mean() == pytest.approx(1.6, abs=0.35)
    assert 0.5 + 0.5 * np.tanh(model.memory[0]) == pytest.approx(0.5, abs=0.1)


def test_a_memory_that_a_yes_resets_is_learnt():
    pilot = pilot_of(replace(REFERENCE["contrast"], counts_streak=True))
    fitted = fit_best(pilot, "fading")
    assert fitted.form.lopsided
    assert fitted.parameters["memory"][1] < 0


@pytest.mark.parametrize(("population", "found"), [("none", False), ("mixed", True)])
def test_leniency_is_no_order_effect_but_opposite_effects_are(population, found):
    pilot = pilot_of(replace(REFERENCE[population], leniency_spread=1.5))
    assert compare_held_out(pilot, Form("fading"), lambda _done: None).found_effect == found


@pytest.mark.parametrize(("kept", "strength"), [(0.9, 0), (1, 0), (0.9, 1.5)])
def test_the_strength_is_net_of_a_drift_or_a_random_walk(kept, strength):
    pilot = Pilot.from_frame(drifting_log(1, kept=kept, strength=strength))
    model = fit(pilot, Form("fading")).crowd(pilot).model
    assert model.traits[:, 2].mean() == pytest.approx(strength, abs=0.35)


def test_the_filter_is_close_to_the_exact_likelihood():
    rng = np.random.default_rng(0)
    signs, terms = rng.choice([-1.0, 1.0], (5, 8)), rng.normal(size=(5, 8, 2))
    signs[0, 6:] = 0
    mean, spreads, kept, steps = np.array([[0.5, 0], [1, 1.2], [1, 0.8], [0, 0.5]])
    paths = [rng.normal(0, spreads, (50_000, 2))]
    for _ in range(7):
        paths.append(kept * paths[-1] + rng.normal(0, steps, (50_000, 2)))
    log_odds = np.einsum("rtk,tdk->drt", terms, mean + np.array(paths))
    exact = np.log((expit(signs * log_odds) ** abs(signs)).prod(axis=2).mean(axis=0))

    def tensors(*arrays):
        return [torch.tensor(array, dtype=torch.float32) for array in arrays]

    unknowns = Unknowns(*tensors(mean, np.diag(spreads**2), kept, steps))
    filtered = run_log_likelihoods(*tensors(signs, terms, 0 * signs), unknowns)
    assert filtered.numpy() == pytest.approx(exact, abs=0.03)


def test_the_planner_learns_which_way_a_person_leans():
    planner = build_ordering("planner", model_files(["planner"], SHIPPED).files)
    answers = np.array([[1, 0] * 10, [1] * 10 + [0] * 10], float)
    belief = planner.observe(planner.start(2), np.zeros((2, 20)), answers)
    alternating, repeating = planner.forecaster.view(belief, np.zeros((2, 1))).person[2]
    assert alternating < -0.7 and repeating > 0.7


def log_of(raters, length):
    rater, position = np.indices((raters, length)).reshape(2, -1)
    return pd.DataFrame({"participant": rater, "decision": (rater + position) % 2, "score": 0.0})


def test_long_sequences_are_cut_into_runs_and_large_pilots_are_sampled():
    pilot = Pilot.from_frame(log_of(12, 120))
    assert (pilot.signs.shape, pilot.decisions, len(set(pilot.raters))) == ((36, 50), 1440, 12)
    assert Pilot.from_frame(log_of(5000, 20)).decisions == 40_000


@pytest.mark.parametrize(
    ("log", "complaint"),
    [
        (log_of(3, 100), "by 3 raters"),
        (log_of(300, 1), "no sequence has a second decision"),
        (log_of(30, 30).assign(decision=1), "every decision is the same"),
    ],
)
def test_a_pilot_with_nothing_to_learn_from_is_refused(log, complaint):
    with pytest.raises(UnanchorError, match=complaint):
        Pilot.from_frame(log)
