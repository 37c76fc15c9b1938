from pathlib import Path

import click

from unanchor.cli.console import out, study_argument


@click.command("claim")
@study_argument
@click.option("--moved", is_flag=True, help="It is the study itself, and replaces the original.")
@click.option("--new", is_flag=True, help="It is another study, which starts with nobody.")
def command(folder: Path, moved: bool, new: bool) -> None:
    """Say whether a copied folder is the study moved, or a new one.

    Until then a copy can be exported and analysed, but not served, steered or paid from.
    """
    if moved == new:
        raise click.UsageError("Give either --moved or --new.")
    from unanchor.store.claiming import claim_as_moved, claim_as_new

    out.print(claim_as_moved(folder) if moved else claim_as_new(folder))
