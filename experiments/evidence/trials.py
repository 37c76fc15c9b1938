"""The poster's detection problem. It gives no parameters, so these are ours."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from unanchor.arrays import Floats
from unanchor.evidence.reader import Indexes, Reader
from unanchor.evidence.selection import Method, select
from unanchor.evidence.target import derive_target, gaussian_llrs, rescale_total

COUNT = 20
SHOWN = 3
SEPARATION = 0.4
DECAY = 0.7
DISCOUNT = 0.4
READERS = {
    "Anchoring": Reader.anchoring(SHOWN, DECAY),
    "Confirmation": Reader.confirming(SHOWN, DISCOUNT),
}


class Rates(NamedTuple):
    detection: float
    false_alarm: float


@dataclass(frozen=True)
class Trials:
    truth: Indexes
    llrs: Floats
    """A row for each trial."""
    separation: float = SEPARATION
    """What the targets are derived with: the true value as in the poster, or 0 to centre them."""

    @classmethod
    def draw(cls, each: int, seed: int) -> Self:
        """As many trials under H0 as under H1."""
        truth = np.repeat([0, 1], each)
        noise = np.random.default_rng(seed).normal(size=(2 * each, COUNT))
        return cls(truth, gaussian_llrs(SEPARATION * truth[:, None] + noise, SEPARATION))

    @cached_property
    def targets(self) -> Floats:
        return np.array([derive_target(row, SHOWN, self.separation) for row in self.llrs])

    @property
    def unbiased(self) -> Floats:
        return np.asarray(self.llrs.sum(axis=1))

    @property
    def first_few(self) -> Floats:
        return self.llrs[:, :SHOWN]

    def chosen_for(self, reader: Reader, method: Method = "search") -> Floats:
        """The ratios selected in each trial. A position left empty holds 0, which adds nothing."""
        shown = np.zeros((len(self.llrs), SHOWN))
        for places, row, target in zip(shown, self.llrs, self.targets, strict=True):
            order = list(select(row, reader, target, method=method).order)
            places[: len(order)] = row[order]
        return shown

    def auc(self, totals: Floats) -> float:
        return float(roc_auc_score(self.truth, totals))

    def rates(self, totals: Floats, threshold: float) -> Rates:
        """Of a reader of a few, whose threshold is the unbiased reader's on the target's scale."""
        yes = totals > rescale_total(threshold, COUNT, SHOWN, self.separation)
        return Rates(float(yes[self.truth == 1].mean()), float(yes[self.truth == 0].mean()))


def totals_of(reader: Reader, shown: Floats) -> Floats:
    return np.asarray(reader.updates(shown).sum(axis=1))


_MEAN = COUNT * SEPARATION**2 / 2
SPREAD = SEPARATION * sqrt(COUNT)
"""The standard deviation of the unbiased total, whose mean is `±_MEAN`."""


def threshold_for(false_alarm: float) -> float:
    """The unbiased reader's Neyman-Pearson threshold."""
    return float(norm.isf(false_alarm, -_MEAN, SPREAD))


def bounds(threshold: float, gap: float, divisor: float = SPREAD) -> Rates:
    """The least detection and the most false alarm, if no total misses its target by over `gap`."""
    slack = gap * sqrt(COUNT / SHOWN)
    return Rates(
        float(norm.sf((threshold - _MEAN + slack) / divisor)),
        float(norm.sf((threshold + _MEAN - slack) / divisor)),
    )
