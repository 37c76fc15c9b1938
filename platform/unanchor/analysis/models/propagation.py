"""The likelihood of the answers at given parameters, and its gradient.

A rating is normal about its mean, so its likelihood is exact. For yes or no, expectation
propagation stands a normal observation in for each answer, and renews these stand-ins until they
agree with each other. Laplace's method would understate the drift.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unanchor.analysis.models.design import Design
from unanchor.analysis.models.likelihood import Surprise, surprise_of_decisions
from unanchor.analysis.models.parameters import Parameters
from unanchor.analysis.models.standards import Layout, Standards
from unanchor.arrays import Floats, Mask

MOST_SWEEPS = 30
# The mean square by which a sweep may still move the predictions.
SETTLED = 1e-5


class Prediction(NamedTuple):
    """Of each row's log-odds or mean rating, from every answer but its own."""

    mean: Floats
    variance: Floats


class StandIns(NamedTuple):
    values: Floats
    noise: Floats


@dataclass(frozen=True)
class Problem:
    answers: Floats
    design: Design
    layout: Layout
    parameters: Parameters
    offset: Floats
    extra_variance: Floats
    """With `offset`: a part of each row that is known only roughly, such as its item's effect."""

    @property
    def binary(self) -> bool:
        return not self.parameters.has_noise

    def stand_ins(self, prediction: Prediction, surprise: Surprise | None = None) -> StandIns:
        if not self.binary:
            return StandIns(self.answers, np.zeros(len(self.answers)))
        _, residual, weight = surprise or surprise_of_decisions(self.answers, *prediction)
        noise = np.maximum(1 / weight - prediction.variance, 1.0)
        return StandIns(prediction.mean + residual / weight, noise)

    def of_holders(self, kept: Mask) -> "Problem":
        rows = kept[self.layout.holder]
        return replace(
            self,
            answers=self.answers[rows],
            design=self.design.where(rows),
            layout=self.layout.of_holders(kept),
            offset=self.offset[rows],
            extra_variance=self.extra_variance[rows],
        )


class Sweep:
    """Everything that follows from one set of parameters and stand-ins."""

    def __init__(self, problem: Problem, values: Floats, stand_ins: StandIns) -> None:
        self.problem, self.values, self.stand_ins = problem, values, stand_ins
        parameters = problem.parameters
        noise = stand_ins.noise + parameters.noise(values)
        precision = 1 / (noise + problem.extra_variance)
        self.standards = Standards(problem.layout, parameters.spreads(values), precision)
        fixed = problem.offset + problem.design.times(values[parameters.coefficients])
        self.errors = stand_ins.values - fixed
        self.residuals = self.standards.solve(self.errors)
        total = 1 / self.standards.diagonal
        mean = stand_ins.values - self.residuals * total
        self.prediction = Prediction(mean, np.maximum(total - noise, 0))

    @cached_property
    def _surprise(self) -> Surprise | None:
        answers, binary = self.problem.answers, self.problem.binary
        return surprise_of_decisions(answers, *self.prediction) if binary else None

    def next_stand_ins(self) -> StandIns:
        return self.problem.stand_ins(self.prediction, self._surprise)

    def renewed(self) -> "Sweep":
        return Sweep(self.problem, self.values, self.next_stand_ins())

    @cached_property
    def log_likelihood(self) -> float:
        standards = self.standards
        twice = -(self.errors @ self.residuals + standards.log_determinant)
        if self._surprise:
            # Replace each normal stand-in's density with the chance of the real answer.
            normal = np.log(standards.diagonal) - self.residuals**2 / standards.diagonal
            twice += np.sum(2 * self._surprise.log_chance - normal)
        return float(twice) / 2

    def standard(self) -> Floats:
        """Each row's leniency plus drift, by their posterior means."""
        random_part = self.errors - self.residuals / self.standards.precision
        return np.asarray(random_part - sum(self.standards.trait_parts(self.residuals)[1:]))

    def spread_scores(self) -> Floats:
        """Each holder's share of the gradient in the spreads."""
        scores = self.standards.scores(self.errors, self.residuals)
        if not self.problem.binary:
            by_noise = (self.residuals**2 - self.standards.diagonal) / 2
            scores = np.column_stack([scores, self.problem.layout.holders.sums(by_noise)])
        return scores * self.problem.parameters.rates(self.values)

    def gradient(self, weights: Floats | None = None) -> Floats:
        """`weights` says how many holders each one stands for."""
        layout = self.problem.layout
        weights = np.ones(len(layout.cluster)) if weights is None else weights
        by_coefficient = self.problem.design.products(
            self.residuals * layout.holders.by_row(weights)
        )
        return np.concatenate([by_coefficient, weights @ self.spread_scores()])

    def coefficient_information(self) -> Floats:
        design = self.problem.design
        return np.array([design.products(self.standards.solve(x)) for x in design.columns()])


def settle(problem: Problem, values: Floats, stand_ins: StandIns) -> Sweep:
    """Sweep until the stand-ins agree with each other."""
    sweep = Sweep(problem, values, stand_ins)
    for _ in range(MOST_SWEEPS * problem.binary):
        before, stand_ins = sweep.prediction.mean, sweep.next_stand_ins()
        del sweep  # A sweep holds some twenty numbers for each row.
        sweep = Sweep(problem, values, stand_ins)
        if np.mean((sweep.prediction.mean - before) ** 2) < SETTLED:
            break
    return sweep
