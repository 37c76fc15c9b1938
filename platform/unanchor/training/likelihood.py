"""The chance of a run of decisions, when the rater's traits are unknown and their standard drifts.

    log-odds of a yes = leniency + sharpness * appeal + strength * anchoring state + drift + offset

The drift is an AR(1) process, as in `analyze`. Without it, a wandering standard would pass for
repeating. A filter carries a normal belief about the three traits and the drift along each run,
and after each decision replaces the exact posterior by the normal with its mean and covariance.
"""

from typing import NamedTuple

import numpy as np

from unanchor.ordering.rater import LAPSE
from unanchor.training.pytorch import Tensor, torch

_nodes, _weights = np.polynomial.hermite_e.hermegauss(20)
NODES = torch.tensor(_nodes, dtype=torch.float32)
MOMENTS = torch.tensor(np.vander(_nodes, 3, True).T * _weights / _weights.sum()).float().T
"""Turns a function's values at the nodes into its moments 0, 1 and 2 under a standard normal."""


class Unknowns(NamedTuple):
    """A normal distribution at the start of a run, and how it moves from one step to the next."""

    mean: Tensor
    covariance: Tensor
    kept: Tensor
    """The share of each deviation from the mean that outlasts a step: 1 for a stable trait."""
    steps: Tensor
    """The standard deviation of what each step adds: 0 for a stable trait."""


def run_log_likelihoods(
    signs: Tensor, terms: Tensor, offsets: Tensor, unknowns: Unknowns
) -> Tensor:
    """One for each row of `signs`, in which 0 marks padding. `terms` multiply the unknowns."""
    kept = unknowns.kept
    both_kept, renewed = torch.outer(kept, kept), torch.diag(unknowns.steps**2)
    expected = offsets + terms @ unknowns.mean
    shift = torch.zeros(len(signs), len(kept))
    doubt = unknowns.covariance.expand(len(signs), -1, -1)
    chances = []
    for sign, term, usual in zip(signs.T, terms.unbind(1), expected.T, strict=True):
        along = (doubt * term[:, None]).sum(2)
        spread = (along * term).sum(1, keepdim=True).sqrt()
        log_odds = (usual + (shift * term).sum(1))[:, None] + spread * NODES
        moments = (torch.sigmoid(sign[:, None] * log_odds) + LAPSE / 2) @ MOMENTS
        chance, first, second = moments[:, :, None].unbind(1)
        move, gain = first / chance, along / spread
        learnt = 1 - second / chance + move * move
        shift = (shift + gain * move) * kept
        doubt = (doubt - (gain * learnt)[:, None] * gain[..., None]) * both_kept + renewed
        chances.append(chance)
    return (torch.cat(chances, 1).log() * signs.abs()).sum(1)
