"""Who is to be paid what, and who has to wait."""

import hashlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from unanchor.recruitment.campaign import describe, moves_real_money, tariff_of
from unanchor.recruitment.money import ZERO, from_cents, show, to_cents
from unanchor.recruitment.pay_request import (
    EVERYONE,
    SECONDS_FOR_A_BONUS_TO_SHOW,
    PayRequest,
    by_person,
    can_ask_return,
    check,
)
from unanchor.recruitment.providers.recruiter import Payer
from unanchor.recruitment.reconciling import Case, Standing
from unanchor.recruitment.spending import BONUS, PART, REWARD, committed, part_payment
from unanchor.recruitment.status import progress
from unanchor.store.launches import Launch
from unanchor.store.ledger import COSTING, Method, Total

Action = Literal[
    "approve",
    "send",
    "compensate",
    "reject",
    "ask to return",
    "mark paid",
    "mark unpaid",
    "waive",
    "wait",
]
SPENDS: tuple[Action, ...] = ("approve", "send", "compensate", "mark paid")
SECONDS_IN_THE_SANDBOX = 15
"""By when the sandbox shows a bonus."""


@dataclass(frozen=True)
class Line:
    case: Case
    action: Action
    purpose: str
    amount: Decimal
    method: Method
    why: str

    @property
    def digest(self) -> str:
        reason = self.why if self.action == "reject" else ""
        agreed = (self.case.person, self.action, self.purpose, to_cents(self.amount), reason)
        return hashlib.sha256(repr((agreed, self.method)).encode()).hexdigest()[:12]

    @property
    def is_in_doubt(self) -> bool:
        earlier = self.case.payments.get(self.purpose)
        return earlier is not None and earlier.status == "uncertain"

    @property
    def row(self) -> tuple[str, ...]:
        amount = f"{self.amount:,.2f}" if self.amount else ""
        who = self.case
        return who.worker_id, who.pseudonym, self.action, self.purpose, amount, self.why


LINE_HEADINGS = ("Worker", "Pseudonym", "Action", "For", "Amount", "Why")


@dataclass(frozen=True)
class PaymentPlan:
    launch: Launch
    lines: list[Line]
    waiting: list[Line]
    committed: Decimal
    over_budget: list[str]
    """For each group of payments that the budget cannot cover, what it would take."""
    notes: list[str]

    @property
    def spends_real_money(self) -> bool:
        return moves_real_money(self.launch)

    @property
    def digest(self) -> str:
        """Line by line, so that people who finish meanwhile do not spoil a confirmation."""
        return ".".join([self.launch.mode, *(line.digest for line in self.lines)])

    @property
    def rows(self) -> list[tuple[str, str]]:
        tariff, budget = tariff_of(self.launch), self.launch.terms.budget
        paying = [line for line in self.lines if line.action in SPENDS]
        amount = sum((line.amount for line in paying), ZERO)
        fees = sum((fee_of(self.launch, line) for line in paying), ZERO)
        rows = [
            ("Through", describe(self.launch)),
            ("Payments", f"{len(paying):,}, of {show(amount, tariff.currency)} together"),
            ("With fees and tax", show(amount + fees, tariff.currency)),
        ]
        if budget is not None:
            after = f"{self.committed:,.2f} of {show(budget, tariff.currency)}"
            rows.append(("Committed afterwards", after))
        return rows


def fee_of(launch: Launch, line: Line) -> Decimal:
    return ZERO if line.method == "by hand" else tariff_of(launch).fee(line.amount)


def draw_up(
    standing: Standing,
    payer: Payer | None,
    request: PayRequest,
    totals: list[Total],
    *,
    restored_at: float | None,
    listed_at: float | None,
) -> PaymentPlan:
    launch = standing.launch
    request = by_person(request, standing.cases)
    check(request, standing, payer)
    lines = [
        _apply_marks(line, request, is_unlisted=_came_after(case, launch, listed_at))
        for case in standing.cases
        for line in _lines_for(case, launch, request)
    ]
    if restored_at and payer and not payer.repeats_safely:
        lines = _hold_after_restore(lines, launch, restored_at)
    lines, over_budget, totals = _hold_to_budget(lines, launch, totals)
    notes = list(standing.notes)
    if repeats := _count_repeats(standing.cases, request):
        notes.append(f"{repeats} people already have this bonus. Give a --label to pay another.")
    if held_over := _count_held_over(lines, request):
        notes.append(
            f"This bonus is still waiting for {held_over:,} of them, and is not remembered: "
            "ask for it again later, with the same options."
        )
    return PaymentPlan(
        launch,
        [line for line in lines if line.action != "wait"],
        [line for line in lines if line.action == "wait"],
        committed(launch, totals),
        over_budget,
        notes,
    )


