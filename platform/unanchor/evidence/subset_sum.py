"""The poster's modified approximate subset-sum algorithm, mended in two places.

The poster walks the observations once per position, which can pick one twice. Here they are
walked once, and each sum records which positions it has filled. With equal weights that record
is the poster's list of sizes, `G`.

The poster trims sums that are within a ratio of each other, which means nothing at zero and
fails when terms cancel. Here a sum is dropped when an earlier one with the same positions lies
in the same cell of a grid.

Guarantee: the miss exceeds the best possible by at most `epsilon * largest_total(...)`. (A kept
sum is never displaced, so following the best order through the lists strays by less than one
cell for each observation in it.)
"""

from math import ceil, prod

import numpy as np

from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.evidence.reader import Indexes

MAX_SUMS = 5_000_000
MAX_STEPS = 5_000_000_000


def largest_total(values: Floats, weights: Floats) -> float:
    """A bound on the size of any total, and the unit of `epsilon`."""
    return float(np.abs(weights).sum() * np.abs(values).max())


def subset_sum(
    values: Floats, weights: Floats, target: float, at_least: int, epsilon: float
) -> Indexes:
    """Indexes into `values`, in reading order."""
    if not 1e-9 <= epsilon <= 1:
        raise UnanchorError(f"Epsilon must lie between 1e-9 and 1, not {epsilon}.")
    # Positions of equal weight are interchangeable, so a state counts those filled of each kind.
    kinds, kind_at, places = np.unique(weights, return_inverse=True, return_counts=True)
    states = prod(int(count) + 1 for count in places)
    half = ceil(len(weights) / epsilon) + 1
    cells = 2 * half + 1
    if states * cells > MAX_SUMS or states * cells * len(kinds) * len(values) > MAX_STEPS:
        raise UnanchorError(
            f"The poster's method is too slow for {len(weights)} of {len(values):,} observations "
            f"at epsilon {epsilon:g}. Raise epsilon, or use the default method."
        )
    strides = np.cumprod(np.append(1, places[:-1] + 1))
    has_room = np.arange(states) // strides[:, None] % (places[:, None] + 1) < places[:, None]
    width = epsilon * largest_total(values, weights) / len(weights) or 1.0

    # One entry per kept sum, with the entry it grew from and the observation that was added.
    sums = np.zeros(states * cells)
    state, parent, added = np.zeros((3, states * cells), dtype=np.intp)
    taken = np.zeros(states * cells, dtype=bool)
    count = 1
    for observation, value in enumerate(values):
        earlier = count
        for kind, weight in enumerate(kinds):
            sources = np.flatnonzero(has_room[kind, state[:earlier]])
            grown, grown_state = sums[sources] + weight * value, state[sources] + strides[kind]
            cell = grown_state * cells + half + np.floor(grown / width).astype(np.intp)
            vacant = np.flatnonzero(~taken[cell])
            new_cells, firsts = np.unique(cell[vacant], return_index=True)
            kept, new = vacant[firsts], slice(count, count + len(firsts))
            taken[new_cells] = True
            sums[new], state[new] = grown[kept], grown_state[kept]
            parent[new], added[new] = sources[kept], observation
            count = new.stop

    # A reader cannot skip a position, so only the states that fill the first few are answers.
    answers = np.append(0, np.cumsum(strides[kind_at]))[at_least:]
    entries = np.flatnonzero(np.isin(state[:count], answers))
    entry = entries[np.lexsort((-state[entries], np.abs(sums[entries] - target)))[0]]
    chosen: dict[int, list[int]] = {int(stride): [] for stride in strides}
    while entry:
        chosen[int(state[entry] - state[parent[entry]])].append(int(added[entry]))
        entry = parent[entry]
    length = sum(map(len, chosen.values()))
    return np.array([chosen[int(strides[kind])].pop() for kind in kind_at[:length]], dtype=np.intp)
