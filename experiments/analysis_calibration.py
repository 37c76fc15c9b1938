"""How often the analysis raises a false alarm, and how often its intervals cover the truth."""

import argparse
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from unanchor.analysis.models.contrasts import differences
from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.effects import order_effect
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.induced import induced_error
from unanchor.experiments.analysis_logs import planted_log

PLANTED = 0.5
# The standard errors' 5% allowance was chosen on seeds below this, so those cannot test it.
FIRST_SEED = 100_000
# Beside each design's name: how it differs from the usual one, and the columns it lacks.
DESIGNS: dict[str, tuple[dict[str, Any], list[str]]] = {
    "usual": ({}, []),
    "40-raters": ({"raters": 40, "pool": 100}, []),
    "10-items": ({"raters": 300, "length": 10}, []),
    "no-score": ({}, ["score"]),
    "items-once": ({"pool": 100_000}, []),
}


def _seeds(case: int, logs: int) -> range:
    return range(FIRST_SEED + case * logs, FIRST_SEED + (case + 1) * logs)


def covers(found: Estimate, truth: float) -> bool:
    return found.low is not None and found.high is not None and found.low <= truth <= found.high


def paper_raises_alarm(log: pd.DataFrame) -> bool:
    """The paper's test: is Pearson's correlation significant?"""
    decisions = Decisions.of(log)
    counted = decisions.streak < decisions.step
    return bool(pearsonr(decisions.streak[counted], decisions.decision[counted]).pvalue < 0.05)


def effect_rows(design: str, logs: int) -> Iterator[str]:
    sizes, lacking = DESIGNS[design]
    cases = product(("streak", "previous_decision"), ("random", "adaptive"))
    for case, (term, order) in enumerate(cases):
        alarms, paper_alarms, covered, estimates = [], [], [], []
        for seed in _seeds(case, logs):
            null, planted = (
                planted_log(2 * seed + i, term=term, effect=size, orders=(order,), **sizes)
                for i, size in enumerate((0.0, PLANTED))
            )
            alarms.append(order_effect(null.drop(columns=lacking), term).excludes_zero)
            paper_alarms.append(paper_raises_alarm(null))
            effect = order_effect(planted.drop(columns=lacking), term)
            covered.append(covers(effect, PLANTED))
            estimates.append(effect.estimate)
        yield (
            f"| {design} | {term} | {order} | {np.mean(alarms):.1%} | {np.mean(paper_alarms):.1%} "
            f"| {np.mean(covered):.1%} | {pd.Series(estimates, dtype=float).mean():.2f} |"
        )


def contrast_rows(logs: int) -> Iterator[str]:
    """Adaptive against random order. The true differences come from very large logs."""
    for case, pull in enumerate((0.0, 2.0, -2.0)):
        hits: dict[str, list[tuple[bool, bool]]] = {"accuracy": [], "order-induced error": []}
        for seed in _seeds(case, logs):
            # One seed draws the same items whatever the number of raters.
            log, huge = (
                planted_log(
                    seed, term="anchor", effect=pull, orders=("random", "adaptive"), raters=n
                )
                for n in (150, 3000)
            )
            decisions, crowd = Decisions.of(log), Decisions.of(huge)
            found = {
                "accuracy": differences(decisions, decisions.correct, "random"),
                "order-induced error": induced_error(DecisionModel(decisions), "random").contrasts,
            }
            outcomes = (crowd.correct, crowd.frame["induced"].to_numpy())
            for (name, contrasts), outcome in zip(found.items(), outcomes, strict=True):
                truth = differences(crowd, outcome, "random")["adaptive"].estimate or 0.0
                contrast = contrasts.get("adaptive", Estimate())
                hits[name].append((contrast.excludes_zero, covers(contrast, truth)))
        for name, results in hits.items():
            excluded, covered = np.mean(results, axis=0)
            yield f"| {pull:+g} | {name} | {excluded:.1%} | {covered:.1%} |"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=200, help="simulated logs per case")
    parser.add_argument("--only", choices=[*DESIGNS, "contrasts"])
    options = parser.parse_args(arguments)
    if designs := [design for design in DESIGNS if options.only in (None, design)]:
        print("| Design | Effect | Order | False alarms | The paper's | Coverage | Mean estimate |")
        print("|---|---|---|---|---|---|---|")
    for design in designs:
        for row in effect_rows(design, options.logs):
            print(row, flush=True)
    if options.only in (None, "contrasts"):
        print("\n| Pull | Adaptive minus random | Excludes zero | Coverage |\n|---|---|---|---|")
        # Each of these takes several fits and a very large log.
        for row in contrast_rows(max(1, options.logs // 2)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
