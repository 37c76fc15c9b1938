"""Maximum likelihood for the one model of answers: fixed effects plus raters' standards.

Coefficients and spreads take Newton steps together, and one Hessian covers both, so that what is
unsure about the drift widens the coefficients' intervals.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unanchor.analysis.models.decisions import sum_by
from unanchor.analysis.models.parameters import Parameters
from unanchor.analysis.models.propagation import Prediction, Problem, StandIns, Sweep, settle
from unanchor.arrays import Floats, Mask

MOST_STEPS = 60
MOST_HALVINGS = 6
# The square of the Newton step, in standard errors, at which a fit is done, or good enough.
DONE, GOOD_ENOUGH = 0.01, 1.0
# How far a parameter may move before the Hessian is worked out again.
STALE = 0.6
NUDGE = 2e-5


class Effort(NamedTuple):
    """For the Hessian: the sweeps after each nudge, and the rows to sample."""

    sweeps: int
    rows: int


TO_STEER, FOR_INTERVALS = Effort(2, 20_000), Effort(3, 100_000)


@dataclass(frozen=True)
class Fit:
    """Vectors and matrices run over the coefficients and then the spreads."""

    parameters: Parameters
    values: Floats
    covariance: Floats
    clustered: Floats
    """The covariance that takes raters as the sample, and does not trust the model."""
    prediction: Prediction
    standard: Floats
    """Each row's leniency plus drift, in log-odds or standardised ratings."""
    log_likelihood: float
    converged: bool


class Fitter:
    def __init__(self, problem: Problem, like: Sweep | None = None) -> None:
        """`like` is where another model of the same answers ended, which saves steps."""
        self.parameters = parameters = problem.parameters
        self._move_to(settle(problem, *_starting_point(problem, like)))
        self._information = np.diag(parameters.prior_precision)
        self._measure_curvature()
        self._steps = 0

    def _move_to(self, sweep: Sweep) -> None:
        self.sweep, self._length = sweep, np.inf
        self._gradient = sweep.gradient() + self.parameters.prior_gradient(sweep.values)

    def _merit(self, sweep: Sweep) -> float:
        return sweep.log_likelihood + self.parameters.log_prior(sweep.values)

    def change(self, problem: Problem) -> None:
        """Go on with another offset or extra variance."""
        self._move_to(settle(problem, self.sweep.values, self.sweep.stand_ins))

    def _measure_curvature(self, effort: Effort = TO_STEER) -> None:
        """Minus the Hessian: in closed form for the coefficients, by differences for the spreads.

        The closed form holds the stand-ins still, and its small error would be magnified where
        spreads and coefficients trade off. So each spread is nudged along with the coefficients
        that follow it, which leaves little to trade.
        """
        fixed, size = self.parameters.coefficients, len(self.sweep.values)
        spreads, known = slice(fixed.stop, size), self._information
        basis = np.eye(size)
        basis[fixed, spreads] = -np.linalg.solve(known[fixed, fixed], known[fixed, spreads])
        turned = np.zeros((size, size))
        turned[fixed, fixed] = self.sweep.coefficient_information()
        turned[:, spreads] = -basis.T @ _gradient_changes(self.sweep, basis[:, spreads], effort)
        turned[spreads, fixed] = turned[fixed, spreads].T
        back = np.linalg.inv(basis)
        self._information = back.T @ (turned + turned.T) / 2 @ back
        self._information += np.diag(self.parameters.prior_precision)
        self._measured_at, self._steering = self.sweep.values, _positive(self._information)

    def step(self) -> float:
        """Take one step, and return its squared length in standard errors."""
        if self.parameters.distance(self._measured_at, self.sweep.values) > STALE:
            self._measure_curvature()
        start, gradient, parameters = self.sweep, self._gradient, self.parameters
        self._free = ~parameters.held(start.values, gradient)
        step = _inverse(self._steering, self._free) @ gradient
        # A parameter that is on a limit may also be pushed outwards by the others.
        while (blocked := parameters.held(start.values, step) & self._free).any():
            self._free &= ~blocked
            step = _inverse(self._steering, self._free) @ gradient
        length = float(step @ gradient)
        step *= parameters.room(start.values, step)
        for _ in range(MOST_HALVINGS):
            values = parameters.within_limits(start.values + step)
            sweep = settle(start.problem, values, start.stand_ins)
            if length < DONE or self._merit(sweep) > self._merit(start):
                break
            step /= 2
        self._move_to(sweep)
        self._steering = _bfgs(self._steering, values - start.values, gradient - self._gradient)
        self._length, self._steps = length, self._steps + 1
        return length

    def converge(self) -> bool:
        enough = max(DONE, 3e-7 * len(self.sweep.errors))
        while self._length >= enough and self._steps < MOST_STEPS:
            self.step()
        return self._length < GOOD_ENOUGH

    def finish(self) -> Fit:
        converged = self.converge()
        self._measure_curvature(FOR_INTERVALS)
        sweep, parameters = self.sweep, self.parameters
        covariance = _inverse(
            *parameters.for_intervals(self._information, self._gradient, self._free)
        )
        clustered = self._clustered(covariance)
        return Fit(
            parameters,
            sweep.values,
            covariance,
            clustered,
            sweep.prediction,
            sweep.standard(),
            sweep.log_likelihood,
            converged,
        )

    def _clustered(self, covariance: Floats) -> Floats:
        """A sandwich by rater: one for the spreads, and one for the coefficients given those.

        What the spreads' uncertainty adds to the coefficients' stays as the model has it. It runs
        through a few raters' fourth moments, of which a sandwich is a very noisy measure.
        """
        sweep, fixed = self.sweep, self.parameters.coefficients
        layout, columns = sweep.problem.layout, sweep.problem.design.columns()
        by_holder = [layout.holders.sums(column * sweep.residuals) for column in columns]
        scores = np.column_stack([*by_holder, sweep.spread_scores()])
        by_rater = np.column_stack([sum_by(layout.cluster, column) for column in scores.T])
        by_rater -= by_rater.mean(axis=0)
        scatter, given = by_rater.T @ by_rater, np.linalg.inv(self._information[fixed, fixed])
        clustered = covariance @ scatter @ covariance
        clustered[fixed, fixed] = (
            covariance[fixed, fixed] - given + given @ scatter[fixed, fixed] @ given
        )
        return clustered