def _purposes(request: PayRequest) -> tuple[str, str]:
    """Of the flat bonus, and of the listed ones."""
    label = (request.label or "").strip().casefold()
    flat = f"{BONUS}: {label}" if label and request.bonus is not None else BONUS
    return flat, f"listed {BONUS}: {label}" if label else f"listed {BONUS}"


def _count_repeats(cases: list[Case], request: PayRequest) -> int:
    flat, listed = _purposes(request)
    return sum(
        (request.bonus is not None and _has(case, flat))
        or (case.person in request.bonuses and _has(case, listed))
        for case in cases
    )


def _count_held_over(lines: list[Line], request: PayRequest) -> int:
    """People whom a later `pay` without these options would pass over."""
    flat, listed = _purposes(request)
    asked = {listed} | ({flat} if request.bonus is not None else set())
    waiting = [line for line in lines if line.action == "wait" and line.purpose in asked]
    return len({line.case.person for line in waiting if not _has(line.case, line.purpose)})


def _has(case: Case, purpose: str) -> bool:
    return purpose in case.payments and case.payments[purpose].status != "failed"


def _lines_for(case: Case, launch: Launch, request: PayRequest) -> Iterator[Line]:
    if case.status == "submitted":
        yield _review(case, launch, request)
    for purpose, (amount, why) in _dues(case, launch, request).items():
        if amount > 0 and not _has(case, purpose):
            yield _route(Line(case, "send", purpose, amount, "bonus", why), request)
    for purpose, payment in case.payments.items():
        line = Line(case, "wait", purpose, from_cents(payment.cents), payment.method, "")
        if payment.status == "offered":
            yield replace(line, why="a compensation HIT is waiting to be claimed")
        elif payment.status == "uncertain" and payment.method == "compensation":
            yield replace(line, action="compensate", why="an earlier attempt was interrupted")
        elif payment.status == "uncertain":
            yield replace(line, why="uncertain: see the service, then --mark-paid or --mark-unpaid")


def _review(case: Case, launch: Launch, request: PayRequest) -> Line:
    reward = launch.terms.reward or ZERO
    refusal = "--ask-return" if can_ask_return(launch) else "--reject"
    line = Line(case, "approve", REWARD, reward, "approval", progress(case))
    if case.person in request.reject:
        return replace(line, action="reject", amount=ZERO, why=request.reject[case.person])
    if case.person in request.ask_return:
        return replace(line, action="ask to return", amount=ZERO)
    if _has(case, REWARD) and case.payments[REWARD].method != "approval":
        why = f"submitted after being paid by other means: {refusal}, or it is paid again"
        return replace(line, action="wait", why=why)
    if case.has_finished or case.person in request.approve:
        return line
    choices = "--approve, --ask-return" if can_ask_return(launch) else "--approve"
    why = f"submitted, {line.why}: {choices} or --reject"
    return replace(line, action="wait", why=why)


def _dues(case: Case, launch: Launch, request: PayRequest) -> dict[str, tuple[Decimal, str]]:
    """What they have earned besides an approval, by purpose."""
    terms, (flat, listed) = launch.terms, _purposes(request)
    dues = {
        purpose: (from_cents(payment.cents), "an earlier attempt failed")
        for purpose, payment in case.payments.items()
        if payment.status == "failed" and purpose not in (REWARD, PART)
    }
    if case.person in request.bonuses:
        dues[listed] = request.bonuses[case.person], "listed"
    is_rejected = case.status == "rejected" or case.person in request.reject
    if is_rejected or not (case.worker and case.worker_id):
        return dues
    if case.has_finished:
        if case.status not in ("submitted", "approved") or _has_claimed(case):
            part = case.payments.get(PART)
            earlier = from_cents(part.cents) if part and part.status in COSTING else ZERO
            dues[REWARD] = (terms.reward or ZERO) - earlier, "finished"
        if terms.bonus:
            dues[BONUS] = terms.bonus, "finished"
        if request.bonus is not None:
            dues[flat] = request.bonus, "finished"
    elif case.has_left or not case.worker.is_working:
        gets_reward = case.person in request.approve or _has(case, REWARD)
        dues[PART] = ZERO if gets_reward else part_payment(case.worker, terms), progress(case)
    return dues


