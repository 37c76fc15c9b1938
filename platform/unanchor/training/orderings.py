"""From a pilot log to trained orderings."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from unanchor import __version__
from unanchor.arrays import Floats
from unanchor.ordering.learned import LearnedOrdering
from unanchor.ordering.objectives import Objective
from unanchor.ordering.rater import RaterModel
from unanchor.ordering.registry import LEARNED
from unanchor.progress import Progress, quietly
from unanchor.training import train_actor_critic, train_dqn, train_planner
from unanchor.training.environment import Environment
from unanchor.training.held_out import HeldOut, compare_held_out
from unanchor.training.rater_fit import Fit, Form, finds_drift, fit_best, one_thread
from unanchor.training.sequences import Pilot

METHODS: dict[str, Any] = {"dqn": train_dqn, "ac": train_actor_critic, "planner": train_planner}


@dataclass(frozen=True)
class Training:
    held_out: HeldOut
    found_drift: bool
    raters: dict[str, RaterModel]
    """By kind of memory."""
    orderings: dict[str, LearnedOrdering]
    records: dict[str, dict[str, Any]]
    """How each ordering was trained."""

    def files(self, **provenance: Any) -> dict[Path, bytes]:
        """Each ordering's weights and its record, by file name."""
        files = {}
        for name, ordering in self.orderings.items():
            record = json.dumps(provenance | self.records[name], indent=2)
            files[Path(f"{name}.safetensors")] = ordering.to_bytes()
            files[Path(f"{name}.json")] = f"{record}\n".encode()
        return files


def fit_raters(pilot: Pilot) -> dict[str, Fit]:
    with one_thread():
        return {kind: fit_best(pilot, kind) for kind in ("lstm", "fading")}


def train_ordering(
    name: str,
    rater: RaterModel,
    lists: Sequence[Floats],
    *,
    objective: Objective = "error",
    seed: int = 0,
    effort: float = 1.0,
    progress: Progress = quietly,
) -> tuple[LearnedOrdering, dict[str, Any]]:
    """An ordering for lists with such scores, and its settings. `effort` scales the rounds."""
    method, rng = METHODS[name], np.random.default_rng([seed, *name.encode()])
    with one_thread():
        environment = Environment.around(rater, objective, lists, rng)
        rounds = effort * method.Settings.rounds * environment.forecaster.order_matters
        settings = method.Settings(rounds=max(1, round(rounds)))
        return method.train(environment, settings, partial(progress, name)), asdict(settings)


def train_orderings(
    pilot: Pilot,
    lists: Sequence[Floats],
    names: Iterable[str],
    *,
    objective: Objective = "error",
    seed: int = 0,
    effort: float = 1.0,
    progress: Progress = quietly,
) -> Training:
    """Fit the rater models to `pilot`, test them on held-out raters, and train each ordering."""
    progress("Rater model", 0)
    fits = fit_raters(pilot)
    with one_thread():
        held_out = compare_held_out(pilot, fits["lstm"].form, partial(progress, "Rater model"))
        found_drift = finds_drift(
            pilot, fits["fading"].form if held_out.found_effect else Form(None)
        )
    raters = {kind: fit.crowd(pilot).as_seen_by_orderings() for kind, fit in fits.items()}
    if not held_out.found_effect:
        # Costs are scaled to their own mean, so a strength fitted to noise would be fought in full.
        raters = {kind: rater.scaled([1, 1, 0]) for kind, rater in raters.items()}
    orderings, records = {}, {}
    for name in names:
        rater = raters[LEARNED[name].memory]
        orderings[name], settings = train_ordering(
            name, rater, lists, objective=objective, seed=seed, effort=effort, progress=progress
        )
        records[name] = {
            "version": orderings[name].version,
            "objective": objective,
            "seed": seed,
            "order_effect_found": held_out.found_effect,
            "drift_found": found_drift,
            "held_out": asdict(held_out),
            "settings": settings,
            "unanchor": __version__,
        }
    return Training(held_out, found_drift, raters, orderings, records)
