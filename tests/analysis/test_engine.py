"""The likelihood and its fit, against slow and plain calculations of the same things."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal

from unanchor.analysis.models import fitting
from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.effects import History
from unanchor.analysis.models.likelihood import chance
from unanchor.analysis.models.propagation import Sweep, settle
from unanchor.experiments.analysis_logs import planted_log


def sweep_of(answer, raters=6):
    """Two conditions and two sittings a rater, at parameters that were not fitted."""
    log = planted_log(
        0, answer=answer, drift="ar", orders=("a", "b"), raters=raters, length=8, pool=12
    )
    log = log.assign(sequence=log["position"] > 5)
    fit = DecisionModel(Decisions.of(log)).strengths.fit
    values = np.random.default_rng(0).uniform(0.3, 0.9, len(fit.values))
    values[: fit.problem.parameters.coefficients.stop] /= 4
    return settle(fit.problem, values, fit.stand_ins)


def mean_and_covariance(sweep):
    problem, layout = sweep.problem, sweep.problem.layout
    spreads = problem.parameters.spreads(sweep.values)
    traits = np.column_stack(layout.traits) @ spreads.trait_root
    sequence = np.cumsum(layout.first)
    step = np.arange(len(sequence)) - np.flatnonzero(layout.first)[sequence - 1]
    kept = spreads.persistence
    drift = kept ** abs(step[:, None] - step) + (spreads.opening - 1) * kept ** (
        step[:, None] + step
    )
    covariance = (
        traits @ traits.T * (layout.holder[:, None] == layout.holder)
        + drift * spreads.drift_variances[layout.drift_group] * (sequence[:, None] == sequence)
        + np.diag(problem.extra_variance + problem.parameters.noise(sweep.values))
    )
    return sweep.stand_ins.values - sweep.errors, covariance


def test_the_chance_of_a_yes_is_the_logistic_function_averaged_over_the_error():
    log_odds, (nodes, weights) = np.linspace(-8, 8, 33), np.polynomial.hermite_e.hermegauss(80)
    for variance in (0, 1, 6):
        exact = expit(log_odds[:, None] + nodes * variance**0.5) @ weights / weights.sum()
        assert chance(log_odds, variance + 0 * log_odds) == pytest.approx(exact, abs=1e-4)


def test_the_likelihood_of_ratings_is_that_of_one_large_normal_distribution():
    sweep = sweep_of("rating")
    exact = multivariate_normal(*mean_and_covariance(sweep)).logpdf(sweep.problem.answers)
    assert sweep.log_likelihood - 24 * np.log(2 * np.pi) == pytest.approx(exact)


def test_the_likelihood_of_decisions_is_that_found_by_simulation():
    sweep = sweep_of("decision")
    draws = np.random.default_rng(0).multivariate_normal(*mean_and_covariance(sweep), 40_000)
    logs = np.log(expit(draws * (2 * sweep.problem.answers - 1))).reshape(len(draws), 6, 8)
    exact = np.sum(logsumexp(logs.sum(axis=2), axis=0) - np.log(len(draws)))
    assert sweep.log_likelihood == pytest.approx(exact, abs=0.1)


@pytest.mark.parametrize("answer", ["decision", "rating"])
def test_the_gradient_is_the_likelihoods(answer):
    def at(values):
        moved = Sweep(sweep.problem, values, sweep.stand_ins)
        for _ in range(8):
            moved = moved.renewed()
        return moved

    sweep = sweep_of(answer, raters=40)
    steps = 1e-5 * np.eye(len(sweep.values))
    slopes = [
        (at(sweep.values + h).log_likelihood - at(sweep.values - h).log_likelihood) / 2e-5
        for h in steps
    ]
    assert at(sweep.values).gradient() == pytest.approx(slopes, abs=1e-3)


def test_taking_the_curvature_from_a_sample_hardly_changes_the_interval(monkeypatch):
    log = planted_log(0, drift="ar", answer="rating", orders=("a", "b"), raters=800)
    model = DecisionModel(Decisions.of(log))
    whole = History(model).effects("previous_decision").overall
    monkeypatch.setattr(fitting, "FOR_INTERVALS", fitting.Effort(3, 6000))
    sampled = History(replace(model)).effects("previous_decision").overall
    assert (sampled.low, sampled.high) == pytest.approx((whole.low, whole.high), abs=0.003)
