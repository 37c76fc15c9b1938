"""Logistic regression with crossed random effects, in time proportional to the rows.

Each group's effects get a Gaussian approximation to their posterior (the Gaussian variational
approximation; with the curvature taken at the mode it would be Laplace's). A round of fitting
takes one Newton step on all the means by conjugate gradients, then one Fisher-scoring step on
the variances. No matrix larger than one group's is ever factorised.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from unanchor.arrays import Floats

Codes = NDArray[np.intp]

# A standard deviation of 10 log-odds: it only keeps perfectly separated data finite.
FIXED_PRECISION = 0.01
VARIANCE_RANGE = (1e-4, 25.0)
TOLERANCE = 1e-3
# Huge variances creep towards their limit long after the coefficients have stopped moving.
MOST_ROUNDS = 60
ROUGH_TOLERANCE = 0.02
MOST_FEEDBACK = 0.8

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class RandomEffect(NamedTuple):
    """For each row, its group's number and the values that the group's effects multiply."""

    codes: Codes
    columns: Floats


def chance_and_slope(log_odds: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """The mean of the logistic function and of its slope, over normally distributed log-odds."""
    chance, slope = np.zeros_like(log_odds), np.zeros_like(log_odds)
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        at_node = expit(log_odds + node * spread)
        chance += weight * at_node
        slope += weight * at_node * (1 - at_node)
    return chance, slope


class _Groups:
    """The state of one random effect, whose means sit at `place` among all the means."""

    def __init__(self, effect: RandomEffect, start: int) -> None:
        self.codes, self.columns = effect
        rows, self.width = effect.columns.shape
        self.count = int(effect.codes.max()) + 1
        self.place = slice(start, start + self.count * self.width)
        self.design = sparse.csr_array(
            (
                effect.columns.ravel(),
                (effect.codes[:, None] * self.width + np.arange(self.width)).ravel(),
                np.arange(rows + 1) * self.width,
            ),
            shape=(rows, self.count * self.width),
        )
        self.pairs = [(i, j) for i in range(self.width) for j in range(self.width)]
        self.covariance = np.eye(self.width)
        self.information = np.zeros((self.count, self.width, self.width))

    def of(self, vector: Floats) -> Floats:
        return vector[self.place].reshape(self.count, self.width)

    def weigh(self, weights: Floats) -> None:
        for i, j in self.pairs:
            products = weights * self.columns[:, i] * self.columns[:, j]
            self.information[:, i, j] = np.bincount(self.codes, products, self.count)
        self._update_posterior()

    def _update_posterior(self) -> None:
        self.precision = np.linalg.inv(self.covariance)
        self.posterior = np.linalg.inv(self.information + self.precision)

    def row_variance(self) -> Floats:
        total = np.zeros(len(self.codes))
        for i, j in self.pairs:
            total += self.posterior[:, i, j][self.codes] * self.columns[:, i] * self.columns[:, j]
        return total

    def variance_scores(self, means: Floats) -> tuple[Floats, Floats]:
        """Each group's score for the flattened covariance, and the inverse of their information."""
        pulled = self.of(means) @ self.precision
        expected = self.precision @ self.posterior @ self.information
        scores = pulled[:, :, None] * pulled[:, None, :] - expected
        flat = expected.reshape(self.count, -1)
        information = (flat.T @ flat).reshape((self.width,) * 4).transpose(0, 2, 1, 3)
        inverse = np.linalg.pinv(information.reshape(self.width**2, -1))
        return scores.reshape(self.count, -1), inverse.astype(float)

    def update_covariance(self, means: Floats, pace: float) -> float:
        scores, inverse = self.variance_scores(means)
        step = (inverse @ scores.sum(axis=0)).reshape(self.width, self.width)
        values, vectors = np.linalg.eigh(self.covariance + pace * step)
        moved = (vectors * values.clip(*VARIANCE_RANGE)) @ vectors.T
        change = np.abs(moved - self.covariance).max() / (1 + np.abs(moved).max())
        # Keep the evidence about each group, and shrink it by the new covariance.
        evidence = _times(self.information + self.precision, self.of(means))
        self.covariance = moved
        self._update_posterior()
        means[self.place] = _times(self.posterior, evidence).ravel()
        return float(change)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    product: Floats = np.einsum("gij,gj->gi", matrices, vectors)
    return product


@dataclass(frozen=True)
class MixedFit:
    """The standard errors are those of the last few fixed effects."""

    coefficients: Floats
    model_errors: list[float]
    clustered_errors: list[float]
    covariances: list[Floats]
    log_odds: Floats
    spread: Floats
    converged: bool


