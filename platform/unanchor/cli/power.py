"""`unanchor power`"""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unanchor.analysis.primary import OUTCOMES
from unanchor.cli.console import err, out, study_argument
from unanchor.cli.crowd_options import (
    Between,
    Strength,
    choose_crowd,
    crowd_options,
    open_for_simulation,
    unused_path,
)
from unanchor.cli.log_options import LogCommand, LogReader, log_options
from unanchor.cli.printing import print_label, print_sentences, print_table, refuse_to_replace
from unanchor.cli.progress import progress_bars

if TYPE_CHECKING:
    from unanchor.analysis.account import Plan
    from unanchor.analysis.report.formats import Format
    from unanchor.simulation.power import Power
    from unanchor.study.settings import StudySettings
    from unanchor.study.snapshot import Snapshot


@click.command(cls=LogCommand)
@study_argument
@click.option(
    "--for",
    "outcome",
    type=click.Choice(list(OUTCOMES)),
    metavar="OUTCOME",
    help=f"{', '.join(OUTCOMES)} [default: the preregistered one, or the first that applies].",
)
@click.option(
    "--arm",
    "--ordering",
    metavar="NAME",
    help="Plan for this condition's difference from the reference [default: the largest gain; an "
    "order effect is over all conditions].",
)
@click.option("--reference", metavar="NAME", help="What to compare with [default: random].")
@click.option(
    "--power",
    "target",
    type=Between(0.5, 0.99),
    default=0.8,
    show_default=True,
    help="The chance of success wanted.",
)
@click.option(
    "--effort",
    type=Between(0.01, 10),
    default=1.0,
    metavar="FACTOR",
    help="Simulate this many times as much: below 1 is quicker and rougher.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The curve, as .png, .svg or .pdf [default: a new file in DIR/simulations].",
)
@click.option("--force", is_flag=True, help="Replace an existing plot.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@crowd_options
@log_options
def command(
    folder: Path,
    outcome: str | None,
    arm: str | None,
    reference: str | None,
    target: float,
    effort: float,
    plot: Path | None,
    force: bool,
    as_json: bool,
    raters: str | None,
    pilot: Path | None,
    strength: Strength,
    seed: int,
    log_reader: LogReader,
) -> None:
    """Estimate how many participants a study needs, and what they cost, by simulation.

    The column options describe the pilot log.
    """
    from unanchor.plotting import save_figure
    from unanchor.recruitment.pricing import estimate_cost
    from unanchor.simulation.power import estimate_power
    from unanchor.simulation.power_figure import power_figure
    from unanchor.simulation.power_trials import SequenceTrials, Trials
    from unanchor.simulation.power_wording import describe_goal, describe_no_effect
    from unanchor.simulation.readers import ReaderTrials

    study, snapshot, pilot = open_for_simulation(folder, raters, pilot, allow_readers=True)
    plan = _choose_plan(folder, snapshot, outcome, arm, reference)
    plot = plot or unused_path(study, "power", ".png")
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.UsageError("--plot must end in .png, .svg or .pdf.")
    refuse_to_replace(plot, force, pilot or folder)
    trials: Trials
    if plan.primary == "agreement":
        if raters or pilot or str(strength):
            raise click.UsageError(
                "Simulated readers use the study's own weights, so leave out --raters, --pilot and "
                "--strength. Fit the weights with `unanchor train`."
            )
        trials, words = ReaderTrials(snapshot), "readers with the study's own weights"
    else:
        crowd, words = choose_crowd(snapshot, raters, pilot, strength, log_reader)
        trials = SequenceTrials(snapshot, crowd, plan)
    arms = len(snapshot.settings.conditions)
    with progress_bars() as progress:
        power = estimate_power(
            trials, plan, arms, target=target, seed=seed, effort=effort, progress=progress
        )
    shown = _format(snapshot, plan)
    goal = describe_goal(power.goal, plan, shown)
    verdict = None if power.goal.is_expected else describe_no_effect(power.goal, plan, shown)
    if as_json:
        needed = power.participants
        cost = estimate_cost(needed, study.settings.recruitment) if needed else None
        result = {
            "raters": words,
            "goal": verdict or goal,
            "outcome": plan.primary,
            "condition": power.goal.condition or None,
            "expected": power.goal.is_expected,
            "size": power.goal.size.estimate,
            "size_low": power.goal.size.low,
            "size_high": power.goal.size.high,
            "power": target,
            "participants": needed,
            "cost": cost and str(cost.total),
            "currency": cost and cost.currency,
            "points": [point._asdict() for point in sorted(power.points)],
        }
        click.echo(json.dumps(result, indent=2))
    else:
        print_label(f"Simulated, not real people: {words}.")
        if verdict:
            print_sentences(
                [verdict, *_unsimulated(snapshot, plan, power.goal.condition, strength)]
            )
        else:
            _print_power(power, goal, study.settings)
    title = "No effect is expected" if verdict else f"Finding {goal}"
    save_figure(power_figure(power, study.settings.participants, title, words), plot)
    err.print(f"Wrote {plot}")


def _choose_plan(
    folder: Path,
    snapshot: "Snapshot",
    outcome: str | None,
    condition: str | None,
    reference: str | None,
) -> "Plan":
    from unanchor.study.preregistration import read_preregistrations
    from unanchor.tasks.planning import make_plan

    if not outcome and (versions := read_preregistrations(folder)):
        held = versions[-1].plan
        outcome, reference = held.primary, reference or held.reference
        condition = condition or held.condition
    return make_plan(snapshot, outcome, condition, reference)


def _unsimulated(snapshot: "Snapshot", plan: "Plan", arm: str, strength: Strength) -> list[str]:
    orderings = snapshot.settings.orderings
    if orderings.get(arm) != orderings[plan.reference] or strength.by_condition:
        return []
    return [
        "Simulated raters respond only to order. Say what you expect of the condition itself: "
        f"--strength {shlex.quote(f'{arm}=0.5')} halves its order effect."
    ]


def _format(snapshot: "Snapshot", plan: "Plan") -> "Format":
    """With one more decimal than a report has, since a planned effect may be small."""
    from unanchor.analysis.report.formats import format_for
    from unanchor.responses.rating import Rating

    kind = snapshot.settings.response.answer_kind
    spread = (kind.ends[1] - kind.ends[0]) / 4 if isinstance(kind, Rating) else 1
    shown = format_for(plan.primary, kind.column, spread)
    return shown._replace(places=shown.places + 1)


def _print_power(power: "Power", goal: str, settings: "StudySettings") -> None:
    from unanchor.analysis.wording import TextTable
    from unanchor.recruitment.money import show
    from unanchor.recruitment.pricing import estimate_cost
    from unanchor.study.settings import MAX_PARTICIPANTS

    def price(participants: int) -> str:
        cost = estimate_cost(participants, settings.recruitment)
        return show(cost.total, cost.currency) if cost else "-"

    aim = f"{power.target:.0%} power to find {goal}"
    if not (power.participants and power.curve):
        largest = MAX_PARTICIPANTS if power.curve else max(power.points).participants
        out.print(f"Even {largest:,} participants do not give {aim}.")
        return
    needed, arms = power.participants, len(settings.conditions)
    priced = settings.recruitment.reward is not None
    print_sentences(
        [
            f"{needed:,} participants ({needed // arms:,} per condition) give {aim}.",
            f"They cost {price(needed)}, with fees."
            if priced
            else "Set recruitment.reward for a cost.",
        ]
    )
    sizes = {
        arms * max(1, round(factor * needed / arms)) for factor in (0.25, 0.5, 0.75, 1, 1.5, 2)
    }
    rows = [
        (
            f"{size:,}" + " (planned)" * (size == settings.participants),
            _share(power.curve.power(size)),
            price(size),
        )
        for size in sorted({*sizes, settings.participants})
    ]
    note = "The effect's interval is the doubt that the simulation leaves. --effort narrows it."
    print_table(TextTable("Power by size", ["Participants", "Power", "Cost"], list(rows), note))


def _share(power: float) -> str:
    return f"{power:.0%}" if power < 0.99 else "over 99%"
