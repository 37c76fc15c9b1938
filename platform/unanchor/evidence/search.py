"""The default method: exact where that is cheap, and otherwise a local search.

Guarantee, for each allowed number of observations:

- The result is the best possible if `exact_cost` is at most `EXACT_LIMIT`, or if the target is
  out of reach.
- Otherwise the target lies between the smallest and the largest total, and is missed by at most
  `W * D / 2`, where `W` is the range of the weights and 0, and `D` the widest gap between
  neighbouring values. (Short of the target, some exchange of neighbouring values moves the total
  towards it, by at most `W * D`; `_descend` stops only when no exchange helps.)

The number with the smallest miss wins, and the larger on a tie. A problem too large to solve
exactly also ends once the miss is below `CLOSE_ENOUGH` times a typical update.
"""

from math import comb, inf

import numpy as np

from unanchor.arrays import Floats
from unanchor.evidence.exact import exact_cost, fill_exactly, fill_for_largest
from unanchor.evidence.reader import Indexes

EXACT_LIMIT = 120_000
CLOSE_ENOUGH = 1e-6
ROUNDING = 1e-12
REFILL_LIMIT = 4_000
REFILLS = 32


def search(values: Floats, weights: Floats, target: float, at_least: int) -> Indexes:
    """Indexes into `values`, in reading order."""
    by_value = _sort_without_spare_ties(values, len(weights))
    values = values[by_value]
    typical = float(np.median(np.abs(values)) * np.abs(weights).max())
    all_exact = exact_cost(len(values), len(weights)) <= EXACT_LIMIT
    enough = typical * (ROUNDING if all_exact else CLOSE_ENOUGH)

    best, best_gap, refills = np.empty(0, dtype=np.intp), inf, REFILLS
    for length in range(len(weights), at_least - 1, -1):
        used = weights[:length]
        order, reachable = _nearest_extreme(values, used, target)
        if reachable and exact_cost(len(values), length) <= EXACT_LIMIT:
            order = fill_exactly(values, used, target)
        elif reachable:
            order = _descend(values, used, target)
            order = _refill(values, used, target, order, refills, enough)
            refills //= 2
        gap = _gap(values, used, target, order)
        if gap < best_gap - typical * ROUNDING:
            best, best_gap = order, gap
        if best_gap <= enough:
            break
    return by_value[best]


def _sort_without_spare_ties(values: Floats, positions: int) -> Indexes:
    """Indexes in order of value, with no more copies of one value than could be shown."""
    by_value = np.argsort(values, kind="stable")
    ordered = values[by_value]
    spare = np.zeros(len(values), dtype=bool)
    spare[positions:] = ordered[positions:] == ordered[:-positions]
    return by_value[~spare]


def _gap(values: Floats, weights: Floats, target: float, order: Indexes) -> float:
    return abs(float(values[order] @ weights) - target)


def _nearest_extreme(values: Floats, weights: Floats, target: float) -> tuple[Indexes, bool]:
    """The order with the smallest or the largest total, and whether the target is between them."""
    largest = fill_for_largest(len(values), weights)
    if target >= values[largest] @ weights:
        return largest, False
    smallest = fill_for_largest(len(values), -weights)
    return smallest, bool(target > values[smallest] @ weights)


def _descend(values: Floats, weights: Floats, target: float) -> Indexes:
    """Make the best single exchange until none helps.

    Starts from values that agree with the target, rather than from extremes that cancel out.
    """
    middle = int(np.searchsorted(values * np.abs(weights).sum(), target))
    first = min(max(middle - len(weights) // 2, 0), len(values) - len(weights))
    order = np.arange(first, first + len(weights))
    while True:
        moves = [move(values, weights, target, order) for move in (_best_swap, _best_swap_in)]
        moved = min(moves, key=lambda candidate: _gap(values, weights, target, candidate))
        if _gap(values, weights, target, moved) >= _gap(values, weights, target, order):
            return order
        order = moved


def _best_swap(values: Floats, weights: Floats, target: float, order: Indexes) -> Indexes:
    """The best order in which two of the chosen values have changed places."""
    chosen = values[order]
    changes = np.subtract.outer(weights, weights) * np.subtract.outer(chosen, chosen)
    gaps = np.abs(chosen @ weights - changes - target)
    one, other = np.unravel_index(gaps.argmin(), gaps.shape)
    swapped = order.copy()
    swapped[[one, other]] = order[[other, one]]
    return swapped


def _best_swap_in(values: Floats, weights: Floats, target: float, order: Indexes) -> Indexes:
    """The best order in which an unused value has replaced a chosen one."""
    chosen = values[order]
    missing = target - chosen @ weights
    with np.errstate(over="ignore"):
        ideal = chosen + missing / np.where(weights == 0, 1, weights)
    # However many neighbours of the ideal value are in use, this window holds a free one each side.
    window = np.arange(-len(order) - 1, len(order) + 1)
    nearby = np.clip(np.searchsorted(values, ideal)[:, None] + window, 0, len(values) - 1)
    gaps = np.abs(weights[:, None] * (values[nearby] - chosen[:, None]) - missing)
    in_use = np.zeros(len(values), dtype=bool)
    in_use[order] = True
    gaps[in_use[nearby]] = inf
    position, column = np.unravel_index(gaps.argmin(), gaps.shape)
    replaced = order.copy()
    if gaps[position, column] < inf:
        replaced[position] = nearby[position, column]
    return replaced


def _refill(
    values: Floats, weights: Floats, target: float, order: Indexes, rounds: int, enough: float
) -> Indexes:
    """Empty a few positions at a time and fill them again exactly, which never does worse."""
    unused, size = len(values) - len(order), 2
    while size < len(order) - 1 and exact_cost(unused + size + 1, size + 1) <= REFILL_LIMIT:
        size += 1
    rng = np.random.default_rng(0)
    order = order.copy()
    for _ in range(min(rounds, 3 * comb(len(order), size))):
        if _gap(values, weights, target, order) <= enough:
            break
        emptied, kept = np.split(rng.permutation(len(order)), [size])
        free = np.delete(np.arange(len(values)), order[kept])
        rest = target - float(values[order[kept]] @ weights[kept])
        order[emptied] = free[fill_exactly(values[free], weights[emptied], rest)]
    return order
