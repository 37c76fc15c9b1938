import sys
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unanchor.cli.console import err, out, study_argument, warn
from unanchor.cli.recruiting import confirm, print_notes, print_rows, rehearsal_option, yes_option
from unanchor.errors import UnanchorError

if TYPE_CHECKING:
    from unanchor.recruitment.pay_request import PayRequest
    from unanchor.recruitment.payment_lines import Line
    from unanchor.recruitment.payment_plan import PaymentPlan

Command = Callable[..., None]
FILE = click.Path(dir_okay=False, path_type=Path)


def amount(text: str) -> Decimal:
    try:
        if (value := Decimal(text)).is_finite():
            return value
    except InvalidOperation:
        pass
    raise ValueError(f"{text} is not an amount such as 0.50.")


def person_option(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, multiple=True, metavar="ID", help=text)


@click.command("pay")
@study_argument
@click.option("--bonus", type=amount, help="A bonus for every finisher.")
@click.option("--instead", is_flag=True, help="--bonus replaces the higher one in study.toml.")
@click.option("--bonuses", type=FILE, help="A table with the columns participant and bonus.")
@click.option("--label", help="Names a further round of --bonus or --bonuses.")
@click.option("--compensate", is_flag=True, help="Post a HIT for each MTurk worker who is owed.")
@person_option("--approve", "Approve someone who submitted without finishing.")
@person_option("--ask-return", "Ask someone on Prolific to return their submission.")
@click.option("--reject", multiple=True, nargs=2, metavar="ID REASON", help="Reject one person.")
@person_option("--mark-paid", 'Record what you paid yourself, or saw paid. Links take "all".')
@person_option("--mark-unpaid", "Record that an uncertain bonus never arrived.")
@person_option("--waive", 'Record that a sum will not be paid. "all": those we cannot send.')
@person_option("--count", 'Count a payment that is not in the ledger towards a debt, or "all".')
@person_option("--gift", 'Record that such a payment settles nothing, or "all".')
@person_option("--release", 'Pay someone who timed out and could still submit, or "all".')
@click.option(
    "--received",
    multiple=True,
    type=(str, amount),
    metavar="ID TOTAL",
    help="Record what you have paid someone in all, if it is not what was due.",
)
@click.option("--out", "plan_file", type=FILE, help="Write the plan as a table, and pay nothing.")
@rehearsal_option
@yes_option
def command(
    folder: Path,
    bonuses: Path | None,
    reject: tuple[tuple[str, str], ...],
    received: tuple[tuple[str, Decimal], ...],
    compensate: bool,
    plan_file: Path | None,
    rehearsal: bool | None,
    yes: bool,
    **asked: Any,
) -> None:
    """Approve work and pay bonuses.

    It shows its plan, and asks. Nobody is paid twice for one thing, however often it is run.
    An ID is a worker id or a pseudonym.
    """
    from rich.progress import Progress

    from unanchor.recruitment.campaign import open_campaign
    from unanchor.recruitment.pay_request import EVERYONE, PayRequest
    from unanchor.recruitment.paying import pay, plan_payment

    if bonuses or plan_file:
        from unanchor.recruitment import lists

    listed = lists.read_bonuses(bonuses) if bonuses else {}
    asked["compensate"] = [EVERYONE] if compensate else []
    request = PayRequest(bonuses=listed, reject=dict(reject), received=dict(received), **asked)
    with open_campaign(folder, rehearsal=rehearsal, tell=warn) as campaign:
        if plan_file:
            plan, _ = settle_bonus(
                partial(lists.write_plan, campaign, path=plan_file), request, yes
            )
            print_notes([*plan.over_budget, *plan.notes])
            out.print(f"Wrote the plan to {plan_file}. Nothing was paid.")
            return
        plan, request = settle_bonus(partial(plan_payment, campaign), request, yes)
        print_plan(plan)
        problems = list(plan.over_budget)
        if plan.lines:
            if not yes:
                print_notes(plan.over_budget)
            is_real = plan.spends_real_money
            confirm("This cannot be undone. Go ahead?" if is_real else "Go ahead?", yes)
            with Progress(console=err, transient=True, disable=not err.is_terminal) as progress:
                task = progress.add_task("Paying", total=len(plan.lines))
                try:
                    result = pay(campaign, request, plan.digest, lambda: progress.advance(task))
                except KeyboardInterrupt:
                    raise UnanchorError(
                        "Interrupted, so some people may have been paid. Run the same command "
                        "again for the rest: nobody is paid twice."
                    ) from None
            out.print(result.summary, style="bold")
            for note in result.notes:
                out.print(note)
            problems += [f"{line.account.worker_id}: {why}" for line, why in result.failed]
            problems += [
                f"{line.account.worker_id}: the {line.purpose} is uncertain, as the reply was "
                "lost. `unanchor status` settles it once the service shows it."
                for line in result.uncertain
            ]
    if problems:
        raise UnanchorError(*problems)


def settle_bonus(
    draw_up: Callable[["PayRequest"], "PaymentPlan"], request: "PayRequest", yes: bool
) -> tuple["PaymentPlan", "PayRequest"]:
    """A higher --bonus replaces the study's own. A lower one would lose money, so it asks."""
    from unanchor.recruitment.pay_request import WhichBonus

    try:
        return draw_up(request), request
    except WhichBonus as doubt:
        answer = "instead"
        if doubt.asked < doubt.promised:
            if yes or not sys.stdin.isatty():
                raise
            choices = click.Choice(["on top", "instead"])
            answer = click.prompt(doubt.question, type=choices, err=True)
        label = doubt.label if answer == "on top" else None
        request = replace(request, instead=not label, label=label)
    return draw_up(request), request


def with_options(line: "Line") -> tuple[str, ...]:
    options = [f"--{choice.replace('_', '-')}" for choice in line.choices]
    if not options or line.method == "by hand":
        return line.row
    listed = " or ".join(filter(None, (", ".join(options[:-1]), options[-1])))
    return *line.row[:-1], f"{line.why} ({listed})"


def print_plan(plan: "PaymentPlan") -> None:
    from unanchor.recruitment.payment_lines import LINE_HEADINGS

    for heading, lines in (("To do now", plan.lines), ("Waiting", plan.waiting)):
        if lines:
            out.print(f"{heading} ({len(lines):,})", style="bold")
            print_rows([LINE_HEADINGS, *map(with_options, lines)], indent="  ")
            out.print()
    if plan.lines:
        print_rows(plan.rows)
    elif not plan.by_hand:
        out.print("There is nothing to pay now.")
    if plan.by_hand:
        out.print(
            f"{plan.by_hand_summary}. No money moves through a link. Pay these yourself from a "
            "list (--out FILE), then run --mark-paid all."
        )
    print_notes(plan.notes)