class _Model:
    def __init__(self, outcome: Floats, fixed: Floats, effects: Sequence[RandomEffect]) -> None:
        self.outcome, self.fixed = outcome, np.asfortranarray(fixed)
        self.width = size = fixed.shape[1]
        self.groups: list[_Groups] = []
        for effect in effects:
            self.groups.append(_Groups(effect, size))
            size = self.groups[-1].place.stop
        self.means = np.zeros(size)
        self.spread = np.zeros(len(outcome))

    def predict(self, vector: Floats) -> Floats:
        total = self.fixed @ vector[: self.width]
        for group in self.groups:
            total += group.design @ vector[group.place]
        return total

    def _gather(self, by_row: Floats) -> Floats:
        return np.concatenate([by_row @ self.fixed, *(g.design.T @ by_row for g in self.groups)])

    def _penalty(self, vector: Floats) -> Floats:
        random = [(group.of(vector) @ group.precision).ravel() for group in self.groups]
        return np.concatenate([FIXED_PRECISION * vector[: self.width], *random])

    def solve(self, target: Floats, tolerance: float) -> Floats:
        """Apply the inverse of the curvature in the means."""
        fixed_inverse = np.linalg.inv(
            (self.fixed.T * self.weights) @ self.fixed + FIXED_PRECISION * np.eye(self.width)
        )

        def curvature(vector: Floats) -> Floats:
            return self._gather(self.weights * self.predict(vector)) + self._penalty(vector)

        def precondition(vector: Floats) -> Floats:
            random = [_times(group.posterior, group.of(vector)).ravel() for group in self.groups]
            return np.concatenate([fixed_inverse @ vector[: self.width], *random])

        shape = (len(target), len(target))
        solution: Floats = cg(
            LinearOperator(shape, curvature, dtype=float),
            target,
            rtol=tolerance,
            maxiter=200,
            M=LinearOperator(shape, precondition, dtype=float),
        )[0]
        return solution

    def improve(self, pace: float) -> float:
        """One round of fitting; returns how far the estimates moved."""
        chance, self.weights = chance_and_slope(self.predict(self.means), self.spread)
        self.residuals = self.outcome - chance
        for group in self.groups:
            group.weigh(self.weights)
        step = self.solve(self._gather(self.residuals) - self._penalty(self.means), 0.02)
        size = float(np.sqrt(np.mean(self.predict(step) ** 2)))
        self.means += step * pace / max(1.0, size / 1.5)
        changes = [group.update_covariance(self.means, pace) for group in self.groups]
        self.spread = np.sqrt(sum((g.row_variance() for g in self.groups), 0 * self.spread))
        return max([size, *changes])

    def errors(self, column: int) -> tuple[float, float]:
        """The model's standard error, and one that treats the first effect's groups as the sample.

        Both allow for the variances being estimated: how much raters differ and how much they
        repeat themselves compete to explain the same runs of answers.
        """
        unit = np.zeros_like(self.means)
        unit[column] = 1
        influence = self.solve(unit, 1e-4)
        variance = float(influence[column])
        clustered = through_variances = 0.0
        # A fitted item effect absorbs part of each residual, which raters' sums would then miss.
        leverage = self.weights * sum(group.row_variance() for group in self.groups[1:])
        by_row = self.residuals * self.predict(influence) / np.sqrt(1 - leverage.clip(0, 0.9))
        for group in self.groups:
            scores, inverse = group.variance_scores(self.means)
            own = group.of(influence) @ group.precision
            sensitivity = own.T @ group.of(self.means) @ group.precision
            flat = ((sensitivity + sensitivity.T) / 2).ravel()
            through_variances += float(2 * flat @ inverse @ flat)
            shares = scores @ inverse @ flat - (own * group.of(self.means)).sum(axis=1)
            if group is self.groups[0]:
                shares += np.bincount(group.codes, by_row, group.count)
            else:
                clustered += float(np.sum(own * _times(group.posterior, own)))
            if group.count > 1:
                clustered += group.count * float(shares.var(ddof=1))
        # An error in the coefficient moves the variances, which move the coefficient again.
        feedback = 1 / (1 - min(through_variances / variance, MOST_FEEDBACK))
        return (variance * feedback) ** 0.5, clustered**0.5 * feedback


def fit_mixed(
    outcome: Floats, fixed: Floats, effects: Sequence[RandomEffect] = (), errors_of_last: int = 0
) -> MixedFit:
    """Fit 0/1 outcomes. With no random effects this is plain logistic regression."""
    model = _Model(outcome, fixed, effects)
    pace, change = 1.0, np.inf
    for done in range(MOST_ROUNDS):
        last_change, change = change, model.improve(pace)
        if change < TOLERANCE:
            break
        if done > 5 and change > 0.99 * last_change:
            pace = max(0.25, 0.8 * pace)  # Full steps are circling the answer.
    errors = [model.errors(column) for column in range(model.width - errors_of_last, model.width)]
    return MixedFit(
        coefficients=model.means[: model.width],
        model_errors=[own for own, _ in errors],
        clustered_errors=[clustered for _, clustered in errors],
        covariances=[group.covariance for group in model.groups],
        log_odds=model.predict(model.means),
        spread=model.spread,
        converged=change < ROUGH_TOLERANCE,
    )
