from pathlib import Path

import click

from unanchor.cli.console import out, study_argument


@click.command("unfreeze")
@study_argument
@click.argument("names", metavar="[ID]...", nargs=-1)
def command(folder: Path, names: tuple[str, ...]) -> None:
    """Undo your own tries of the open link.

    Name every id that has taken part; without any, it lists them. Their answers are kept as trial
    runs, and the study can be edited again. A study that has been launched stays frozen.
    """
    from unanchor.store.study_store import open_store
    from unanchor.store.tries import unfreeze

    with open_store(folder) as store:
        count = unfreeze(store, names)
    kept = "1 visit is now a trial run" if count == 1 else f"{count:,} visits are now trial runs"
    out.print(f"The study is no longer frozen, and {kept}.")