def _starting_point(problem: Problem, like: Sweep | None) -> tuple[Floats, StandIns]:
    """The coefficients fitted alone, since the spreads' curvature means little until they are."""
    parameters, fixed, rows = (
        problem.parameters,
        problem.parameters.coefficients,
        len(problem.answers),
    )
    if like:
        values, stand_ins = parameters.start((like.problem.parameters, like.values)), like.stand_ins
    else:
        values = parameters.start()
        stand_ins = problem.stand_ins(Prediction(np.zeros(rows), np.ones(rows)))

    def step(sweep: Sweep) -> Floats:
        information = sweep.coefficient_information() + np.diag(parameters.prior_precision[fixed])
        pull = problem.design.products(sweep.residuals) + parameters.prior_gradient(values)[fixed]
        return np.linalg.solve(information, pull)

    for _ in range(4 if like is None and problem.binary else 1):
        values[fixed] += step(Sweep(problem, values, stand_ins))
        stand_ins = Sweep(problem, values, stand_ins).next_stand_ins()
    return values, stand_ins


def _gradient_changes(sweep: Sweep, directions: Floats, effort: Effort) -> Floats:
    """Along each column, with the stand-ins following. A large log is sampled."""
    problem, stand_ins = sweep.problem, sweep.stand_ins
    weights = problem.layout.sample(effort.rows)
    if not (kept := weights > 0).all():
        stand_ins = StandIns(*(part[kept[problem.layout.holder]] for part in stand_ins))
        problem = problem.of_holders(kept)

    def gradient(values: Floats) -> Floats:
        nudged = Sweep(problem, values, stand_ins)
        for _ in range((effort.sweeps - 1) * problem.binary):
            nudged = nudged.renewed()
        return nudged.gradient(weights[kept])

    nudged = np.array([gradient(sweep.values + NUDGE * direction) for direction in directions.T])
    return np.asarray((nudged - gradient(sweep.values)).T / NUDGE)


def _bfgs(information: Floats, step: Floats, fall: Floats) -> Floats:
    """Corrected by how far the gradient fell over a step."""
    expected = information @ step
    if min(fall @ step, expected @ step) < 1e-6:
        return information
    return (
        information
        + np.outer(fall, fall) / (fall @ step)
        - np.outer(expected, expected) / (expected @ step)
    )


def _positive(information: Floats) -> Floats:
    """With any curvature of the wrong sign turned round."""
    scale = np.sqrt(np.abs(np.diag(information)) + 1e-12)
    sizes, directions = np.linalg.eigh(information / np.outer(scale, scale))
    directions *= scale[:, None]
    return np.asarray((directions * np.maximum(np.abs(sizes), 1e-12)) @ directions.T)


def _inverse(information: Floats, free: Mask) -> Floats:
    """Of the free rows and columns; 0 elsewhere."""
    inverse, block = np.zeros_like(information), np.ix_(free, free)
    inverse[block] = np.linalg.inv(_positive(information[block]))
    return inverse
