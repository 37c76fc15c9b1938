import json
from pathlib import Path

import click

from unanchor.cli.console import out, study_argument, warn
from unanchor.cli.recruiting import print_notes, print_rows, rehearsal_option


@click.command("status")
@study_argument
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@rehearsal_option
def command(folder: Path, as_json: bool, rehearsal: bool | None) -> None:
    """Compare the service's records with the study's.

    It frees the places of people who have left, and settles payments in doubt. It buys nothing.
    """
    from unanchor.oversight.orderings import ordering_warnings
    from unanchor.recruitment.campaign import open_campaign
    from unanchor.recruitment.status import Advice, status

    with open_campaign(folder, rehearsal=rehearsal, tell=warn) as campaign:
        found = status(campaign)
        with campaign.store.read() as connection:
            found.advice.extend(map(Advice, ordering_warnings(connection, found.mode)))
    if as_json:
        click.echo(json.dumps(found.to_dict(), indent=2))
        return
    print_rows(found.rows)
    for heading, people in found.lists.items():
        out.print(f"\n{heading} ({len(people):,})", style="bold")
        print_rows(people, indent="  ")
    print_notes(map(str, found.advice))
