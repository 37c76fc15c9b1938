"""Carrying out a payment plan, one person at a time."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import Campaign, tariff_of
from unanchor.recruitment.money import to_cents
from unanchor.recruitment.pay_request import PayRequest
from unanchor.recruitment.payment_plan import Line, PaymentPlan, draw_up, fee_of
from unanchor.recruitment.providers.calls import NoAnswer, Refused, ServiceError
from unanchor.recruitment.providers.recruiter import Payer, Submission
from unanchor.recruitment.reconciling import count_alike, note_decision, reconcile
from unanchor.recruitment.spending import is_over_budget
from unanchor.store.launches import Launch
from unanchor.store.ledger import (
    COSTING,
    LISTING,
    Payment,
    last_done,
    read_totals,
    write_payment,
)
from unanchor.store.schema import PaymentStatus

OUTAGE = 5
"""After this many people in a row for whom the service gave no answer, the rest are left."""


@dataclass
class PayResult:
    done: list[Line] = field(default_factory=list)
    uncertain: list[Line] = field(default_factory=list)
    """The reply was lost. `status` and `pay` settle these by reading, once the service shows it."""
    failed: list[tuple[Line, str]] = field(default_factory=list)


def plan_payment(campaign: Campaign, request: PayRequest) -> PaymentPlan:
    with campaign.alone():
        return _plan(campaign, request)


def _plan(campaign: Campaign, request: PayRequest) -> PaymentPlan:
    campaign.take_up_settings()
    standing = reconcile(campaign)
    standing.notes.extend(campaign.ignored_edits(standing.launch))
    with campaign.store.read() as connection:
        totals = read_totals(connection, standing.launch.mode)
        restored_at, listed_at = last_done(connection, "restore"), last_done(connection, LISTING)
    payer = campaign.recruiter(standing.launch).payer
    return draw_up(standing, payer, request, totals, restored_at=restored_at, listed_at=listed_at)


def pay(
    campaign: Campaign,
    request: PayRequest,
    digest: str,
    on_progress: Callable[[], None] = lambda: None,
) -> PayResult:
    """Carry out those lines of the confirmed plan that are still due, and no others."""
    result, unanswered = PayResult(), 0
    with campaign.alone():
        plan, confirmed = _plan(campaign, request), set(digest.split("."))
        if plan.launch.mode not in confirmed:
            raise UnanchorError("That plan was for the rehearsal or the live study, not this one.")
        lines = [line for line in plan.lines if line.digest in confirmed]
        if not lines:
            return result
        with campaign.store.write() as connection:
            campaign.record(connection, plan.launch, "pay", _summary(lines))
        cashier = Cashier(campaign, plan.launch)
        for line in lines:
            if unanswered >= OUTAGE:
                result.failed.append((line, "Not tried, as the service has stopped answering."))
                continue
            try:
                cashier.carry_out(line)
            except (ServiceError, OverBudget) as error:
                if line.is_in_doubt:
                    result.uncertain.append(line)
                else:
                    result.failed.append((line, str(error)))
                unanswered = 0 if isinstance(error, Refused | OverBudget) else unanswered + 1
            else:
                result.done.append(line)
                unanswered = 0
            on_progress()
        if any(line.action == "reject" for line in result.done):
            # This puts their places on offer again. If it fails, `status` does the same.
            with contextlib.suppress(ServiceError):
                reconcile(campaign)
    return result


def _summary(lines: list[Line]) -> str:
    """For the audit trail, which names people by pseudonym only."""
    parts = []
    for action in dict.fromkeys(line.action for line in lines):
        group = [line for line in lines if line.action == action]
        if action in ("approve", "send") or len(group) > 20:
            parts.append(f"{action} {len(group)} ({sum(line.amount for line in group):.2f})")
        else:
            parts.append(f"{action} {', '.join(line.case.pseudonym or '?' for line in group)}")
    return "; ".join(parts)


class OverBudget(UnanchorError):
    pass


class Cashier:
    def __init__(self, campaign: Campaign, launch: Launch) -> None:
        self._store = campaign.store
        self._launch = launch
        self._payer = campaign.recruiter(launch).payer

    def carry_out(self, line: Line) -> None:
        cents = to_cents(line.amount), to_cents(fee_of(self._launch, line))
        payment = Payment(
            self._launch.mode,
            line.case.person,
            line.purpose,
            line.method,
            "sending",
            *cents,
            tariff_of(self._launch).currency,
        )
        marks: dict[str, PaymentStatus] = {
            "mark paid": "paid",
            "mark unpaid": "failed",
            "waive": "waived",
        }
        if line.action in marks:
            earlier = line.case.payments[line.purpose] if line.is_in_doubt else payment
            self._write(line, earlier, marks[line.action], "uncertain", "offered")
            return
        assert self._payer, "a plan for links holds nothing but marks"
        if line.action == "compensate":
            self._compensate(self._payer, line, payment)
            return
        submission = line.case.submission
        assert submission
        if line.action == "send":
            self._send_bonus(self._payer, line, submission, payment)
        elif line.action == "ask to return":
            self._payer.ask_return(submission, "Didn't finish the study")
        else:
            # A repeat is harmless, so the ledger is written only once the service has confirmed.
            if line.action == "approve":
                self._payer.approve(submission)
            else:
                self._payer.reject(submission, line.why)
            with self._store.exclusive() as connection:
                note_decision(connection, self._launch, line.case, approved=line.action != "reject")

    def _send_bonus(self, payer: Payer, line: Line, submission: Submission, due: Payment) -> None:
        # It may have been paid on the service's site, or before a restore from a backup.
        if payer.has_bonus(submission, due, count_alike(line.case.payments, due, *COSTING)):
            self._write(line, due, "paid")
            return
        transfer = payer.prepare_bonus(submission, due)
        payment = due._replace(fee_cents=transfer.fee_cents)
        self._write(line, payment, "sending")
        try:
            transfer.send()
        except ServiceError as error:
            # A payer that repeats safely may have retried, so only a refusal is a sure no.
            is_doubtful = isinstance(error, NoAnswer) or (
                payer.repeats_safely and not isinstance(error, Refused)
            )
            self._write(line, payment, "uncertain" if is_doubtful else "failed", "sending")
            raise
        self._write(line, payment, "paid", "sending")

    def _compensate(self, payer: Payer, line: Line, payment: Payment) -> None:
        self._write(line, payment, "sending", "uncertain")
        try:
            reference = payer.compensate(line.case.worker_id, payment)
        except ServiceError as error:
            status: PaymentStatus = "failed" if isinstance(error, Refused) else "uncertain"
            self._write(line, payment, status, "sending")
            raise
        self._write(line, payment._replace(reference=reference), "offered", "sending")

    def _write(
        self, line: Line, payment: Payment, status: PaymentStatus, *over: PaymentStatus
    ) -> None:
        payment = payment._replace(status=status)
        with self._store.exclusive() as connection:
            write_payment(connection, payment, *over)
            if status == "sending" and is_over_budget(
                self._launch, read_totals(connection, payment.mode)
            ):
                raise OverBudget("With the fee that the service asks, this is over the budget.")
        line.case.payments[payment.purpose] = payment
