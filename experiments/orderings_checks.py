"""Check three promises: the verdict on a pilot, the size that `power` gives, and choice speed."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import click
import numpy as np

from unanchor.experiments.orderings_cases import fresh_lists, simulated_pilot
from unanchor.ordering.interface import History, step_rng
from unanchor.ordering.registry import ORDERINGS, SHIPPED, build_ordering, model_files
from unanchor.simulation.power import estimate_power
from unanchor.simulation.power_trials import SequenceTrials
from unanchor.simulation.reference import REFERENCE
from unanchor.study.folder import DEFAULT_EXAMPLE, EXAMPLES, open_folder
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.planning import make_plan
from unanchor.training.held_out import compare_held_out
from unanchor.training.rater_fit import fit_best, one_thread

PLANS = (
    ("accuracy", "planner", "contrast", 2.0),
    ("order_induced_error", "planner", "repeating", 2.0),
    ("context", "random", "context", 1.0),
    ("streak", "dqn", "contrast", 0.5),
)
"""What is to be found, the ordering beside random, the raters, and their strength."""


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--pilots", default=40, show_default=True)
@click.option("--raters", type=click.Choice(list(REFERENCE)), default="none", show_default=True)
def verdict(pilots: int, raters: str) -> None:
    """How often `train` finds an order effect in simulated pilots."""
    crowd, found = REFERENCE[raters], 0
    for seed in range(pilots):
        pilot = simulated_pilot(crowd, fresh_lists(crowd), np.random.default_rng((seed, 4)))
        with one_thread():
            held_out = compare_held_out(pilot, fit_best(pilot, "lstm").form, lambda _done: None)
        found += held_out.found_effect
        click.echo(f"{raters}: an order effect was found in {found} of {seed + 1} pilots")


@main.command()
@click.option("--studies", default=100, show_default=True)
@click.option("--for", "outcome", help="Only the plan for this outcome.")
def power(studies: int, outcome: str | None) -> None:
    """How often fresh studies succeed, at the size recommended for 80% power."""
    for primary, ordering, raters, strength in PLANS:
        if outcome not in (None, primary):
            continue
        conditions = list(dict.fromkeys(["random", ordering]))
        with TemporaryDirectory() as scratch:
            folder = open_folder(shutil.copytree(EXAMPLES / DEFAULT_EXAMPLE, Path(scratch, "s")))
            design = {"conditions": conditions, "items_per_participant": (30, 30)}
            snapshot = build_snapshot(
                replace(folder, settings=folder.settings.model_copy(update=design))
            )
        plan = make_plan(snapshot, primary)
        trials = SequenceTrials(snapshot, REFERENCE[raters].stronger(strength), plan)
        began = process_time()
        planned = estimate_power(trials, plan, len(conditions))
        seconds = process_time() - began
        if not (size := planned.participants):
            raise click.ClickException(f"No size gives 80% power for {primary}.")
        fresh = (trials.study(size // len(conditions), seed) for seed in range(studies))
        successes = sum(planned.goal.is_met(trials.analyse(log)) for log in fresh)
        click.echo(
            f"{raters} x {strength:g}, {primary} of {planned.goal.size.estimate:+.3f}: {size} "
            f"participants, in {seconds:.0f} s; {successes} of {studies} fresh studies succeeded"
        )


@main.command()
def speed() -> None:
    """Microseconds of processor time for a live choice, along lists of 50 and 500 items."""
    files, rng = model_files(ORDERINGS, SHIPPED).files, np.random.default_rng(0)
    for name in ORDERINGS:
        ordering, results = build_ordering(name, files), []
        for length in (50, 500):
            scores, answers = (
                rng.normal(-1, 2, length).tolist(),
                rng.integers(2, size=length).tolist(),
            )
            times = np.empty((9, length))
            for repeat, done in np.ndindex(times.shape):
                history, left = History(scores[:done], answers[:done]), scores[done:]
                generator, began = step_rng(repeat, done), process_time()
                ordering.choose(history, left, generator)
                times[repeat, done] = 1e6 * (process_time() - began)
            typical = np.median(times, axis=0)
            results.append(f"{length} items: mean {typical.mean():.0f}, most {typical.max():.0f}")
        click.echo(f"{name:<10}{'; '.join(results)}")


if __name__ == "__main__":
    main()
