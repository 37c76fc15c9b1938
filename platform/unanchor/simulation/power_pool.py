"""Many simulated studies for the price of one large one.

Running the orderings is the slow part, so they run once, for a large pool of raters, and each study
is drawn from it. A pool that is off by chance would mislead every study alike. Two things keep it
true: each rater takes their list under every condition (a study uses only one of those sittings per
block), and blocks are weighted so that the luck of the raters' coin tosses sums to zero.
"""

from math import ceil

import numpy as np
import pandas as pd

from unanchor.analysis.models.decisions import Decisions
from unanchor.arrays import Floats
from unanchor.progress import Progress
from unanchor.simulation.crowds import Crowd
from unanchor.simulation.simulate import draw_lists, simulate_blocks
from unanchor.study.snapshot import Snapshot

MOST_DECISIONS = 1_000_000
MOST_COMPARISONS = 30_000_000
"""A choice looks at every remaining item, so long lists get a smaller pool."""
FEWEST_SITTINGS, MOST_SITTINGS = 600, 60_000


class Pool:
    def __init__(
        self, snapshot: Snapshot, crowd: Crowd, seed: int, effort: float, progress: Progress
    ) -> None:
        arms = self.arms = len(snapshot.settings.conditions)
        length = float(np.mean(snapshot.settings.items_per_participant))
        affordable = effort * min(MOST_DECISIONS, MOST_COMPARISONS / length) / length
        groups = ceil(np.clip(affordable, FEWEST_SITTINGS, MOST_SITTINGS) / arms**2)
        drawn = draw_lists(snapshot, groups, np.random.default_rng(seed))
        lists = [listed for listed in drawn for _ in range(arms)]
        self.log = simulate_blocks(
            snapshot, crowd, lists, seed, same_raters=True, progress=progress
        )
        self.decisions_per_block = len(self.log) / len(lists)

        # A group of raters shares a list. Each rotation of them over the conditions is one block.
        group, turn, arm = np.indices((groups, arms, arms))
        self._blocks = ((group * arms + (turn + arm) % arms) * arms + arm).reshape(-1, arms)
        self._lengths = np.bincount(self.log["participant"])
        self._starts = self._lengths.cumsum() - self._lengths
        self._columns = self.log[["condition", "position", "item", "decision", "truth", "score"]]
        self._weights = _balancing_weights(self._luck()[self._blocks].reshape(len(lists), -1))

    def study(self, blocks: int, rng: np.random.Generator) -> pd.DataFrame:
        sittings = rng.choice(self._blocks, blocks, p=self._weights).ravel()
        lengths = self._lengths[sittings]
        shifts = self._starts[sittings] - (lengths.cumsum() - lengths)
        rows = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        log = self._columns.take(rows).reset_index(drop=True)
        return log.assign(participant=np.repeat(np.arange(len(sittings)), lengths))

    def _luck(self) -> Floats:
        """For each sitting, sums whose true mean is 0 and that move the estimates of a study."""
        decisions = Decisions.of(self.log)
        surprise = decisions.decision - decisions.frame["expected"].to_numpy()
        along = (
            np.ones(len(surprise)),
            np.nan_to_num(2 * decisions.truth - 1),
            decisions.previous(2 * decisions.decision - 1),
            np.log1p(decisions.streak),
        )
        return np.column_stack([np.add.reduceat(surprise * term, self._starts) for term in along])


def _balancing_weights(luck: Floats) -> Floats:
    """The weights nearest to equal under which every column has mean 0."""
    tilt = np.linalg.lstsq(luck, np.ones(len(luck)))[0]
    weights: Floats = np.maximum(1 - luck @ tilt, 0)
    return weights / float(weights.sum())
