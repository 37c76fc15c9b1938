"""Simulated studies for one planned outcome: what it is expected to be, and what analysis finds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from unanchor.analysis.account import Plan
from unanchor.analysis.models.contrasts import differences
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.effects import order_effects
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.induced import order_induced_error
from unanchor.analysis.primary import compares_conditions
from unanchor.errors import UnanchorError
from unanchor.simulation.crowds import Crowd
from unanchor.simulation.simulate import chance_of_right, draw_lists, simulate_blocks
from unanchor.study.snapshot import Snapshot

OVERALL = ""
"""In place of a condition's name, for an order effect over all conditions."""
ROWS_PER_KNOWN_SIZE, ROWS_PER_FITTED_SIZE = 60_000, 12_000
PLAIN_ERROR, MOST_AMPLIFIED = 0.25, 10
"""An order-induced error of this many standard deviations of the answers is well measured."""
LONG_LIST = 50
"""A choice looks at every remaining item, so fewer rows of longer lists are simulated."""


class Trials(Protocol):
    """Results are by condition, each less the reference, or else under `OVERALL`."""

    @property
    def rows_per_block(self) -> float: ...

    def study(self, blocks: int, seed: int) -> pd.DataFrame: ...

    def analyse(self, log: pd.DataFrame) -> Mapping[str, Estimate]:
        """As `analyze` would."""

    def draw_size(self, seed: int) -> Mapping[str, float]:
        """A close guess at the true values. Guesses from different seeds are independent."""


class Known(NamedTuple):
    """An outcome whose true value a simulation knows for each answer."""

    truth: Callable[[pd.DataFrame], "pd.Series[float]"]
    analyse: Callable[[pd.DataFrame, str], Mapping[str, Estimate]]


def _compare(column: str) -> Callable[[pd.DataFrame, str], Mapping[str, Estimate]]:
    def analyse(log: pd.DataFrame, reference: str) -> Mapping[str, Estimate]:
        decisions = Decisions.of(log)
        return differences(decisions, getattr(decisions, column), reference)

    return analyse


KNOWN = {
    "accuracy": Known(chance_of_right, _compare("correct")),
    "mean_answer": Known(lambda log: log["expected"], _compare("answer")),
    "order_induced_error": Known(
        lambda log: log["order_error"],
        lambda log, reference: order_induced_error(log, reference).contrasts,
    ),
}


@dataclass(frozen=True)
class SequenceTrials:
    snapshot: Snapshot
    crowd: Crowd
    plan: Plan

    @property
    def rows_per_block(self) -> float:
        design = self.snapshot.settings
        return float(np.mean(design.items_per_participant)) * len(design.conditions)

    def study(self, blocks: int, seed: int) -> pd.DataFrame:
        return self._simulate(self.crowd, blocks, seed)

    def analyse(self, log: pd.DataFrame) -> Mapping[str, Estimate]:
        if known := KNOWN.get(self.plan.primary):
            return known.analyse(log, self.plan.reference)
        effects = order_effects(log, self.plan.primary, self.plan.reference)
        return effects.contrasts if compares_conditions(self.plan) else {OVERALL: effects.overall}

    def draw_size(self, seed: int) -> Mapping[str, float]:
        if known := KNOWN.get(self.plan.primary):
            longest = self.snapshot.settings.items_per_participant[1]
            rows = ROWS_PER_KNOWN_SIZE * min(1, LONG_LIST / longest)
            log = self._simulate(self.crowd, self._blocks(rows), seed, same_raters=True)
            means = known.truth(log).groupby(log["condition"].astype(str)).mean()
            gaps = means.drop(self.plan.reference) - means[self.plan.reference]
            if self.plan.primary == "order_induced_error" and gaps.any():
                gaps *= self._share_of_error_seen
            return {str(name): gap for name, gap in gaps.items()}
        # The same raters with the same luck but no order effect show what is only noise.
        moved, unmoved = (
            self.analyse(self._simulate(crowd, self._blocks(ROWS_PER_FITTED_SIZE), seed))
            for crowd in (self.crowd, self.crowd.stronger(0))
        )
        sizes = {
            name: found.estimate - (unmoved[name].estimate or 0)
            for name, found in moved.items()
            if found.estimate is not None
        }
        if (self.plan.condition or OVERALL) not in sizes:
            raise UnanchorError(self._why_not(seed))
        return sizes

    @cached_property
    def _share_of_error_seen(self) -> float:
        """The analysis misses some of the true error, such as pulls that cancel between raters.

        The share is measured on raters made strong enough for it to be more than noise.
        """
        blocks = self._blocks(2 * ROWS_PER_FITTED_SIZE)
        log = self._simulate(self.crowd, blocks, seed=0)
        plain_to_see = PLAIN_ERROR * Decisions.of(log).answer.std()
        if (factor := min(plain_to_see / log["order_error"].mean(), MOST_AMPLIFIED)) > 1:
            log = self._simulate(self.crowd.stronger(factor), blocks, seed=0)
        true = log["order_error"].groupby(log["condition"].astype(str)).mean()
        seen = order_induced_error(log, self.plan.reference).conditions
        measured = {name: e.estimate for name, e in seen.items() if e.estimate is not None}
        total = float(true[[*measured]].sum())
        return min(1.0, sum(measured.values()) / total) if total else 1.0

    def _why_not(self, seed: int) -> str:
        log = self.study(self._blocks(ROWS_PER_FITTED_SIZE), seed)
        effects = order_effects(log, self.plan.primary, self.plan.reference)
        arms = (self.plan.condition, self.plan.reference) if self.plan.condition else ()
        lacking = [effects.conditions[name] for name in arms] + [effects.overall]
        reason = min(lacking, key=lambda effect: effect.estimate is not None).sentence
        return f'No size of this study can show "{self.plan.primary}". {reason}'

    def _blocks(self, rows: float) -> int:
        return max(ceil(rows / self.rows_per_block), 20)

    def _simulate(
        self, crowd: Crowd, blocks: int, seed: int, same_raters: bool = False
    ) -> pd.DataFrame:
        lists = draw_lists(self.snapshot, blocks, np.random.default_rng(seed))
        return simulate_blocks(self.snapshot, crowd, lists, seed, same_raters=same_raters)
