"""Simulated decision logs with a known order effect, for checking the analysis."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from unanchor.arrays import Floats
from unanchor.ordering.memory import fade

STAR_COUNTS = np.array([159, 52, 35, 25, 58])
# One unit of log-odds in points of a rating, whose middle is 4.
RATING_SCALE = 0.4

Drift = Literal["none", "ar", "fast", "walk", "trend"]


def _standards(seed: int, drift: Drift, raters: int, length: int) -> Floats:
    """What each rater's standard adds at each step, in log-odds."""
    steps = np.random.default_rng([seed, 1]).normal(size=(raters, length))
    if kept := {"ar": 0.9, "fast": 0.75}.get(drift):
        steps[:, 1:] *= np.sqrt(1 - kept**2)
        return np.asarray(1.2 * lfilter([1], [1, -kept], steps))
    if drift == "walk":
        return np.asarray(2 * steps.cumsum(axis=1) / np.sqrt(length))
    return 0 * steps + (drift == "trend") * np.linspace(1, -1, length)


def planted_log(
    seed: int,
    *,
    term: str = "streak",
    effect: float | tuple[float, ...] = 0.0,
    item_effect: float = 0.0,
    item_decay: float = 0.0,
    drift: Drift | tuple[Drift, ...] = "none",
    uneven: bool = False,
    answer: Literal["decision", "rating", "seven points"] = "decision",
    orders: tuple[str, ...] = ("random",),
    raters: int = 150,
    length: int = 30,
    pool: int = 300,
) -> pd.DataFrame:
    """Raters who differ in leniency and sharpness as much as the paper's crowd did.

    `effect` is the weight of `term`: "streak", "previous_decision" or "anchor" (a fading mean of
    past answers). `item_effect` is that of the earlier items' strength, in standard deviations.
    `drift` is AR(1) (SD 1.2, coefficient 0.9, or 0.75 if "fast"), a random walk (SD 2 by the end)
    or a shared fall of 2. `effect` and `drift` may have a value for each order. `uneven` raters
    also differ in the effect, the size of their drift and the noise in their ratings.

    The order "adaptive" shows the highest score left after a no, else the lowest; "fixed" is the
    same for everyone; any other is random. Each list goes to one rater of every order. The column
    `strength` is the item's in log-odds, `induced` each answer's true order-induced error, and
    `points` what a yes before it adds to its chance of a yes, against a no.
    """
    rng = np.random.default_rng(seed)
    stars = rng.choice(np.arange(1, 6), pool, p=STAR_COUNTS / STAR_COUNTS.sum())
    quality, appeal = (stars - 3) / 2, rng.normal(0, 1.1, pool)
    score = (2.7 * quality + appeal + rng.normal(0, 1.5, pool)) / 2.5
    raw_strength = 2.7 * quality + appeal
    strength = (raw_strength - raw_strength.mean()) / raw_strength.std()
    lists = [rng.choice(pool, length, replace=False) for _ in range(0, raters, len(orders))]
    items = np.repeat(lists, len(orders), axis=0)[:raters]
    everyone = np.arange(raters)
    arm = everyone % len(orders)
    order, pull = np.array(orders)[arm], np.resize(effect, len(orders))[arm]
    items[order == "fixed"] = lists[0]
    leniency, sharpness = rng.normal(-0.6, 1, raters), rng.normal(2.7, 1.2, raters)
    kinds = np.resize(drift, len(orders))
    standards = np.array([_standards(seed, kind, raters, length) for kind in kinds])[arm, everyone]
    noise = np.ones(raters)
    if uneven:
        draws = np.random.default_rng([seed, 2]).normal(size=(3, raters))
        pull = pull + (0.25 if answer == "decision" else 0.08) * draws[0]
        standards, noise = standards * np.exp(0.4 * draws[1:2].T), np.exp(0.3 * draws[2])

    answers, induced, points = np.zeros((3, raters, length))
    noes, last, anchor, seen = np.zeros((4, raters))
    for step in range(length):
        if step and "adaptive" in orders:
            best = step + np.argmax(np.where(last > 0, -1, 1)[:, None] * score[items[:, step:]], 1)
            pick = np.where(order == "adaptive", best, step)
            items[everyone, pick], items[:, step] = items[:, step].copy(), items[everyone, pick]
        shown = items[:, step]
        unanchored = leniency + sharpness * quality[shown] + appeal[shown] + standards[:, step]
        history = {"streak": np.log1p(noes), "previous_decision": last, "anchor": anchor}[term]
        shift = pull * history + item_effect * seen
        if answer == "decision":
            chance, rest = expit(unanchored + shift), unanchored + item_effect * seen
            answers[:, step] = yes = rng.random(raters) < chance
            induced[:, step] = np.abs(chance - expit(unanchored))
            points[:, step] = 100 * (expit(rest + pull) - expit(rest - pull))
            noes, last = np.where(yes, 0, noes + 1), np.where(yes, 1.0, -1.0)
        else:
            last = RATING_SCALE * (unanchored + 1.5 + noise * rng.logistic(size=raters)) + shift
            last = last.round().clip(-3, 3) if answer == "seven points" else last.round(2)
            answers[:, step], induced[:, step], points[:, step] = 4 + last, np.abs(shift), pull
        anchor, seen = fade(anchor, last, 0.7), fade(seen, strength[shown], item_decay)
    binary = answer == "decision"
    return pd.DataFrame(
        {
            "participant": np.repeat(everyone, length),
            "condition": np.repeat(order, length),
            "position": np.tile(np.arange(1, length + 1), raters),
            "item": items.ravel(),
            "decision" if binary else "rating": answers.ravel().astype(int if binary else float),
            "truth": (stars >= 4 if binary else stars)[items.ravel()].astype(int),
            "score": score[items.ravel()].round(4),
            "strength": raw_strength[items.ravel()].round(4),
            "induced": induced.ravel(),
            "points": points.ravel(),
        }
    )
