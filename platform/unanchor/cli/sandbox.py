from functools import partial
from typing import Any

import click

from unanchor.cli.console import out


@click.command("sandbox")
@click.option("--port", default=8100, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--fail-rate",
    default=0.0,
    show_default=True,
    type=click.FloatRange(0, 1),
    help="The share of API calls that fail.",
)
@click.option(
    "--fault",
    "kinds",
    multiple=True,
    type=click.Choice(["throttle", "error", "lost"]),
    help="How they fail; a lost reply comes after the call took effect.  [default: all three]",
)
@click.option("--seed", default=0, show_default=True, help="Decides which calls fail.")
@click.option("--funds", default=100_000, show_default=True, type=click.IntRange(0))
@click.option("--currency", default="USD", type=click.Choice(["USD", "GBP"]), help="Prolific's.")
def command(
    port: int, fail_rate: float, kinds: tuple[str, ...], seed: int, funds: int, currency: str
) -> None:
    """Serve a local stand-in for Prolific and MTurk. It forgets everything when it stops."""
    from unanchor.web.server import base_url, claim_address, run_server, when_listening

    host, port = claim_address("127.0.0.1", port)
    url = base_url(host, port)

    def announce() -> None:
        out.print(f"The sandbox is at {url} (Ctrl+C stops it)", style="bold")
        out.print("With the study being served, rehearse it:")
        out.print(f"  unanchor launch DIR --to prolific --sandbox {url} --public-url STUDY_URL")

    when_listening(host, port, announce)
    faults = {"rate": fail_rate, "seed": seed} | ({"kinds": kinds} if kinds else {})
    run_server(partial(_create_app, faults, funds, currency), host, port)


def _create_app(faults: dict[str, Any], funds: int, currency: str) -> Any:
    from unanchor.recruitment.sandbox.app import create_sandbox
    from unanchor.recruitment.sandbox.faults import FaultPlan
    from unanchor.web.gateway import Gateway

    return Gateway(create_sandbox(FaultPlan(**faults), funds, currency))
