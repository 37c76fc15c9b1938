"""`unanchor rank`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unanchor.cli.console import err, warn
from unanchor.cli.log_options import LogCommand, LogReader, log_argument, log_options
from unanchor.cli.printing import print_label, print_sentences, print_table, refuse_to_replace

if TYPE_CHECKING:
    import pandas as pd

ROWS_PRINTED = 12
_TABLE = click.Path(dir_okay=False, path_type=Path)


@click.command(cls=LogCommand)
@log_argument
@click.option(
    "--out",
    "target",
    type=_TABLE,
    help="The table of items to write: .csv, .tsv, .xlsx, .jsonl or .parquet.",
)
@click.option("--raters-out", type=_TABLE, help="Also write a table of the raters' habits.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many will be chosen. Adds each item's chance of belonging among them.",
)
@click.option(
    "--more",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many items to mark for another review [default: up to a tenth of the answers].",
)
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
@click.option("--force", is_flag=True, help="Replace existing output files.")
@log_options
def command(
    paths: tuple[Path, ...],
    target: Path | None,
    raters_out: Path | None,
    top: int | None,
    more: int | None,
    as_json: bool,
    force: bool,
    log_reader: LogReader,
) -> None:
    """Estimate each item fairly, allowing for who judged it, and when."""
    from unanchor.analysis.ranking import rank
    from unanchor.tables.write import write_table, writer_for

    if target and raters_out and target.resolve() == raters_out.resolve():
        raise click.UsageError("--out and --raters-out name the same file.")
    for path in filter(None, (target, raters_out)):
        refuse_to_replace(path, force, *paths)
        writer_for(path)
    ranking = rank(log_reader.read(*paths, needs_order=False), top, more)
    for warning in ranking.warnings:
        warn(warning)
    if as_json:
        click.echo(json.dumps(ranking.to_dict(), indent=2, allow_nan=False))
    else:
        print_label(ranking.label)
        print_sentences(ranking.findings)
        _print_start("Items", ranking.items, "--out")
        _print_start("Raters", ranking.raters, "--raters-out")
    for file, table in ((target, ranking.items), (raters_out, ranking.raters)):
        if file:
            write_table(table, file)
            err.print(f"Wrote {file}")


def _print_start(title: str, table: "pd.DataFrame", option: str) -> None:
    from unanchor.analysis.wording import TextTable, number

    rows = [
        [number(cell, ".2f") if isinstance(cell, float) else str(cell) for cell in row]
        for row in table.head(ROWS_PRINTED).itertuples(index=False)
    ]
    note = f"The first {len(rows)} of {len(table):,}; {option} holds them all."
    print_table(TextTable(title, list(table.columns), [*rows], note * (len(rows) < len(table))))
