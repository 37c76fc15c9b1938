"""Simulated decision logs with a known order effect, for checking the analysis."""

import numpy as np
import pandas as pd
from scipy.special import expit

from unanchor.ordering.memory import fade

STAR_COUNTS = np.array([159, 52, 35, 25, 58])


def planted_log(
    seed: int,
    *,
    term: str = "streak",
    effect: float = 0.0,
    orders: tuple[str, ...] = ("random",),
    raters: int = 150,
    length: int = 30,
    pool: int = 300,
) -> pd.DataFrame:
    """Raters who differ in leniency and sharpness as much as the paper's crowd did.

    `term` is "streak", "previous_decision" or "anchor" (a fading mean of past decisions).
    An order is "random" or "adaptive": the highest score left after a no, else the lowest.
    Each list goes to one rater of every order. The column `induced` is the true order-induced
    error of each decision.
    """
    rng = np.random.default_rng(seed)
    stars = rng.choice(np.arange(1, 6), pool, p=STAR_COUNTS / STAR_COUNTS.sum())
    quality, appeal = (stars - 3) / 2, rng.normal(0, 1.1, pool)
    score = (2.7 * quality + appeal + rng.normal(0, 1.5, pool)) / 2.5
    lists = [rng.choice(pool, length, replace=False) for _ in range(0, raters, len(orders))]
    items = np.repeat(lists, len(orders), axis=0)[:raters]
    everyone = np.arange(raters)
    order = np.array(orders)[everyone % len(orders)]
    leniency, sharpness = rng.normal(-0.6, 1, raters), rng.normal(2.7, 1.2, raters)

    decisions, induced = np.zeros((raters, length), dtype=int), np.zeros((raters, length))
    noes, last, anchor = np.zeros((3, raters))
    for step in range(length):
        if step and "adaptive" in orders:
            best = step + np.argmax(-last[:, None] * score[items[:, step:]], axis=1)
            pick = np.where(order == "adaptive", best, step)
            items[everyone, pick], items[:, step] = items[:, step].copy(), items[everyone, pick]
        shown = items[:, step]
        unanchored = leniency + sharpness * quality[shown] + appeal[shown]
        history = {"streak": np.log1p(noes), "previous_decision": last, "anchor": anchor}[term]
        chance = expit(unanchored + effect * history)
        yes = rng.random(raters) < chance
        decisions[:, step], induced[:, step] = yes, np.abs(chance - expit(unanchored))
        noes, last = np.where(yes, 0, noes + 1), np.where(yes, 1.0, -1.0)
        anchor = fade(anchor, last, 0.7)
    return pd.DataFrame(
        {
            "participant": np.repeat(everyone, length),
            "condition": np.repeat(order, length),
            "position": np.tile(np.arange(1, length + 1), raters),
            "item": items.ravel(),
            "decision": decisions.ravel(),
            "truth": (stars[items.ravel()] >= 4).astype(int),
            "score": score[items.ravel()].round(4),
            "induced": induced.ravel(),
        }
    )
