"""Fit a reader's weights to decisions that were made on evidence in random order.

The model is `P(yes) = sigmoid(bias + leniency + total)`, where `total` is the reader's and each
participant's leniency is drawn from a normal distribution. Without that term, readers who differ
in leniency would make every weight look smaller.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import approx_fprime, minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logsumexp

from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.evidence.reader import Reader

MIN_DECISIONS_PER_WEIGHT = 10
Z_95 = 1.96
NODES = 31

# Normal priors as (mean, standard deviation). They are wide, and keep a small pilot's fit finite.
WEIGHT_PRIOR = (0.5, 1.0)
LOG_CONFIRMATION_PRIOR = (0.0, 1.0)
BIAS_PRIOR = (0.0, 3.0)
LOG_SPREAD_PRIOR = (-0.7, 1.0)


class Interval(NamedTuple):
    """A value with its 95% interval."""

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.2f} (95%: {self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True)
class ReaderFit:
    weights: tuple[Interval, ...]
    confirmation: Interval
    first_minus_last: Interval
    """Above zero where the first observation outweighs the last."""
    decisions: int
    participants: int

    @property
    def reader(self) -> Reader:
        weights = tuple(weight.estimate for weight in self.weights)
        return Reader(weights, self.confirmation.estimate)

    def describe(self) -> list[str]:
        if self.first_minus_last.low > 0:
            order = "The first review counts more than the last."
        elif self.first_minus_last.high < 0:
            order = "The last review counts more than the first."
        else:
            order = "This pilot shows no clear difference between the first review and the last."
        return [
            f"Fitted to {self.decisions:,} decisions of {self.participants:,} participants.",
            *(f"  Weight of review {k}: {weight}" for k, weight in enumerate(self.weights, 1)),
            f"  A positive review against a negative one: {self.confirmation}",
            order,
        ]


class _Posterior:
    """Parameters: the weights, then log confirmation, bias and log spread of leniency."""

    def __init__(self, llrs: Floats, decisions: Floats, participants: ArrayLike) -> None:
        self.positive, self.negative = np.maximum(llrs, 0), np.minimum(llrs, 0)
        self.signs = 2 * decisions[:, None] - 1
        _, self.owner = np.unique(np.asarray(participants), return_inverse=True)
        self.by_owner = csr_array((np.ones(len(llrs)), (self.owner, np.arange(len(llrs)))))
        self.nodes, masses = np.polynomial.hermite_e.hermegauss(NODES)
        self.log_masses = np.log(masses / masses.sum())
        priors = [WEIGHT_PRIOR] * llrs.shape[1]
        priors += [LOG_CONFIRMATION_PRIOR, BIAS_PRIOR, LOG_SPREAD_PRIOR]
        self.prior_mean, self.prior_sd = np.array(priors).T

    def loss_and_gradient(self, parameters: Floats) -> tuple[float, Floats]:
        weights, (log_confirmation, bias, log_spread) = parameters[:-3], parameters[-3:]
        positive = np.exp(log_confirmation) * self.positive
        perceived, leniency = positive + self.negative, np.exp(log_spread) * self.nodes
        margins = self.signs * ((perceived @ weights + bias)[:, None] + leniency)
        joint = self.by_owner @ log_expit(margins) + self.log_masses
        marginal = logsumexp(joint, axis=1, keepdims=True)
        slopes = np.exp(joint - marginal)[self.owner] * self.signs * expit(-margins)
        slope = slopes.sum(axis=1)
        others = [slope @ positive @ weights, slope.sum(), (slopes @ leniency).sum()]
        distance = (parameters - self.prior_mean) / self.prior_sd
        loss = distance @ distance / 2 - marginal.sum()
        return float(loss), distance / self.prior_sd - np.append(slope @ perceived, others)


def fit_reader(llrs: ArrayLike, decisions: ArrayLike, participants: ArrayLike) -> ReaderFit:
    """`llrs` has a row for each decision (0 or 1), with the ratios in the order they were read."""
    read, answers = np.asarray(llrs, dtype=float), np.asarray(decisions, dtype=float)
    count, positions = read.shape
    if count < (needed := MIN_DECISIONS_PER_WEIGHT * (positions + 1)):
        raise UnanchorError(
            f"Fitting {positions} weights takes at least {needed} decisions made under random "
            f"order, and there are {count}."
        )
    posterior = _Posterior(read, answers, participants)
    best = minimize(
        posterior.loss_and_gradient,
        posterior.prior_mean,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-20, 20)] * len(posterior.prior_mean),
    ).x
    curvature = approx_fprime(best, lambda point: posterior.loss_and_gradient(point)[1], 1e-6)
    covariance = np.linalg.inv((curvature + curvature.T) / 2)

    def estimate(contrast: Floats) -> Interval:
        value, margin = contrast @ best, Z_95 * np.sqrt(contrast @ covariance @ contrast)
        return Interval(float(value), float(value - margin), float(value + margin))

    unit = np.eye(len(best))
    if answers.std() == 0 or read.std() == 0 or not estimate(unit[:positions].sum(axis=0)).low > 0:
        raise UnanchorError(
            "These decisions do not clearly follow the reviews' scores, so no weights can be "
            "fitted. Check the scorer's accuracy, or run a larger pilot."
        )
    return ReaderFit(
        weights=tuple(estimate(row) for row in unit[:positions]),
        confirmation=Interval(*np.exp(estimate(unit[positions])).tolist()),
        first_minus_last=estimate(unit[0] - unit[positions - 1]),
        decisions=count,
        participants=int(posterior.owner.max()) + 1,
    )
