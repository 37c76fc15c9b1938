from pathlib import Path

import click

from unanchor.cli.console import out, study_argument, warn
from unanchor.cli.recruiting import confirm, yes_option
from unanchor.errors import UnanchorError


@click.command("erase")
@study_argument
@click.argument("name", metavar="[ID]", required=False)
@click.option("--all-ids", is_flag=True, help="Erase everyone's recruiter ids, and keep answers.")
@yes_option
def command(folder: Path, name: str | None, all_ids: bool, yes: bool) -> None:
    """Erase one person's data, or all recruiter ids.

    ID is a pseudonym or a recruiter's id. It shows its plan and asks, and it erases nobody who
    may still be owed money.
    """
    if all_ids == (name is not None):
        raise click.UsageError("Give either one person's ID or --all-ids.")
    from unanchor.oversight.erasure import describe_erased_ids, erase, plan_erasure
    from unanchor.recruitment.campaign import Campaign
    from unanchor.store.study_store import open_store

    with open_store(folder) as store:
        Campaign(store, folder).take_up_settings()  # a reward just added is owed too
        if original := store.identity.original():
            warn(f"{folder} is a copy. The study itself, last seen at {original}, keeps the data.")
        plan = plan_erasure(store, name)
        if plan.ids:
            out.print(plan.summary, style="bold")
            for point in plan.points:
                out.print(f"  {point}")
            confirm("This cannot be undone. Go ahead?", yes)
        # Even with nothing to erase, this finishes an erasure that was interrupted.
        done = erase(store, plan, "command")
    out.print(describe_erased_ids(len(done.ids)) if all_ids else "Erased.", style="bold")
    if done.held_back:
        raise UnanchorError(done.held_back)
