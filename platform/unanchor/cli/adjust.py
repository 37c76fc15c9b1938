"""`unanchor adjust`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unanchor.cli.console import err, out, warn
from unanchor.cli.log_options import LogCommand, LogReader, log_argument, log_options
from unanchor.cli.printing import print_label, print_sentences, print_table, refuse_to_replace

if TYPE_CHECKING:
    from unanchor.analysis.adjustment import Method


@click.command(cls=LogCommand)
@log_argument
@click.option(
    "--out",
    "target",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The table to write: .csv, .tsv, .xlsx, .jsonl or .parquet.",
)
@click.option(
    "--method",
    type=click.Choice(["posterior", "veto", "paper"]),
    default="posterior",
    show_default=True,
)
@click.option(
    "--flag-share",
    type=click.FloatRange(0, 1),
    default=0.1,
    show_default=True,
    help="The share of decisions to flag for a second review.",
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="For the draws of veto and paper."
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@click.option("--force", is_flag=True, help="Replace an existing output file.")
@log_options
def command(
    paths: tuple[Path, ...],
    target: Path,
    method: "Method",
    flag_share: float,
    seed: int,
    as_json: bool,
    force: bool,
    log_reader: LogReader,
) -> None:
    """Copy a log, adding to each decision: adjusted, p_wrong and flagged."""
    from unanchor.analysis.adjustment import adjust
    from unanchor.tables.write import writer_for

    refuse_to_replace(target, force, *paths)
    writer_for(target)
    adjustment = adjust(log_reader.read(*paths), method, flag_share, seed)
    adjustment.write(target)
    for note in adjustment.notes:
        warn(note)
    if as_json:
        click.echo(json.dumps(adjustment.to_dict(), indent=2, allow_nan=False))
    else:
        print_label(adjustment.label)
        print_table(adjustment.table)
        out.print()
        print_sentences(adjustment.findings)
    err.print(f"Wrote {target}")
