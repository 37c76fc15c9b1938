"""The crowds on which orderings are judged, and one run of training and judging."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unanchor.analysis.log import read_log
from unanchor.arrays import Floats, Integers
from unanchor.ordering.heuristic import Heuristic
from unanchor.ordering.interface import Ordering
from unanchor.ordering.registry import LEARNED, SHIPPED, build_ordering, model_files
from unanchor.ordering.unresponsive import RandomOrder
from unanchor.scoring.calibration import calibrate
from unanchor.scoring.crossfit import cross_fit_scores
from unanchor.simulation.crowds import Crowd, Items
from unanchor.simulation.reference import POSITIVE, QUALITIES, REFERENCE, InventedCrowd
from unanchor.simulation.sessions import Sessions, run_sessions
from unanchor.training.orderings import fit_raters, train_ordering
from unanchor.training.rater_fit import fit_to_simulate
from unanchor.training.sequences import Pilot

PILOT_RATERS, PILOT_LENGTH = 300, 30
Lists = Callable[[int, int, np.random.Generator], tuple[Items, Integers]]
"""Draws so many lists of such a length."""


@dataclass(frozen=True)
class Case:
    name: str
    population: str
    crowd: Crowd
    lists: Lists
    length: int = 30
    pilot: Pilot | None = None
    """A real pilot, in place of one simulated from the crowd."""
    uses_shipped: bool = False


class Run(NamedTuple):
    rows: list[dict[str, Any]]
    log: pd.DataFrame


def invent_items(crowd: InventedCrowd, count: int, rng: np.random.Generator) -> Items:
    stars = rng.choice(5, count, p=np.divide(crowd.star_weights, sum(crowd.star_weights)))
    quality, charm = QUALITIES[stars], rng.normal(0, crowd.charm_spread, count)
    signal = crowd.sharpness * quality + charm + rng.normal(0, crowd.scorer_noise, count)
    truth = POSITIVE[stars].astype(float)
    return Items(calibrate(signal / 2.5, truth), truth, quality, charm)


def fresh_lists(crowd: InventedCrowd) -> Lists:
    def lists(count: int, length: int, rng: np.random.Generator) -> tuple[Items, Integers]:
        return invent_items(crowd, count * length, rng), np.arange(count * length).reshape(
            count, length
        )

    return lists


def simulated_pilot(crowd: Crowd, lists: Lists, rng: np.random.Generator) -> Pilot:
    items, listed = lists(PILOT_RATERS, PILOT_LENGTH, rng)
    sessions = run_sessions(RandomOrder(), crowd.recruit(PILOT_RATERS, rng), items, listed, rng)
    return Pilot.from_frame(sessions.log(items))


def expected_accuracy(sessions: Sessions, items: Items) -> Floats:
    """The chance that each decision is right."""
    return np.where(items.truth[sessions.item] == 1, sessions.expected, 1 - sessions.expected)


def invented_cases() -> list[Case]:
    def case(name: str, population: str, length: int = 30, **changes: Any) -> Case:
        crowd = replace(REFERENCE[population], **changes)
        return Case(name, population, crowd, fresh_lists(crowd), length)

    contrast, repeating = (
        [
            case("Reference", population),
            case("10 items", population, 10),
            case("50 items", population, 50),
            case("Weak scorer", population, scorer_noise=4.0),
            case("Short memory", population, decays=(0.3,)),
            case("Long memory", population, decays=(0.9,)),
            case("Streak count", population, counts_streak=True, strengths=(sign,)),
            replace(case("Shipped weights", population), uses_shipped=True),
        ]
        for population, sign in (("contrast", -1.0), ("repeating", 1.0))
    )
    cases = [each for pair in zip(contrast, repeating, strict=True) for each in pair]
    mixed = case("Both directions", "mixed")
    return [*cases, replace(mixed, name="Shipped weights", uses_shipped=True), mixed]


def real_case(data: Path) -> Case:
    """Raters drawn from the model fitted to the paper's crowd, judging the paper's reviews."""
    reviews = pd.read_csv(data / "chi2022/reviews.csv", keep_default_na=False)
    truth = np.array(reviews["rating"] >= 4, float)
    scores = cross_fit_scores(list(reviews["summary"] + "\n" + reviews["text"]), truth, 0)
    log = read_log(data / "chi2022/decisions.csv").frame
    by_item = dict(zip(reviews["item"], scores, strict=True))
    pilot = Pilot.from_frame(log.assign(score=log["item"].map(by_item)))
    crowd = fit_to_simulate(pilot).crowd(pilot)

    def lists(count: int, length: int, rng: np.random.Generator) -> tuple[Items, Integers]:
        listed = np.sort(rng.random((count, len(scores))).argsort(axis=1)[:, :length], axis=1)
        return crowd.perceive(scores, truth, rng), listed

    return Case("Fitted to the real crowd", "fitted", crowd, lists, pilot=pilot)


def run_case(case: Case, seed: int, raters: int, effort: float) -> Run:
    """Each seed has its own pilot, training and judges. All orderings meet the same judges."""
    entropy = [seed, *f"{case.name}, {case.population}".encode()]
    orderings: dict[str, Ordering] = {"random": RandomOrder(), "heuristic": Heuristic()}
    about: dict[str, Any] = {"case": case.name, "population": case.population, "seed": seed}
    if case.uses_shipped:
        files = model_files(LEARNED, SHIPPED).files
        orderings |= {name: build_ordering(name, files) for name in LEARNED}
    else:
        rng = np.random.default_rng([*entropy, 1])
        pilot = case.pilot or simulated_pilot(case.crowd, case.lists, rng)
        lists = list(rng.choice(pilot.scores[pilot.signs != 0], (4000, case.length)))
        fits = fit_raters(pilot)
        for name, kind in LEARNED.items():
            rater = fits[kind.memory].crowd(pilot).as_seen_by_orderings()
            orderings[name], _ = train_ordering(name, rater, lists, seed=seed, effort=effort)

    items, listed = case.lists(raters, case.length, np.random.default_rng([*entropy, 2]))
    sessions = {}
    for name, ordering in orderings.items():
        rng = np.random.default_rng([*entropy, 3])
        sessions[name] = run_sessions(ordering, case.crowd.recruit(raters, rng), items, listed, rng)
    baseline = sessions["random"].error.mean(axis=1)
    rows = []
    for name, done in sessions.items():
        error = done.error.mean(axis=1)
        ratio = error.mean() / baseline.mean()
        spread = np.std(error - ratio * baseline, ddof=1) / baseline.mean()
        measures = {
            "error": error.mean(),
            "cut": 1 - ratio,
            "cut_standard_error": spread / np.sqrt(raters),
            "accuracy": expected_accuracy(done, items).mean(),
        }
        rows.append(about | {"ordering": name} | measures)
    logs = [done.log(items).assign(condition=name) for name, done in sessions.items()]
    return Run(rows, pd.concat(logs, ignore_index=True))
