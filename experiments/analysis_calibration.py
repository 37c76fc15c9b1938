"""How often the analysis raises a false alarm, and how often its intervals cover the truth."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.drift import drift, trend
from unanchor.analysis.models.effects import History
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.induced import fit_memory, induced_error
from unanchor.experiments.analysis_logs import planted_log

# The model was designed on seeds below this, so those cannot test it.
FIRST_SEED = 1_000_000
PULL, ITEM = "previous_decision", "previous_strength"
VERDICTS = ("context", PULL, ITEM, "streak")
LONG = {"raters": 40, "length": 200}
ADAPTIVE = {"orders": ("adaptive",)}
ARMS = {"orders": ("control", "warning")}


@dataclass(frozen=True)
class Cell:
    design: dict[str, Any]
    """How it differs from 150 raters who each decide on 30 of 300 items in random order."""
    measures: tuple[str, ...] = VERDICTS
    """Terms, or "points" for the pull in points, or "induced" for that, drift and trend."""


CELLS = {
    "none": Cell({}, (*VERDICTS, "induced")),
    "ar": Cell({"drift": "ar"}),
    "walk-adaptive": Cell({"drift": "walk", **ADAPTIVE}),
    "trend-long": Cell({"drift": "trend", **LONG}),
    "ar-long-adaptive": Cell({"drift": "ar", **LONG, **ADAPTIVE}),
    "rating-ar-uneven": Cell({"answer": "seven points", "drift": "ar", "uneven": True}),
    "rating-walk-long": Cell({"answer": "seven points", "drift": "walk", **LONG}),
    "rating-trend-adaptive": Cell({"answer": "seven points", "drift": "trend", **ADAPTIVE}),
    "repeating": Cell({"effect": 0.3}, (PULL,)),
    "reversing": Cell({"effect": -0.3}, (PULL,)),
    "both-ar": Cell({"effect": 0.45, "item_effect": -0.35, "drift": "ar"}, (PULL, ITEM)),
    "one-arm-ar": Cell({"effect": (0.45, 0), "drift": "ar", **ARMS}, (PULL, "induced")),
    "items-once": Cell({"effect": 0.45, "drift": "ar", "pool": 200_000}, ("points",)),
    "rating-both-ar": Cell(
        {"answer": "rating", "effect": 0.1, "item_effect": -0.1, "drift": "ar"}, (PULL, ITEM)
    ),
    "context-ar": Cell({"item_effect": -0.5, "item_decay": 0.7, "drift": "ar"}, ("context",)),
    "streak": Cell({"term": "streak", "effect": 0.5}, ("streak",)),
    "one-arm-drifts": Cell({"drift": ("ar", "none"), **ARMS}, (PULL,)),
    "fast-drift": Cell({"drift": "fast"}, (PULL,)),
    "anchor": Cell({"term": "anchor", "effect": 2, "orders": ("random", "adaptive")}, ("induced",)),
}

Trial = tuple[str, Estimate, float]
"""What was measured, the result and the truth."""


def _effects(history: History, log: pd.DataFrame, cell: Cell, term: str) -> Iterator[Trial]:
    design, arms = cell.design, cell.design.get("orders", ("random",))
    planted = design.get("effect", 0.0) if term == design.get("term", PULL) else 0.0
    if term in (ITEM, "context"):
        planted = design.get("item_effect", 0.0)
    if term == "context":
        planted /= log["strength"].std()
    truths = dict(zip(arms, np.resize(planted, len(arms)).tolist(), strict=True))
    found = history.effects(term, arms[0])
    yield term, found.overall, float(np.mean(planted))
    for name, contrast in found.contrasts.items():
        for arm in (arms[0], name):
            yield f"{term} in {arm}", found.conditions[arm], truths[arm]
        yield f"{term}, difference", contrast, truths[name] - truths[arms[0]]


def _induced(model: DecisionModel, log: pd.DataFrame, cell: Cell) -> Iterator[Trial]:
    if (best := fit_memory(model)) is None:
        return
    truths = log.groupby("condition")["induced"].mean()
    found = induced_error(model, best, truths.index[0])
    for name, error in found.conditions.items():
        yield f"induced error in {name}", error, truths[name]
    for name, contrast in found.contrasts.items():
        yield "induced error, difference", contrast, truths[name] - truths.iloc[0]
    yield "trend", trend(model, best.fitted), 0.0
    if "drift" not in cell.design:
        yield "drift", drift(model, best.fitted), 0.0


def trials(cell: Cell, seed: int) -> Iterator[Trial]:
    log = planted_log(seed, **{"term": PULL, **cell.design})
    history = History(DecisionModel(Decisions.of(log)))
    for measure in cell.measures:
        if measure == "induced":
            yield from _induced(history.model, log, cell)
        elif measure == "points":
            yield measure, history.effects(PULL).overall.points, log["points"].mean()
        else:
            yield from _effects(history, log, cell, measure)


def rows(name: str, logs: int) -> Iterator[str]:
    """Rates are over the logs that gave an interval. What was never to be had has no row."""
    first = FIRST_SEED + 10_000 * list(CELLS).index(name)
    results = defaultdict(list)
    for seed in range(first, first + logs):
        for measure, found, truth in trials(CELLS[name], seed):
            if found.low is not None and found.high is not None:
                covered = found.low <= truth <= found.high
                results[measure].append((truth, found.estimate, found.excludes_zero, covered))
    for measure, values in results.items():
        truth, estimate, clear, covered = np.array(values).mean(axis=0)
        yield (
            f"| {name} | {measure} | {len(values)} | {truth:+z.3f} | {estimate:+z.3f} "
            f"| {clear:.1%} | {covered:.1%} |"
        )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=200, help="simulated logs per cell")
    parser.add_argument("--only", choices=CELLS, nargs="+", default=list(CELLS))
    options = parser.parse_args(arguments)
    print("| Cell | Measure | Logs | Truth | Mean estimate | Excludes zero | Coverage |")
    print("|---|---|---|---|---|---|---|")
    for name in options.only:
        for row in rows(name, options.logs):
            print(row, flush=True)


if __name__ == "__main__":
    main()
