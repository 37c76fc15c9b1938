"""One condition's decisions, counted product by product, and what can be said from the counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln

from unanchor.analysis.models.decisions import sum_by
from unanchor.analysis.models.estimate import Estimate, margin
from unanchor.arrays import Floats
from unanchor.evidence.reader import Indexes

FEWEST_PARTICIPANTS = 5


@dataclass(frozen=True)
class Tally:
    """One entry per decision. Products and participants are numbered from 0 without gaps."""

    product: Indexes
    participant: Indexes
    decision: Floats

    @cached_property
    def counts(self) -> Indexes:
        return np.bincount(self.product)

    @cached_property
    def yeses(self) -> Floats:
        return sum_by(self.product, self.decision)

    @cached_property
    def shares(self) -> Floats:
        return self.yeses / self.counts

    @property
    def participants(self) -> int:
        return int(self.participant.max()) + 1

    def variance(self, slopes: Floats) -> float:
        """Of the mean of `slopes * shares`, by leaving out one participant at a time."""
        counts = self.counts[self.product]
        # A lone decision shows no spread of its own, so it is given the largest possible.
        centre = np.where(counts > 1, self.shares[self.product], 0.5)
        pulls = slopes[self.product] * (self.decision - centre) / np.maximum(counts - 1, 1)
        return float(np.sum(sum_by(self.participant, pulls / len(slopes)) ** 2))


def agreement(tally: Tally, control: Tally) -> Estimate:
    """The chance that one reader from each decides alike, averaged over products."""
    ours, theirs = 2 * tally.shares - 1, 2 * control.shares - 1
    variance = tally.variance(theirs) + control.variance(ours)
    return _estimate(float(np.mean(1 + ours * theirs)) / 2, variance, 0, tally, control)


def agreement_gain(tally: Tally, reference: Tally, control: Tally) -> Estimate:
    """How much more `tally` agrees with the control than `reference` does."""
    lean, change = 2 * control.shares - 1, tally.shares - reference.shares
    variance = tally.variance(lean) + reference.variance(lean) + control.variance(2 * change)
    return _estimate(float(np.mean(change * lean)), variance, -1, tally, reference, control)


def self_agreement(tally: Tally) -> float | None:
    """The chance that two different readers of one condition decide alike."""
    paired = tally.counts > 1
    counts, yeses = tally.counts[paired], tally.yeses[paired]
    unlike = 2 * yeses * (counts - yeses) / (counts * (counts - 1))
    return 1 - float(unlike.mean()) if paired.any() else None


def gap(tally: Tally, control: Tally) -> float:
    """The mean distance between the two shares of yes."""
    return float(np.abs(tally.shares - control.shares).mean())


def gap_by_chance(tally: Tally, control: Tally) -> float:
    """The mean `gap` if each product's decisions were dealt to the two conditions at random."""
    all_yeses = (tally.yeses + control.yeses).astype(np.intp)
    fewest = np.maximum(all_yeses - control.counts, 0)
    deals = np.minimum(all_yeses, tally.counts) - fewest + 1
    product = np.repeat(np.arange(len(deals)), deals)
    ours = fewest[product] + np.arange(len(product)) - (np.cumsum(deals) - deals)[product]
    theirs = all_yeses[product] - ours
    our_count, their_count = tally.counts[product], control.counts[product]
    chances = np.exp(
        _log_choose(our_count, ours)
        + _log_choose(their_count, theirs)
        - _log_choose(our_count + their_count, ours + theirs)
    )
    return float(chances @ np.abs(ours / our_count - theirs / their_count)) / len(deals)


def _log_choose(count: Indexes, chosen: Indexes) -> Floats:
    return np.asarray(-np.log(count + 1) - betaln(count - chosen + 1, chosen + 1))


def _estimate(value: float, variance: float, floor: float, *tallies: Tally) -> Estimate:
    fewest = min(tally.participants for tally in tallies)
    if fewest < FEWEST_PARTICIPANTS or variance == 0:
        return Estimate(estimate=value)
    half = margin(variance**0.5, fewest - 1)
    return Estimate(estimate=value, low=max(floor, value - half), high=min(1.0, value + half))
