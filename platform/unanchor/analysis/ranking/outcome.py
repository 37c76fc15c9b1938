"""How sure each item's place is, and where another review is most likely to change it."""

import numpy as np
from scipy.special import ndtr
from scipy.stats import norm

from unanchor.analysis.ranking.model import PanelFit
from unanchor.arrays import Floats, Mask

CELLS_FOR_DRAWS, FEWEST_DRAWS, MOST_DRAWS = 20_000_000, 100, 4000
USUAL_SHARE = 0.1
"""Of the answers given: the most further reviews that are suggested unasked."""
LEAST_CHANCE = 0.001
NOTABLE_MOVE = 0.1
"""As a share of the ranking."""


def chance_of_top(fit: PanelFit, top: int) -> Floats:
    level, rng = fit.level[:, 0], np.random.default_rng(0)
    shared = np.vstack([fit.shared_errors.T, -fit.shared_errors.T])
    draws = int(np.clip(CELLS_FOR_DRAWS / len(level), FEWEST_DRAWS, MOST_DRAWS))
    wins, deviation = np.zeros(len(level)), np.sqrt(fit.own_variance)
    for draw in range(draws):
        drawn = level + shared[draw % len(shared)] + deviation * rng.standard_normal(len(level))
        wins[np.argpartition(-drawn, top - 1)[:top]] += 1
    return wins / draws


def chance_of_change(fit: PanelFit, top: int | None, is_yes_or_no: bool) -> Floats:
    """That one more review takes an item in or out of the top, or changes its verdict or label.

    Ratings with no top have no verdict, so there a change is a notable move in the ranking.
    """
    level = fit.level[:, 0]
    move = fit.variance / np.sqrt(fit.variance + np.median(fit.noise))
    if top:
        gap = np.abs(level - np.sort(level)[::-1][top - 1 : top + 1].mean())
    elif is_yes_or_no:
        gap = np.abs(level - 0.5)
    elif fit.level.shape[1] > 1:
        gap = np.ptp(np.sort(fit.level, axis=1)[:, -2:], axis=1) / 2
    else:
        density = norm.pdf(level, level.mean(), level.std() + 1e-12) + 1e-300
        return np.asarray(2 * ndtr(-NOTABLE_MOVE / density / move))
    return np.asarray(ndtr(-gap / move))


def worth_another_review(chance: Floats, answers: int, more: int | None) -> Mask:
    if more is None:
        more = min(int(np.ceil(USUAL_SHARE * answers)), int(np.sum(chance >= LEAST_CHANCE)))
    return np.isin(np.arange(len(chance)), np.argsort(-chance, kind="stable")[:more])
