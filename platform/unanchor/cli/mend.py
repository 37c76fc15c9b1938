from pathlib import Path

import click

from unanchor.cli.console import out, study_argument


@click.command("mend")
@study_argument
@click.option("--reason", required=True, help="What was wrong. It goes into exports and reports.")
def command(folder: Path, reason: str) -> None:
    """Put a corrected ordering of your own into a frozen study, on record.

    Edit the class's file first. It is checked as a new one would be, and servers that are running
    use it from their next choice.
    """
    from unanchor.oversight.orderings import replace_orderings
    from unanchor.store.study_store import open_store
    from unanchor.study.folder import open_folder

    with open_store(folder) as store:
        for change in replace_orderings(store, open_folder(folder), reason, "command"):
            out.print(f"Replaced {change}.")
    out.print("Running servers use it from their next choice. Exports and reports will say so.")
