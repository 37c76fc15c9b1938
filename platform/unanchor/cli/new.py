from pathlib import Path

import click

from unanchor.cli.console import out


@click.command("new")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--template",
    "--example",
    metavar="NAME",
    help="books (yes/no; the default), rating, labelling, warning, panel, products (evidence).",
)
@click.option(
    "--from",
    "pilot",
    metavar="PILOT_DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Take this study's settings, train on its decisions, and keep its participants out.",
)
def command(folder: Path, template: str | None, pilot: Path | None) -> None:
    """Write a study folder that runs as it is."""
    if pilot and template:
        raise click.UsageError("Give --template or --from, not both.")
    if pilot:
        from unanchor.export.follow_up import start_from_pilot
        from unanchor.study.folder import open_folder

        out.print(" ".join([f"Wrote {folder}.", *start_from_pilot(folder, pilot)]))
        out.print("Set `participants` and the budget in study.toml, then:")
        if open_folder(folder).settings.training.pilot:
            out.print(f"  unanchor train {folder}", style="bold")
    else:
        from unanchor.study.folder import DEFAULT_EXAMPLE
        from unanchor.study.scaffold import write_example

        write_example(folder, template or DEFAULT_EXAMPLE)
        out.print(f"Wrote {folder}. Put in your own items and texts, edit study.toml, then:")
    out.print(f"  unanchor check {folder}\n  unanchor serve {folder}", style="bold")
