from pathlib import Path
from typing import Any

import click

from unanchor.cli import console
from unanchor.spelling import count


@click.command("export")
@console.study_argument
@click.option(
    "--out",
    required=True,
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write the files.",
)
@click.option(
    "--format",
    type=click.Choice(["csv", "xlsx", "parquet"], case_sensitive=False),
    default="csv",
    show_default=True,
)
@click.option(
    "--mode",
    type=click.Choice(["live", "trial", "sandbox"], case_sensitive=False),
    default="live",
    show_default=True,
    help="Real participants, your own trial runs, or a sandbox rehearsal.",
)
@click.option("--with-ids", is_flag=True, help="Add worker ids, submission ids and codes.")
@click.option(
    "--bundle",
    is_flag=True,
    help="For publishing: add materials, weights, lag columns and scripts, and drop typed text.",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier export in FOLDER.")
def command(folder: Path, out: Path, **options: Any) -> None:
    """Write the decisions and participants as tables, with a codebook and a manifest.

    It is safe while the study runs: all tables show the same moment.
    """
    from unanchor.export.files import export_study
    from unanchor.store.audit import record_look

    export = export_study(folder, out, **options)
    record_look(folder, "command", "export", options["mode"], "with ids" * options["with_ids"])
    for file in export.files:
        rows = export.rows.get(file.name)
        size = "" if rows is None else f" ({count(rows, 'row')})"
        console.out.print(f"{file}{size}")
    for note in export.notes:
        console.warn(note)
