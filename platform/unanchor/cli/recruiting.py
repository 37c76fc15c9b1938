"""What the recruitment commands share."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from unanchor.cli.console import harmless, out, warn
from unanchor.errors import UnanchorError
from unanchor.recruitment.providers.registry import provider_named

if TYPE_CHECKING:
    from unanchor.recruitment.places_plan import PlacesPlan

yes_option = click.option("--yes", is_flag=True, help="Go ahead without asking.")
rehearsal_option = click.option(
    "--rehearsal/--live",
    default=None,
    help="Act on the sandbox rehearsal, or on the live study.  [default: the rehearsal, if there "
    "is one and no live launch]",
)


def print_rows(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Aligned columns that are never cut or wrapped, so that an id can be copied."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width)
        for row in rows
    )
    click.echo(harmless("\n".join(indent + line.rstrip() for line in lines)))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        warn(note)


def confirm(question: str, yes: bool) -> None:
    try:
        agreed = yes or click.confirm(harmless(question), err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo(err=True)
        raise UnanchorError("No terminal can answer that. To go ahead, add --yes.") from None
    if not agreed:
        raise click.Abort


def confirm_places(plan: "PlacesPlan", yes: bool) -> None:
    print_rows(plan.rows)
    print_notes(plan.notes)
    if plan.needs_confirming:
        is_real = plan.spends_real_money
        confirm("This spends real money. Go ahead?" if is_real else "Go ahead?", yes)


def report_places(plan: "PlacesPlan") -> None:
    launch = plan.launch
    if not provider_named(launch.recruiter).service:
        wanted = f"{launch.target:,}" if launch.target else "any number of"
        out.print(f"The study takes {wanted} participants.", style="bold")
        return
    news = f"Added {plan.added:,} places." if plan.added else "No place was added."
    state = "" if launch.state == "open" else f" Recruitment is {launch.state}."
    out.print(f"{news} In all, {launch.places:,} have been bought.{state}", style="bold")
    if launch.sandbox:
        out.print(f"Take part as a worker at {launch.sandbox}")
