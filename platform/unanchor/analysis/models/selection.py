"""Tests of whether the items' order was random, or followed from the answers."""

import numpy as np
from scipy.special import chdtrc, chdtri

from unanchor.analysis.models.decisions import Decisions, codes_of, less_group_mean, sum_by
from unanchor.arrays import Codes, Floats, Mask

# Strict, because a false alarm here costs a finding, and a real adaptive order is blatant.
LEVEL = 0.001
# Correlations below these are too weak to matter, however many rows show them.
LEAST_CORRELATION, PATTERN = 0.04, 0.2


def items_follow_answers(decisions: Decisions) -> bool:
    """Whether an item tends to come after certain answers, as in an adaptive or a fixed order."""
    later = decisions.step > 0
    kind = codes_of(decisions.kind[later])
    before = less_group_mean(decisions.previous(decisions.answer)[later], decisions.rater[later])
    between = np.sum((before - less_group_mean(before, kind)) ** 2)
    kinds = int(kind.max())
    return bool(kinds and before.any() and chdtrc(kinds, between / before.var()) < LEVEL)


def _against_those_left(decisions: Decisions, strength: Floats) -> Floats:
    """Each item less the mean of those left, of which a random order picks any alike."""
    last = (np.cumsum(np.bincount(decisions.sequence)) - 1)[decisions.sequence]
    running = np.cumsum(strength)
    left = (running[last] - running + strength) / (last - np.arange(len(last)) + 1)
    return np.asarray(strength - left)


def patterned_groups(decisions: Decisions, group: Codes, strength: Floats) -> Mask:
    """For each group, whether an item's strength plainly follows from the one before."""
    picked, before = _against_those_left(decisions, strength), decisions.previous(strength)
    square = sum_by(group, picked * before) ** 2
    least = np.maximum(PATTERN**2, chdtri(1, LEVEL) / np.bincount(group))
    return np.asarray(square > least * sum_by(group, picked**2) * sum_by(group, before**2))


def reacting_groups(
    decisions: Decisions, group: Codes, strength: Floats, residuals: Floats
) -> list[bool]:
    """For each group, whether the unexpected part of recent answers steered the next item.

    An order that is fixed, or balanced on the scores, cannot follow what nobody could foresee.
    """
    sequence, picked = decisions.sequence, _against_those_left(decisions, strength)
    unexpected = decisions.fading_mean(less_group_mean(residuals, sequence), 0.5)
    earlier = np.column_stack([decisions.fading_mean(strength, decay) for decay in (0, 0.5, 0.8)])
    found = []
    for code in range(group.max() + 1):
        rows = (group == code) & (decisions.step > 0)
        both = np.column_stack([picked[rows], unexpected[rows]])
        both -= earlier[rows] @ np.linalg.lstsq(earlier[rows], both)[0]
        products = both.prod(axis=1)
        square = products.sum() ** 2
        large = square > LEAST_CORRELATION**2 * (both**2).sum(axis=0).prod() + 1e-12
        by_sequence = sum_by(sequence[rows], products - products.sum() / max(len(products), 1))
        variance = max(products @ products, by_sequence @ by_sequence)
        found.append(bool(large and chdtrc(1, square / variance) < LEVEL))
    return found
