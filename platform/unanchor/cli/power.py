"""`unanchor power`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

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
    from unanchor.simulation.power import Power
    from unanchor.study.settings import StudySettings


@click.command(cls=LogCommand)
@study_argument
@click.option(
    "--for",
    "measure",
    type=click.Choice(["accuracy", "streak", "previous_decision"]),
    help="An accuracy gain over random, or an order effect [default: accuracy, where it applies].",
)
@click.option("--ordering", metavar="NAME", help="Whose gain to plan for [default: the largest].")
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
    measure: str | None,
    ordering: str | None,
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
    from unanchor.simulation.power import choose_measure, estimate_power
    from unanchor.simulation.power_figure import power_figure

    study, snapshot, pilot = open_for_simulation(folder, raters, pilot)
    measure = choose_measure(snapshot, measure, ordering)
    plot = plot or unused_path(study, "power", ".png")
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.UsageError("--plot must end in .png, .svg or .pdf.")
    refuse_to_replace(plot, force, pilot or folder)
    crowd, words = choose_crowd(snapshot, raters, pilot, strength, log_reader)
    with progress_bars() as progress:
        power = estimate_power(
            snapshot,
            crowd,
            measure,
            ordering=ordering,
            target=target,
            seed=seed,
            effort=effort,
            progress=progress,
        )
    if as_json:
        needed = power.participants
        cost = estimate_cost(needed, study.settings.recruitment) if needed else None
        result = {
            "raters": words,
            "goal": power.goal.description,
            "size": power.goal.size,
            "power": target,
            "participants": needed,
            "cost": cost and str(cost.total),
            "currency": cost and cost.currency,
            "points": [point._asdict() for point in sorted(power.points)],
        }
        click.echo(json.dumps(result, indent=2))
    else:
        print_label(f"Simulated, not real people: {words}.")
        _print_power(power, study.settings)
    save_figure(power_figure(power, words), plot)
    err.print(f"Wrote {plot}")


def _print_power(power: "Power", settings: "StudySettings") -> None:
    from unanchor.analysis.wording import TextTable
    from unanchor.recruitment.money import show
    from unanchor.recruitment.pricing import estimate_cost

    def price(participants: int) -> str:
        cost = estimate_cost(participants, settings.recruitment)
        return show(cost.total, cost.currency) if cost else "-"

    aim = f"{power.target:.0%} power to find {power.goal.description}"
    if not (power.participants and power.curve):
        largest = max(point.participants for point in power.points)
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
            _share(power.curve.power(size).item()),
            price(size),
        )
        for size in sorted({*sizes, settings.participants})
    ]
    note = f"From {sum(point.studies for point in power.points):,} simulated studies."
    print_table(TextTable("Power by size", ["Participants", "Power", "Cost"], list(rows), note))


def _share(power: float) -> str:
    return f"{power:.0%}" if power < 0.99 else "over 99%"
