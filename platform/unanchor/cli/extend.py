from pathlib import Path

import click

from unanchor.cli.console import study_argument, warn
from unanchor.cli.recruiting import confirm_places, rehearsal_option, report_places, yes_option


@click.command("extend")
@study_argument
@click.option(
    "--participants",
    metavar="TOTAL",
    type=click.IntRange(1, 1_000_000),
    help="The new target.  [default: the present one, or study.toml's if that is higher]",
)
@rehearsal_option
@yes_option
def command(folder: Path, participants: int | None, rehearsal: bool | None, yes: bool) -> None:
    """Add places, for a higher target or in place of work that cannot be used.

    It shows the most that this can cost, and asks.
    """
    from unanchor.recruitment.campaign import open_campaign
    from unanchor.recruitment.launching import extend, plan_extension

    with open_campaign(folder, rehearsal=rehearsal, tell=warn) as campaign:
        plan = plan_extension(campaign, participants)
        confirm_places(plan, yes)
        report_places(extend(campaign, plan.digest, participants))
