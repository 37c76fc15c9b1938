"""How many participants a study needs, from simulated studies put through the real analysis.

Power depends on two things, which are measured apart. The size of the effect comes from large
simulations. The width of its interval comes from studies of about the size that is needed.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtri

from unanchor.analysis.account import Plan
from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.estimate import Estimate, margin
from unanchor.analysis.primary import OUTCOMES
from unanchor.arrays import Floats
from unanchor.progress import Progress, quietly
from unanchor.simulation.power_trials import Trials
from unanchor.study.settings import MAX_PARTICIPANTS

FEWEST_BLOCKS, FIRST_BLOCKS = 3, 30
FEWEST_DRAWS, MOST_DRAWS = 4, 10
PRECISE_ENOUGH = 0.03
"""The standard error of the effect's size, as a share of it."""
ROWS_PER_ROUND, MOST_STUDIES_PER_ROUND, MOST_ROUNDS = 20_000, 12, 5
MOST_ROWS = 30_000
"""No larger study is analysed. Past it, intervals are taken to narrow with the root of the size."""
CLOSE_ENOUGH = 1.3


class Point(NamedTuple):
    """A size at which studies were analysed."""

    participants: int
    studies: int
    successes: int


@dataclass(frozen=True)
class Goal:
    """That `condition` differs clearly from the reference, in the direction of `size`."""

    condition: str
    size: Estimate
    """The interval is the doubt that the simulation leaves."""
    is_expected: bool
    """False when the size is zero, or on the worse side, as far as the simulation can tell."""

    def is_met(self, found: Mapping[str, Estimate]) -> bool:
        own = found.get(self.condition, Estimate())
        is_clear = own.clear if isinstance(own, Difference) else own.excludes_zero
        return is_clear and (own.estimate or 0) * (self.size.estimate or 0) > 0


@dataclass(frozen=True)
class Curve:
    ratios: Floats
    """Each comparison's size over its standard error, with one participant. The goal's is first."""

    def power(self, participants: float) -> float:
        """With Holm's correction, under which the other comparisons' success helps this one."""
        count = len(self.ratios)
        noise = np.random.default_rng(0).normal(size=(count + 1, 20_000))
        # Every comparison shares the reference's noise.
        z = self.ratios[:, None] * np.sqrt(participants) + (noise[1:] + noise[0]) / np.sqrt(2)
        needed = -ndtri(0.025 / np.arange(count, 0, -1))[:, None]
        passed = (-np.sort(-np.abs(z), axis=0) > needed).cumprod(axis=0).sum(axis=0)
        place = (np.abs(z) >= np.abs(z[0])).sum(axis=0)
        return float(np.mean((place <= passed) & (z[0] * self.ratios[0] > 0)))

    def size_for(self, power: float) -> float:
        most = (8 / self.ratios[0]) ** 2
        return float(brentq(lambda size: self.power(size) - power, 0, most, rtol=1e-3))


@dataclass(frozen=True)
class Power:
    goal: Goal
    target: float
    points: list[Point]
    curve: Curve | None = None
    participants: int | None = None
    """None when no effect is expected, or when no study could be large enough."""


def estimate_power(
    trials: Trials,
    plan: Plan,
    arms: int,
    *,
    target: float = 0.8,
    seed: int = 0,
    effort: float = 1.0,
    progress: Progress = quietly,
) -> Power:
    """`effort` scales the simulation."""
    seeds = iter(np.random.default_rng(seed).integers(2**32, size=10_000).tolist())
    sizes, goal = _measure_sizes(trials, plan, seeds, effort, progress)
    power = Power(goal, target, [])
    if not goal.is_expected:
        return power

    most_blocks = max(FIRST_BLOCKS, int(MOST_ROWS / trials.rows_per_block))
    blocks, fewest = FIRST_BLOCKS, FEWEST_BLOCKS
    for done in range(MOST_ROUNDS):
        progress("Analysing studies", done / MOST_ROUNDS)
        affordable = min(ROWS_PER_ROUND / trials.rows_per_block / blocks, MOST_STUDIES_PER_ROUND)
        count = max(ceil(effort * affordable), 2 if blocks < FIRST_BLOCKS else 1)
        found = [trials.analyse(trials.study(blocks, next(seeds))) for _ in range(count)]
        power.points.append(Point(blocks * arms, count, sum(map(goal.is_met, found))))
        errors = pd.DataFrame(map(_errors, found), columns=sizes.index, dtype=float)
        if errors[goal.condition].isna().mean() > 1 - target:
            # At this size the analysis too often has too little data to give an interval.
            blocks = fewest = 2 * blocks
            continue
        ratios = sizes / errors.mean() / np.sqrt(blocks * arms)
        others = ratios.drop(goal.condition).dropna()
        curve = Curve(np.array([ratios[goal.condition], *others]))
        needed = max(fewest, ceil(curve.size_for(target) / arms))
        power = replace(power, curve=curve, participants=needed * arms)
        tried, blocks = blocks, min(needed, max(most_blocks, fewest))
        if 1 / CLOSE_ENOUGH < blocks / tried < CLOSE_ENOUGH:
            break
    progress("Analysing studies", 1)
    is_possible = (power.participants or 0) <= MAX_PARTICIPANTS
    return power if is_possible else replace(power, participants=None)


def _measure_sizes(
    trials: Trials, plan: Plan, seeds: Iterator[int], effort: float, progress: Progress
) -> tuple["pd.Series[float]", Goal]:
    draws, most = [], max(FEWEST_DRAWS, round(effort * MOST_DRAWS))
    while True:
        draws.append(trials.draw_size(next(seeds)))
        progress("Measuring the effect", len(draws) / most)
        if len(draws) < FEWEST_DRAWS:
            continue
        table = pd.DataFrame(draws)
        goal, error = _choose_goal(table, plan), table.sem()
        is_precise = error[goal.condition] <= PRECISE_ENOUGH * abs(goal.size.estimate or 0)
        if len(draws) == most or (is_precise and effort <= 1):
            progress("Measuring the effect", 1)
            return table.mean(), goal


def _choose_goal(draws: pd.DataFrame, plan: Plan) -> Goal:
    """The condition that the plan names, or else the one that does best or differs most."""
    sizes, better = draws.mean(), OUTCOMES[plan.primary].better
    gains = sizes.abs() if better is None else sizes * (1 if better == "higher" else -1)
    name = plan.condition or str(gains.idxmax())
    size, doubt = float(sizes[name]), margin(float(draws.sem()[name]), len(draws) - 1)
    interval = Estimate(estimate=size, low=size - doubt, high=size + doubt)
    return Goal(name, interval, is_expected=bool(gains[name] > max(doubt, 1e-9)))


def _errors(found: Mapping[str, Estimate]) -> dict[str, float]:
    """The standard errors that would give these intervals in a normal test."""
    return {
        name: (each.high - each.low) / 2 / margin(1)
        for name, each in found.items()
        if each.low is not None and each.high is not None
    }
