from pathlib import Path

import click

from unanchor.cli.console import out, study_argument, warn
from unanchor.cli.recruiting import rehearsal_option


@click.command("stop")
@study_argument
@rehearsal_option
def command(folder: Path, rehearsal: bool | None) -> None:
    """End recruitment; people already working can finish."""
    from unanchor.recruitment.campaign import open_campaign
    from unanchor.recruitment.control import stop

    with open_campaign(folder, rehearsal=rehearsal, tell=warn) as campaign:
        out.print(stop(campaign))
