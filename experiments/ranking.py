"""Judge `unanchor rank`, with three answers to an item, on real and simulated raters.

    python -m unanchor.experiments.ranking

The real cases need the real data, and the comparison of yes/no answers `pip install crowd-kit`.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.special import ndtr

from unanchor.analysis.models.estimate import margin
from unanchor.analysis.ranking import rank
from unanchor.ordering.memory import fade
from unanchor.simulation.crowds import NO_DRIFT, Drift

REVIEWS = 3
Measures = dict[str, float]


@dataclass(frozen=True)
class Setting:
    """Reviewers on a 7-point scale. They round, and stop at its ends, as the model does not."""

    raters: int = 8
    items: int = 600
    sorting: float = 0.0
    """How strongly some reviewers get the better files."""
    contrast: float = 0.0
    drift: Drift = NO_DRIFT
    has_wild_answers: bool = False
    yes_from: int | None = None


class Panel:
    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self.setting, self._rng, raters = setting, rng, setting.raters
        self.quality = rng.normal(size=setting.items)
        self._leniency = rng.normal(4, 0.7, raters)
        self._scale = rng.lognormal(0, 0.25, raters)
        self._noise = 0.8 * rng.lognormal(0, 0.3, raters)
        taste = setting.sorting * np.outer(self.quality, np.linspace(-1.5, 1.5, raters))
        self._turns = np.argsort(-taste - rng.gumbel(size=taste.shape), axis=1)
        items = np.repeat(np.arange(setting.items), REVIEWS)
        self.log = self._reviews(self._turns[:, :REVIEWS].ravel(), items, sitting=1)

    def _reviews(self, raters: np.ndarray, items: np.ndarray, sitting: int) -> pd.DataFrame:
        rng, setting, rows = self._rng, self.setting, []
        for rater in np.unique(raters):
            context, standards = 0.0, setting.drift.standards(1, rng)
            for position, item in enumerate(rng.permutation(items[raters == rater])):
                noise = rng.standard_t(2.5) / 2 if setting.has_wild_answers else rng.normal()
                seen = self._scale[rater] * (self.quality[item] + setting.contrast * context)
                value = self._leniency[rater] + seen + self._noise[rater] * noise
                rows.append((rater, sitting, position, item, value + np.sum(next(standards))))
                context = fade(context, self.quality[item], 0.7)
        log = pd.DataFrame(rows, columns=["participant", "sequence", "position", "item", "value"])
        rating = log.pop("value").round().clip(1, 7)
        if setting.yes_from:
            return log.assign(decision=1 * (rating >= setting.yes_from))
        return log.assign(rating=rating)

    def with_another_review(self, items: np.ndarray) -> pd.DataFrame:
        more = self._reviews(self._turns[items, REVIEWS], items, sitting=2)
        return pd.concat([self.log, more], ignore_index=True)

    @property
    def truth(self) -> "pd.Series[float]":
        """The mean answer of all the reviewers, weighted by their work, with no order effect."""
        spread = np.hypot(self._noise, self.setting.drift.start)
        means = self._leniency + np.outer(self.quality, self._scale)
        steps = [self.setting.yes_from] if self.setting.yes_from else range(2, 8)
        above = sum(ndtr((means + 0.5 - step) / spread) for step in steps)
        work = np.bincount(self.log["participant"], minlength=len(spread))
        return pd.Series(np.average(above, axis=1, weights=work) + (not self.setting.yes_from))


def ranked(log: pd.DataFrame, top: int | None = None, more: int | None = None) -> pd.DataFrame:
    items = rank(log, top, more).items
    return items.set_index(items["item"].astype(log["item"].dtype))


def correlations(log: pd.DataFrame, items: pd.DataFrame, truth: "pd.Series[float]") -> Measures:
    answers = log["rating" if "rating" in log else "decision"]
    own = answers.groupby(log["participant"])
    standardised = (answers - own.transform("mean")) / own.transform("std").replace(0, 1)
    return {
        "plain mean": items["mean"].corr(truth),
        "standardised": standardised.groupby(log["item"]).mean().corr(truth),
        "rank": items["estimate"].corr(truth),
    }


def simulated(setting: Setting, rng: np.random.Generator) -> Measures:
    panel = Panel(setting, rng)
    items, truth = ranked(panel.log), panel.truth
    covered = truth[items.index].between(items["low"], items["high"])
    return correlations(panel.log, items, truth) | {"coverage": covered.mean()}


def second_reviews(top: int, rng: np.random.Generator) -> Measures:
    panel = Panel(Setting(), rng)
    more, best = len(panel.log) // 10, panel.truth.nlargest(top).index

    def wrong(items: pd.DataFrame) -> int:
        return len(items.index[:top].difference(best))

    first = ranked(panel.log, top, more)
    ways = {
        "mended by review_again": first.index[first["review_again"] == 1].to_numpy(),
        "mended at random": rng.choice(len(first), more, replace=False),
    }
    after = {way: wrong(ranked(panel.with_another_review(items))) for way, items in ways.items()}
    return {"wrong places": wrong(first)} | {way: wrong(first) - n for way, n in after.items()}


def a_few_answers(log: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The rows have lost their neighbours, so their order is left out."""
    once = log.drop_duplicates(["participant", "item"]).drop(columns="position")
    return once.sample(frac=1, random_state=rng).groupby("item").head(REVIEWS)


