"""The chance of a yes whose log-odds are known only up to a normal error."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from unanchor.arrays import Floats

# The logistic function as a mixture of normal distribution functions, right to 0.00005 (Monahan
# and Stefanski, 1992). Unlike the logistic function, these have a closed-form mean over a normal.
_SHARES = (0.252201578098282, 0.585225059235736, 0.162573362665982)
_SCALES = (0.907930837449693, 0.577787276140136, 0.364037729479770)
_FURTHEST = 30.0
_LEAST_WEIGHT = 1e-4


class Surprise(NamedTuple):
    """The log of each answer's chance, with its slope and its curvature (negated) in the mean."""

    log_chance: Floats
    residual: Floats
    weight: Floats


def chance(log_odds: Floats, variance: Floats) -> Floats:
    """The mean of the logistic function over normally distributed log-odds."""
    total = np.zeros_like(log_odds)
    for share, scale in zip(_SHARES, _SCALES, strict=True):
        total += share * ndtr(log_odds / np.sqrt(scale**-2 + variance))
    return total


def surprise_of_decisions(decision: Floats, log_odds: Floats, variance: Floats) -> Surprise:
    sign = 2 * decision - 1
    likelihood, slope, curvature = np.zeros((3, len(sign)))
    for share, scale in zip(_SHARES, _SCALES, strict=True):
        rate = sign / np.sqrt(scale**-2 + variance)
        at = (log_odds * rate).clip(-_FURTHEST, _FURTHEST)
        density = share / np.sqrt(2 * np.pi) * np.exp(-0.5 * at * at) * rate
        likelihood += share * ndtr(at)
        slope += density
        curvature += density * rate * at
    residual = slope / likelihood
    weight = np.maximum(residual * residual + curvature / likelihood, _LEAST_WEIGHT)
    return Surprise(np.log(likelihood), residual, weight)
