from pathlib import Path

import click

from unanchor.cli.console import out, study_argument, warn
from unanchor.cli.recruiting import rehearsal_option


@click.command("pause")
@study_argument
@rehearsal_option
def command(folder: Path, rehearsal: bool | None) -> None:
    """Stop new arrivals for now."""
    from unanchor.recruitment.campaign import open_campaign
    from unanchor.recruitment.control import pause

    with open_campaign(folder, rehearsal=rehearsal, tell=warn) as campaign:
        out.print(pause(campaign))
