"""The best way to fill a few positions, found exactly."""

from math import perm

import numpy as np

from unanchor.arrays import Floats
from unanchor.evidence.reader import Indexes


def exact_cost(count: int, positions: int) -> int:
    """How many partial orders `fill_exactly` lists."""
    return perm(count, positions - 1)


def fill_exactly(values: Floats, weights: Floats, target: float) -> Indexes:
    """Distinct indexes, one per weight, whose weighted sum is closest to the target.

    `values` is sorted. Lists every way to fill all but the last position, then bisects for that.
    """
    heads = _arrangements(len(values), len(weights) - 1)
    missing = target - values[heads] @ weights[:-1]
    last_terms = weights[-1] * values
    if weights[-1] < 0:
        missing, last_terms = -missing, -last_terms
    above = np.searchsorted(last_terms, missing)
    lasts = np.stack([_skip_used(above - 1, heads, -1), _skip_used(above, heads, 1)])
    # Either end of the values is one step from this infinite entry.
    gaps = np.abs(np.append(last_terms, np.inf)[lasts] - missing)
    side, row = np.unravel_index(gaps.argmin(), gaps.shape)
    return np.append(heads[row], lasts[side, row])


def fill_for_largest(count: int, weights: Floats) -> Indexes:
    """The ranks with the largest weighted sum, by the rearrangement inequality."""
    ranks = np.argsort(np.argsort(weights, kind="stable"))
    return np.where(weights < 0, ranks, ranks + count - len(weights))


def total_range(values: Floats, weights: Floats, at_least: int) -> tuple[float, float]:
    """The smallest and the largest total of `at_least` or more of these unsorted values."""
    values = np.sort(values)
    extremes = [
        float(values[fill_for_largest(len(values), sign * weights[:length])] @ weights[:length])
        for length in range(at_least, len(weights) + 1)
        for sign in (-1, 1)
    ]
    return min(extremes), max(extremes)


def _arrangements(count: int, length: int) -> Indexes:
    """Every ordered choice of `length` out of `count` indexes, one a row."""
    rows = np.empty((1, 0), dtype=np.intp)
    for _ in range(length):
        free = np.ones((len(rows), count), dtype=bool)
        np.put_along_axis(free, rows, False, axis=1)
        parents, added = np.nonzero(free)
        rows = np.column_stack([rows[parents], added])
    return rows


def _skip_used(start: Indexes, used: Indexes, direction: int) -> Indexes:
    """Move each index in one direction until its row of `used` does not hold it."""
    indexes = start.copy()
    blocked = np.flatnonzero((used == indexes[:, None]).any(axis=1))
    while len(blocked):
        indexes[blocked] += direction
        blocked = blocked[(used[blocked] == indexes[blocked, None]).any(axis=1)]
    return indexes
