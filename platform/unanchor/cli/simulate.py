"""`unanchor simulate`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unanchor.cli.console import out, study_argument
from unanchor.cli.crowd_options import (
    Strength,
    choose_crowd,
    crowd_options,
    open_for_simulation,
    unused_path,
)
from unanchor.cli.log_options import LogCommand, LogReader, log_options
from unanchor.cli.printing import print_label, print_table, refuse_to_replace
from unanchor.cli.progress import progress_bars

if TYPE_CHECKING:
    import pandas as pd

    from unanchor.simulation.crowds import Crowd


@click.command(cls=LogCommand)
@study_argument
@click.option(
    "--participants",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="How many to simulate [default: the study's participants].",
)
@click.option(
    "--out",
    "log_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The log to write; the plot goes beside it [default: a new file in DIR/simulations].",
)
@click.option("--force", is_flag=True, help="Replace an existing log and plot.")
@click.option("--url", help="Take part, as trial participants, in the study served here.")
@crowd_options
@log_options
def command(
    folder: Path,
    participants: int | None,
    log_path: Path | None,
    force: bool,
    url: str | None,
    raters: str | None,
    pilot: Path | None,
    strength: Strength,
    seed: int,
    log_reader: LogReader,
) -> None:
    """Run a study's conditions on simulated raters, and write their decisions as a log.

    The column options describe the pilot log.
    """
    from unanchor.plotting import save_figure
    from unanchor.simulation.figures import simulation_figure
    from unanchor.simulation.simulate import expected_results, simulate_study, summarise
    from unanchor.tables.write import write_table, writer_for

    if url and log_path:
        raise click.UsageError("With --url the study stores the decisions, so --out does nothing.")
    study, snapshot, pilot = open_for_simulation(folder, raters, pilot)
    log_path = log_path or unused_path(study, "simulated", ".csv")
    writer_for(log_path)
    plot_path = log_path.with_suffix(".png")
    for path in (log_path, plot_path):
        refuse_to_replace(path, force, pilot or folder)
    crowd, words = choose_crowd(snapshot, raters, pilot, strength, log_reader)
    participants = participants or study.settings.participants
    if url:
        _take_part(folder, url, crowd, participants, seed)
        return

    log = simulate_study(snapshot, crowd, participants, seed)
    with progress_bars() as progress:
        expected = expected_results(snapshot, crowd, seed, progress)
    table = summarise(expected)
    write_table(log, log_path)
    save_figure(simulation_figure(expected, table, words), plot_path)
    print_label(f"Simulated data, not real people: {words}.")
    out.print(f"Wrote {len(log):,} decisions by {participants:,} participants to {log_path}")
    out.print(f"Wrote {plot_path}")
    _print_table(table, are_ratings="rating" in log)
    out.print(f"\nSee what a study of this size would show: unanchor analyze {log_path}")


def _take_part(folder: Path, url: str, crowd: "Crowd", participants: int, seed: int) -> None:
    from unanchor.simulation.visits import take_part
    from unanchor.store.access import trial_query
    from unanchor.store.study_store import open_store

    with open_store(folder) as store:
        query, served = trial_query(store.study()), store.snapshot()
    with progress_bars() as progress:
        decisions = take_part(url, served, query, crowd, participants, seed, progress)
    out.print(f"{participants:,} simulated trial participants made {decisions:,} decisions.")
    out.print(f"They count towards nothing. See them: unanchor analyze {folder} --mode trial")


def _print_table(table: "pd.DataFrame", are_ratings: bool) -> None:
    from unanchor.analysis.wording import TextTable
    from unanchor.ordering.registry import BASELINE

    reference = BASELINE if BASELINE in table.index else table.index[0]
    baseline = table["error"][reference]
    meaning = (
        "how far a rating moved, in points,"
        if are_ratings
        else "the share of decisions that changed"
    )
    summary = TextTable(
        f"What to expect, from the same {table['raters'].iloc[0]:,} raters in every condition",
        ["Condition", "Order-induced error", f"Cut against {reference}", "Accuracy"],
        [
            [
                str(name),
                f"{row['error']:.4f}",
                f"{1 - row['error'] / baseline:.0%}" if baseline and name != reference else "-",
                f"{row['accuracy']:.3f}" if table["accuracy"].notna().all() else "-",
            ]
            for name, row in table.iterrows()
        ],
        f"Order-induced error is {meaning} because of what went before.",
    )
    print_table(summary)
