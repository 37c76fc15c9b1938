"""How many participants a study needs, from simulated studies put through the real analysis."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr, ndtri

from unanchor.analysis.models.contrasts import REFERENCE, accuracy_contrasts
from unanchor.analysis.models.effects import order_effect
from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.progress import Progress, quietly
from unanchor.simulation.crowds import Crowd
from unanchor.simulation.power_pool import Pool
from unanchor.simulation.simulate import summarise
from unanchor.spelling import suggestion
from unanchor.study.snapshot import Snapshot

FEWEST_BLOCKS = 3
SCOUTING_STUDIES = 12
FEWEST_STUDIES, MOST_STUDIES = 400, 1000


@dataclass(frozen=True)
class Goal:
    """What a study has to show."""

    description: str
    size: float
    """The gain in accuracy as a fraction, or the order effect in log-odds."""
    succeeds: Callable[[pd.DataFrame], bool]
    most_decisions: int
    """The largest study to try."""
    decisions_to_spend: int
    """Over all simulated studies; it sets how many there are."""


class Point(NamedTuple):
    participants: int
    studies: int
    successes: int


@dataclass(frozen=True)
class Curve:
    """Power is the normal distribution function of a line in the root of the study's size."""

    intercept: float
    slope: float

    def power(self, participants: Floats | float) -> Floats:
        return np.asarray(ndtr(self.intercept + self.slope * np.sqrt(participants)))

    def size_for(self, power: float) -> float:
        return float(max((ndtri(power) - self.intercept) / self.slope, 0) ** 2)


@dataclass(frozen=True)
class Power:
    goal: Goal
    target: float
    points: list[Point]
    curve: Curve | None = None
    participants: int | None = None
    """None when even the largest study tried falls short."""


def choose_measure(snapshot: Snapshot, measure: str | None, ordering: str | None) -> str:
    """The measure asked for, if the study can show it; by default accuracy, if it can."""
    conditions = snapshot.settings.conditions
    others = [name for name in conditions if name != REFERENCE]
    has_truth = any(item.truth is not None for item in snapshot.items)
    can_compare = has_truth and REFERENCE in conditions and others
    measure = measure or ("accuracy" if can_compare or ordering else "previous_decision")
    if measure == "accuracy" and not can_compare:
        raise UnanchorError(
            'An accuracy gain needs items.truth, the condition "random" and another condition. '
            "Plan for an order effect with --for streak or --for previous_decision."
        )
    if ordering and measure != "accuracy":
        raise UnanchorError("--ordering is for accuracy; an order effect is over all conditions.")
    if ordering and ordering not in others:
        hint = suggestion(ordering, others)
        raise UnanchorError(f'--ordering: "{ordering}" is not compared with random here. {hint}')
    return measure


def accuracy_goal(pool: Pool, ordering: str | None) -> Goal:
    """That `ordering`, or else the most accurate one, is clearly better than a random order."""
    accuracy = summarise(pool.log)["accuracy"]
    gains = accuracy.drop(REFERENCE) - accuracy[REFERENCE]
    name = ordering or str(gains.idxmax())

    def succeeds(log: pd.DataFrame) -> bool:
        gain = accuracy_contrasts(log)[name]
        return gain.clear and (gain.estimate or 0) > 0

    description = f"an accuracy gain of {100 * gains[name]:+.1f} points for {name} over random"
    return Goal(description, float(gains[name]), succeeds, 600_000, 80_000_000)


def effect_goal(pool: Pool, term: str, rng: np.random.Generator) -> Goal:
    """That the interval of an order effect, over all conditions, lies on the right side of 0."""
    size = order_effect(pool.study(ceil(150_000 / pool.decisions_per_block), rng), term).estimate
    if size is None:
        raise UnanchorError(f'These lists are too short or too alike to estimate "{term}".')

    def succeeds(log: pd.DataFrame) -> bool:
        effect = order_effect(log, term)
        return effect.excludes_zero and (effect.estimate or 0) * size > 0

    description = f"an order effect ({term}) of {size:+.2f} log-odds"
    return Goal(description, size, succeeds, 120_000, 8_000_000)


def estimate_power(
    snapshot: Snapshot,
    crowd: Crowd,
    measure: str,
    *,
    ordering: str | None = None,
    target: float = 0.8,
    seed: int = 0,
    effort: float = 1.0,
    progress: Progress = quietly,
) -> Power:
    """`measure` is "accuracy" or an order effect's name. `effort` scales the simulation."""
    rng = np.random.default_rng((seed, 1))
    pool = Pool(snapshot, crowd, seed, effort, progress)
    goal = (
        accuracy_goal(pool, ordering) if measure == "accuracy" else effect_goal(pool, measure, rng)
    )
    arms, points = pool.arms, []
    most_blocks = max(int(goal.most_decisions / pool.decisions_per_block), FEWEST_BLOCKS)

    def whole_blocks(participants: float) -> int:
        return max(FEWEST_BLOCKS, ceil(min(participants / arms, 2 * most_blocks)))

    def try_size(blocks: int, studies: int, report: Callable[[int], None]) -> float:
        successes = 0
        for done in range(studies):
            successes += goal.succeeds(pool.study(blocks, rng))
            report(done + 1)
        points.append(Point(blocks * arms, studies, successes))
        return successes / studies

    blocks = FEWEST_BLOCKS
    while try_size(blocks, SCOUTING_STUDIES, lambda _done: None) < max(target, 0.75):
        if blocks == most_blocks:
            break
        blocks = min(2 * blocks, most_blocks)
        progress("Finding the range", np.log(blocks) / np.log(most_blocks))
    progress("Finding the range", 1)
    if points[-1].successes < SCOUTING_STUDIES * target / 2:
        return Power(goal, target, points)

    affordable = goal.decisions_to_spend / (blocks * pool.decisions_per_block)
    studies = effort * np.clip(affordable, FEWEST_STUDIES, MOST_STUDIES)
    # A wide look gives the curve its shape; then most studies go to the size it points to.
    plan = [(0.3, 0.1), (0.6, 0.1), (1.6, 0.1), (1, 0.2), (1, 0.5)]
    spent = 0.0
    for factor, share in plan:
        size = factor * fit_curve(points, target).size_for(target)

        def report(done: int, spent: float = spent) -> None:
            progress("Analysing studies", min(spent + done / studies, 1))

        try_size(whole_blocks(size), ceil(share * studies), report)
        spent += share
    curve = fit_curve(points, target)
    needed = whole_blocks(curve.size_for(target))
    return Power(goal, target, points, curve, needed * arms if needed < 2 * most_blocks else None)


def fit_curve(points: list[Point], target: float) -> Curve:
    """By maximum likelihood. Sizes far from the answer count less, since the form is only close."""
    sizes, studies, successes = np.array(points, float).T
    scale = np.sqrt(sizes.max())
    weights = np.ones(len(points))

    def loss(line: Floats) -> float:
        z = line[0] + line[1] * np.sqrt(sizes) / scale
        fits = successes * log_ndtr(z) + (studies - successes) * log_ndtr(-z)
        # With no data at all, a test at the 5% level succeeds in 2.5% of studies.
        return float((line[0] - ndtri(0.025)) ** 2 / 2 - weights @ fits)

    for _ in range(2):
        intercept, slope = minimize(loss, [-2.0, 3.0], bounds=[(None, None), (0.01, None)]).x
        curve = Curve(float(intercept), float(slope / scale))
        weights = np.exp(-(np.log(sizes / max(curve.size_for(target), sizes.min())) ** 2))
    return curve
