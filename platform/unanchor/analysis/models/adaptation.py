"""Probabilistic adaptation (Echterhoff, Yarmand and McAuley, CHI 2022, section 3.1)."""

from typing import NamedTuple

import numpy as np

from unanchor.analysis.models.decisions import Decisions, sum_by
from unanchor.arrays import Codes, Floats

AUTHORS_RATE = 0.55
FEWEST_POINTS = 3
# Above 1, f(0) would not be a probability. The squared error has two minima, hence a grid.
RATES = np.arange(1, 1001) / 1000


class Curve(NamedTuple):
    """For each run of noes that a yes ended, the mean of some value over those yeses."""

    streaks: Codes
    means: Floats
    counts: Codes


def curve_of_yeses(decisions: Decisions, values: Floats) -> Curve:
    """With the scorer's margin as the values, this is the paper's figure 2."""
    rows = (decisions.decision == 1) & (decisions.streak < decisions.step) & ~np.isnan(values)
    counts = np.bincount(decisions.streak[rows])
    seen = np.flatnonzero(counts)
    totals = sum_by(decisions.streak[rows], values[rows])
    return Curve(seen, totals[seen] / counts[seen], counts[seen])


def decay(streak: Codes | Floats, rate: float) -> Floats:
    """Equation 1."""
    return np.asarray(rate * np.exp(-rate * streak))


def fit_rate(curve: Curve) -> float | None:
    """λ by least squares, or None if the points are too few or nothing like an exponential."""
    if len(curve.streaks) < FEWEST_POINTS:
        return None
    best = np.argmin([np.sum((decay(curve.streaks, rate) - curve.means) ** 2) for rate in RATES])
    return float(RATES[best]) if best else None


def adapt(decisions: Decisions, margin: Floats, rate: float, veto: bool, seed: int) -> Floats:
    """Equation 2 turns an anchored no into the scorer's yes; the veto, a yes into its no."""
    draws = np.random.default_rng(seed).random(len(decisions))
    anchored, yes = draws < 1 - decay(decisions.streak, rate), decisions.decision == 1
    adapted = yes & ~(anchored & (margin <= 0)) if veto else yes | (anchored & (margin > 0))
    return np.asarray(adapted, dtype=float)