def faces(ratings: pd.DataFrame, rng: np.random.Generator) -> Measures:
    drawn = ratings["participant"].isin(rng.choice(ratings["participant"].unique(), 12, False))
    log = a_few_answers(ratings[drawn], rng)
    return correlations(log, ranked(log), ratings[~drawn].groupby("item")["rating"].mean())


def reviews(decisions: pd.DataFrame, rng: np.random.Generator) -> Measures:
    truth = decisions.groupby("item")["truth"].first()
    log = a_few_answers(decisions, rng)[["participant", "item", "decision"]]
    peer = import_module("crowdkit.aggregation").DawidSkene()
    start = time.process_time()
    items = ranked(log)
    middle = time.process_time()
    theirs = peer.fit_predict(log.set_axis(["worker", "task", "label"], axis=1))
    seconds = {"rank, seconds": middle - start, "theirs, seconds": time.process_time() - middle}
    verdicts = {"majority": items["mean"], "Dawid-Skene": theirs, "rank": items["estimate"]}
    return {
        name: (v > 0.5).eq(truth[v.index] == 1).mean() for name, v in verdicts.items()
    } | seconds


_PILES = Setting(sorting=1)
SETTINGS = {
    "Piles at random": Setting(),
    "Piles of unequal quality": _PILES,
    "Very unequal piles": Setting(sorting=3),
    "5 reviewers, 40 files": replace(_PILES, raters=5, items=40),
    "100 reviewers": replace(_PILES, raters=100),
    "Contrast and drift": replace(_PILES, contrast=-0.5, drift=Drift.steady(0.5, 0.9)),
    "Wild answers": replace(_PILES, has_wild_answers=True),
    "Yes or no": replace(_PILES, yes_from=5),
}


def cases(
    data: Path | None,
) -> Iterator[tuple[str, int, Callable[[np.random.Generator], Measures]]]:
    if data:
        ratings = pd.read_csv(data / "faces/beauty.csv").dropna()
        decisions = pd.read_csv(data / "chi2022/decisions.csv")
        yield "Faces", 500, partial(faces, ratings)
        yield "Reviews", 100, partial(reviews, decisions)
    for name, setting in SETTINGS.items():
        yield name, 20, partial(simulated, setting)
    yield "A tenth more reviews, for the top 60", 40, partial(second_reviews, 60)


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), envvar="UNANCHOR_DATA")
@click.option("--seed", default=2027, show_default=True)
@click.option("--effort", default=1.0, help="Multiplies the number of draws.")
def main(data: Path | None, seed: int, effort: float) -> None:
    for name, draws, measure in cases(data):
        rng = np.random.default_rng([seed, *name.encode()])
        runs = pd.DataFrame(measure(rng) for _ in range(max(round(draws * effort), 2)))
        means, margins = runs.mean(), margin(1) * runs.sem()
        cells = (f"{n} {means[n]:.4f} ± {margins[n]:.4f}" for n in runs.columns)
        click.echo(f"{name} ({len(runs)} draws): {'; '.join(cells)}")


if __name__ == "__main__":
    main()