def _has_claimed(case: Case) -> bool:
    return any(payment.method == "compensation" for payment in case.payments.values())


def _route(line: Line, request: PayRequest) -> Line:
    """Say how a payment can reach this person, or what it waits for."""
    case = line.case
    if case.came_by_link:
        return replace(line, action="wait", method="by hand", why=f"{line.why}: for you to pay")
    instead_of_approval = line.purpose in (REWARD, PART)
    is_early = case.status in (None, "working") or instead_of_approval
    if is_early and not (case.has_left or _has_claimed(case)):
        wait = "once they have submitted" if case.has_finished else "once they have returned it"
        return replace(line, action="wait", why=f"{line.why}: {wait}")
    if case.submission:
        left = ", but returned or timed out" * (line.purpose == REWARD and case.has_left)
        return replace(line, why=line.why + left)
    line = replace(line, method="compensation", why=f"{line.why}, but never submitted")
    if request.compensate and case.worker_id:
        return replace(line, action="compensate")
    return replace(line, action="wait", why=f"{line.why}: --compensate")


def _came_after(case: Case, launch: Launch, listed_at: float | None) -> bool:
    """Whether they came to be owed after the researcher's last list of people to pay by hand."""
    if not (listed_at and case.worker and case.came_by_link):
        return False
    patience = launch.terms.allowed_minutes * 60 if case.worker.is_working else 0
    return case.worker.last_seen + patience > listed_at


def _apply_marks(line: Line, request: PayRequest, *, is_unlisted: bool) -> Line:
    """The researcher's word on payments that we cannot make, or cannot confirm."""
    person = line.case.person
    if line.method == "approval":
        return line
    is_ours_to_settle = line.action == "wait" and line.method == "by hand"
    if person in request.mark_unpaid and line.is_in_doubt:
        return replace(line, action="mark unpaid", why="the next `pay` sends it again")
    if person in request.mark_paid and line.is_in_doubt:
        return replace(line, action="mark paid", why="you saw it on the service")
    if any(payment.status == "uncertain" for payment in line.case.payments.values()):
        return line  # their mark is about the payment in doubt
    marked = {*request.mark_paid, *request.waive}
    if is_unlisted and EVERYONE in marked and person not in marked:
        return replace(line, why="not on your last list: write another with --out, or name them")
    if person in request.mark_paid or (EVERYONE in request.mark_paid and is_ours_to_settle):
        return replace(line, action="mark paid", method="by hand", why="you paid it yourself")
    cannot_send = line.action == "wait" and line.method != "bonus"
    if person in request.waive or (EVERYONE in request.waive and cannot_send):
        return replace(line, action="waive", why="it will not be paid")
    return line


def _hold_after_restore(lines: list[Line], launch: Launch, restored_at: float) -> list[Line]:
    """The copy that was lost may have sent bonuses that the service does not show yet."""
    lag = SECONDS_IN_THE_SANDBOX if launch.sandbox else SECONDS_FOR_A_BONUS_TO_SHOW
    if (left := restored_at + lag - time.time()) <= 0:
        return lines
    why = f"just restored, so it may be on its way: pay again in {math.ceil(left / 60)} min"
    return [
        replace(line, action="wait", why=why) if line.action == "send" else line for line in lines
    ]


def _hold_to_budget(
    lines: list[Line], launch: Launch, totals: list[Total]
) -> tuple[list[Line], list[str], list[Total]]:
    """Each purpose is paid in full or not at all, so that a slip in a list favours nobody."""
    groups: dict[str, list[Line]] = {REWARD: [], BONUS: [], PART: []}
    for line in lines:
        if line.action in SPENDS and line.method != "approval" and not line.is_in_doubt:
            groups.setdefault(line.purpose, []).append(line)
    budget, currency = launch.terms.budget, tariff_of(launch).currency
    held, over_budget = set(), []
    for purpose, group in groups.items():
        cents = to_cents(sum((line.amount + fee_of(launch, line) for line in group), ZERO))
        with_group = [*totals, Total(purpose, "bonus", "paid", len(group), cents)]
        if group and budget is not None and (needed := committed(launch, with_group)) > budget:
            held |= {id(line) for line in group}
            over_budget.append(
                f'recruitment.budget: the {len(group)} payments for "{purpose}" need a budget of '
                f"{show(needed, currency)}, not {budget:,.2f}, so none of them is made."
            )
        else:
            totals = with_group
    return (
        [
            replace(line, action="wait", why="over the budget") if id(line) in held else line
            for line in lines
        ],
        over_budget,
        totals,
    )
