from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unanchor.cli.console import err, out, study_argument, warn
from unanchor.cli.recruiting import confirm, print_notes, print_rows, rehearsal_option, yes_option
from unanchor.errors import UnanchorError

if TYPE_CHECKING:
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
@click.option("--bonus", type=amount, help="For every finisher, in place of study.toml's.")
@click.option("--bonuses", type=FILE, help="A table with the columns participant and bonus.")
@click.option("--label", help="Names a further round of --bonus or --bonuses.")
@click.option("--compensate", is_flag=True, help="Post a HIT for each MTurk worker who is owed.")
@person_option("--approve", "Approve someone who submitted without finishing.")
@person_option("--ask-return", "Ask someone on Prolific to return their submission.")
@click.option("--reject", multiple=True, nargs=2, metavar="ID REASON", help="Reject one person.")
@person_option("--mark-paid", 'Record what you paid yourself, or saw paid. Links take "all".')
@person_option("--mark-unpaid", "Record that an uncertain bonus never arrived.")
@person_option("--waive", 'Record that a sum will not be paid. "all": those we cannot send.')
@click.option("--out", "plan_file", type=FILE, help="Write the plan as a table, and pay nothing.")
@rehearsal_option
@yes_option
def command(
    folder: Path,
    bonuses: Path | None,
    reject: tuple[tuple[str, str], ...],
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
    from unanchor.recruitment.pay_request import PayRequest
    from unanchor.recruitment.paying import pay, plan_payment

    if bonuses or plan_file:
        from unanchor.recruitment import lists

    listed = lists.read_bonuses(bonuses) if bonuses else {}
    request = PayRequest(bonuses=listed, reject=dict(reject), **asked)
    with open_campaign(folder, rehearsal=rehearsal, tell=warn) as campaign:
        if plan_file:
            plan = lists.write_plan(campaign, request, plan_file)
            print_notes([*plan.over_budget, *plan.notes])
            out.print(f"Wrote the plan to {plan_file}. Nothing was paid.")
            return
        plan = plan_payment(campaign, request)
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
            out.print(
                f"{len(result.done):,} done, {len(result.uncertain):,} uncertain, "
                f"{len(result.failed):,} failed.",
                style="bold",
            )
            if len(result.done) + len(result.uncertain) + len(result.failed) < len(plan.lines):
                out.print("The rest was no longer due: another command may have done it.")
            problems += [f"{line.case.worker_id}: {why}" for line, why in result.failed]
            problems += [
                f"{line.case.worker_id}: the {line.purpose} is uncertain, as the reply was lost. "
                "`unanchor status` settles it once the service shows it."
                for line in result.uncertain
            ]
    if problems:
        raise UnanchorError(*problems)


def print_plan(plan: "PaymentPlan") -> None:
    from unanchor.recruitment.payment_plan import LINE_HEADINGS

    for heading, lines in (("To do now", plan.lines), ("Waiting", plan.waiting)):
        if lines:
            out.print(f"{heading} ({len(lines):,})", style="bold")
            print_rows([LINE_HEADINGS, *(line.row for line in lines)], indent="  ")
            out.print()
    if plan.lines:
        print_rows(plan.rows)
    else:
        out.print("There is nothing to pay now.")
    if any(line.method == "by hand" for line in plan.waiting):
        out.print(
            "No money moves through a link. Pay these yourself from a list (--out FILE), "
            "then run --mark-paid all."
        )
    print_notes(plan.notes)
