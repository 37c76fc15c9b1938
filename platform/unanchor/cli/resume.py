from pathlib import Path

import click

from unanchor.cli.console import out, study_argument, warn
from unanchor.cli.recruiting import rehearsal_option


@click.command("resume")
@study_argument
@rehearsal_option
def command(folder: Path, rehearsal: bool | None) -> None:
    """Let new arrivals in again."""
    from unanchor.recruitment.campaign import open_campaign
    from unanchor.recruitment.control import resume

    with open_campaign(folder, rehearsal=rehearsal, tell=warn) as campaign:
        out.print(resume(campaign))
