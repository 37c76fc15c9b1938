"""What to do about one person's account, and what it has to wait for."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, Self

from unanchor.recruitment.account import BONUS, OTHER, REWARD, WORK, Account, Due
from unanchor.recruitment.campaign import provider_of
from unanchor.recruitment.money import ZERO, from_cents, to_cents
from unanchor.recruitment.pay_request import Decision, PayRequest, can_ask_return, time_left
from unanchor.recruitment.receipts import new_payment, review_receipt
from unanchor.recruitment.standing import Standing, can_complete
from unanchor.store.launches import Launch
from unanchor.store.ledger import Method, Payment
from unanchor.store.schema import PaymentStatus

Action = Literal[
    "approve",
    "complete",
    "send",
    "compensate",
    "reject",
    "ask to return",
    "mark paid",
    "mark unpaid",
    "waive",
    "count",
    "gift",
    "wait",
]

SENDS: tuple[Action, ...] = ("complete", "send", "compensate")
"""The actions that move money which no paid place has set aside."""
_OUTCOMES: dict[Action, PaymentStatus] = {
    **dict.fromkeys(("approve", "complete", "send", "mark paid", "count", "gift"), "paid"),
    "compensate": "offered",
    "reject": "rejected",
    "mark unpaid": "failed",
    "waive": "waived",
}
LINE_HEADINGS = ("Worker", "Pseudonym", "Action", "For", "Amount", "Why")
SECONDS_TO_SUBMIT_LATE = 24 * 3600
"""How long someone who timed out must have been gone before their work is paid by bonus."""


@dataclass(frozen=True)
class Line:
    account: Account
    action: Action
    due: Due
    method: Method
    why: str
    choices: tuple[Decision, ...] = ()
    """What the researcher can say to end the wait."""
    payment: Payment | None = None
    """The ledger's row, if the line is about one that is already there."""
    is_unlisted: bool = False
    """It came to be owed after the researcher took their last list of people to pay by hand."""

    @property
    def name(self) -> str:
        """By which a request can name them."""
        return self.account.pseudonym or self.account.worker_id

    @property
    def purpose(self) -> str:
        return self.due.purpose

    @property
    def amount(self) -> Decimal:
        return self.due.amount

    @property
    def digest(self) -> str:
        """It begins with the `key_of` the row that carrying it out leaves in the ledger."""
        row = self.payment or (self.account.approval if self.method == "approval" else None)
        number = row.number if row else self.account.next_number(self.purpose)
        how = _hash(self.action, self.method, self.why if self.action == "reject" else "")
        return _hash(self.account.person, self.purpose, number, to_cents(self.amount)) + how[:6]

    @property
    def row(self) -> tuple[str, ...]:
        amount = f"{self.amount:,.2f}" if self.amount else ""
        who = self.account
        return who.worker_id, who.pseudonym, self.action, self.purpose, amount, self.why

    def entry(self, launch: Launch, at: float = 0) -> Payment | None:
        """The ledger's row, if all goes well."""
        if not (status := _OUTCOMES.get(self.action)):
            return None
        if self.payment:
            return self.payment._replace(method=self.method, status=status)
        if self.method == "approval":
            return review_receipt(launch, self.account, status, at)
        return new_payment(launch, self.account, self.due, self.method, status, at)

    def waits(self, why: str, *choices: Decision) -> Self:
        return replace(self, action="wait", why=why, choices=choices)


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def key_of(payment: Payment) -> str:
    return _hash(payment.person, payment.purpose, payment.number, payment.cents)


def line_about(account: Account, payment: Payment, action: Action, why: str) -> Line:
    due = Due(payment.purpose, from_cents(payment.cents), from_cents(payment.earned_cents))
    return Line(account, action, due, payment.method, why, payment=payment)


def lines_for(
    account: Account, standing: Standing, request: PayRequest, listed_at: float | None
) -> Iterator[Line]:
    """`listed_at` is when the researcher last took a list of people to pay by hand."""
    grants = request.bonuses_for(account)
    if request.names("approve", account):
        grants[REWARD] = account.offer.reward
    account = replace(account, grants=grants) if grants else account

    if answers := list(_explain(account, request)):
        yield from answers
        account = account.with_payments(
            line.payment._replace(method=line.method) for line in answers if line.payment
        )
    if (more := request.received.get(account.person, ZERO) - account.received()) > 0:
        yield Line(account, "mark paid", Due(OTHER, more, ZERO), "by hand", "you paid it yourself")
        return

    lines = list(_review(account, standing, request)) if account.status == "submitted" else []
    if request.names("reject", account):
        account = replace(account, status="rejected")
    for due in account.dues:
        if not (account.status == "submitted" and account.is_paid_by_review(due)):
            line = _route(account, due, standing, request)
            if _came_after(account, standing, listed_at):
                line = replace(line, is_unlisted=True, why=f"{line.why}; not on your last list")
            lines.append(_apply_marks(line, request))
    yield from (_hold(line, standing) for line in lines)
    yield from (_follow(account, payment, standing, request) for payment in account.under_way)


def _explain(account: Account, request: PayRequest) -> Iterator[Line]:
    """The researcher's word on payments that we did not make. A name outweighs "all"."""
    # If the researcher says that they paid this person, these payments are that money.
    is_theirs = account.person in request.received or (
        request.names("mark_paid", account) and not account.under_way
    )
    counts = (is_theirs or request.says("count", account)) and not request.names("gift", account)
    for payment in account.unexplained:
        if counts:
            why = "it goes towards what they are owed"
            yield replace(line_about(account, payment, "count", why), method="bonus")
        elif request.says("gift", account):
            yield replace(line_about(account, payment, "gift", "it settles nothing"), method="gift")


def _review(account: Account, standing: Standing, request: PayRequest) -> Iterator[Line]:
    reward, takes_returns = account.offer.reward, can_ask_return(standing.launch)
    line = Line(account, "approve", Due(REWARD, reward, reward), "approval", account.progress)
    unpaid = replace(line, due=Due(REWARD, ZERO, ZERO))
    was_asked = account.submission is not None and account.submission.return_requested
    if request.names("reject", account):
        yield replace(unpaid, action="reject", why=request.reject[account.person])
    elif account.approval_would_overpay:
        why = f"submitted after being paid {account.received(*WORK, OTHER):.2f}"
        if takes_returns and not was_asked:
            yield replace(unpaid, action="ask to return", why=why)
        else:
            service = provider_of(standing.launch).title
            unless = "they return it, as asked" if was_asked else "it is rejected"
            yield line.waits(f"{why}: {service} pays this too, unless {unless}", "reject")
    elif request.names("ask_return", account):
        yield replace(unpaid, action="ask to return")
    elif REWARD in account.earned:
        yield line
    elif takes_returns and not was_asked:
        yield line.waits(f"submitted, {line.why}", "approve", "ask_return", "reject")
    else:
        asked = ", and asked to return it" if was_asked else ""
        yield line.waits(f"submitted, {line.why}{asked}", "approve", "reject")


def _route(account: Account, due: Due, standing: Standing, request: PayRequest) -> Line:
    """Say how a payment can reach this person, or what it waits for."""
    line = Line(account, "send", due, "bonus", _reason(account, due))
    if not due.amount:
        return replace(line, action="count")
    if account.came_by_link:
        line = replace(line, method="by hand")
        return line.waits(f"{line.why}: for you to pay", "mark_paid", "waive")
    if account.status == "processing":
        return line.waits(f"{line.why}: once the service has carried out the review")
    is_topping_up = account.status == "submitted" and due.purpose == REWARD
    is_early = account.status in (None, "working") or (due.purpose in WORK and not is_topping_up)
    if is_early and not account.has_left:
        wait = "once they have submitted" if account.has_finished else "once they have returned it"
        return line.waits(f"{line.why}: {wait}")
    if not (submission := account.submission):
        line = replace(line, method="compensation", why=f"{line.why}, but never submitted")
        if request.says("compensate", account) and account.worker_id:
            return replace(line, action="compensate")
        return line.waits(line.why, "compensate", "waive")
    if due.purpose not in WORK or account.status != "left":
        return line
    line = replace(line, why=f"{line.why}, {'timed out' if submission.may_submit else 'returned'}")
    if can_complete(account):
        return replace(line, action="complete", method="approval")
    if submission.may_submit and not request.says("release", account):
        timed_out = (submission.started_at or 0) + standing.launch.terms.allowed_minutes * 60
        gone_since = max(timed_out, account.worker.last_seen if account.worker else 0)
        if (left := gone_since + SECONDS_TO_SUBMIT_LATE - standing.now) > 0:
            why = f"held for {time_left(left)}, as a late submission would be paid as well"
            return line.waits(f"{line.why}: {why}", "release")
    return line


def _reason(account: Account, due: Due) -> str:
    why = "listed" if due.purpose.startswith("listed") else account.progress
    if any(each.purpose == due.purpose and each.status == "failed" for each in account.payments):
        why += ", and an earlier attempt failed"
    if due.purpose == BONUS and account.offer.bonus not in (ZERO, due.earned):
        why += f", in place of {account.offer.bonus:.2f}"
    if due.amount < due.earned:
        why += f", and has had {due.earned - due.amount:.2f} of {due.earned:.2f}"
    return why


def _came_after(account: Account, standing: Standing, listed_at: float | None) -> bool:
    """Whether they came to be owed after the researcher's last list of people to pay by hand."""
    if not (listed_at and account.worker and account.came_by_link):
        return False
    patience = standing.launch.terms.allowed_minutes * 60 if account.is_working else 0
    return account.worker.last_seen + patience > listed_at


def _apply_marks(line: Line, request: PayRequest) -> Line:
    """The researcher's word on a sum that we cannot send, or that they settled themselves."""
    account = line.account
    if any(payment.status == "uncertain" for payment in account.payments) or not line.amount:
        return line  # their mark is about the payment in doubt
    is_named = request.names("mark_paid", account) or request.names("waive", account)
    if line.action != "wait" and not is_named:
        return line
    if line.is_unlisted and not is_named:
        return line
    applies = request.names if is_named else request.says
    marked = replace(line, method="by hand", choices=())
    if applies("mark_paid", account) and (is_named or "mark_paid" in line.choices):
        return replace(marked, action="mark paid", why="you paid it yourself")
    if applies("waive", account) and (is_named or "waive" in line.choices):
        return replace(marked, action="waive", why="it will not be paid")
    return line


def _hold(line: Line, standing: Standing) -> Line:
    """Money waits while we cannot be sure what they have had."""
    account = line.account
    if line.action not in ("approve", *SENDS):
        return line
    if found := sum(from_cents(payment.cents) for payment in account.unexplained):
        why = f"they were paid {found:.2f} that is not in our ledger. Does it count towards this?"
        return line.waits(why, "count", "gift")
    could_repeat = line.action != "approve" or _was_late(account, standing)
    if could_repeat and (left := standing.blind_until - time.time()) > 0:
        why = f"just restored, so a bonus may be on its way to them: wait {time_left(left)}"
        return line.waits(why)
    return line


def _was_late(account: Account, standing: Standing) -> bool:
    """Only someone who had timed out can have been paid for their work before its review."""
    found = account.submission
    if not (found and found.started_at and found.submitted_at):
        return False
    return found.submitted_at - found.started_at > standing.launch.terms.allowed_minutes * 60


def _follow(account: Account, payment: Payment, standing: Standing, request: PayRequest) -> Line:
    """A payment that is under way."""
    line = line_about(account, payment, "wait", "sent, and the service does not show it yet")
    if payment.status == "sent":
        return line
    if request.names("mark_paid", account):
        return replace(line, action="mark paid", why="you saw it on the service")
    if payment.status == "offered":
        has_expired = payment.reference in standing.records.expired
        if (request.says if has_expired else request.names)("waive", account):
            return replace(line, action="waive", why="you do not expect it to be claimed")
        if not has_expired:
            return line.waits("a compensation HIT is waiting to be claimed")
        line = line.waits("their compensation HIT expired unclaimed", "compensate", "waive")
        says_renew = request.says("compensate", account)
        return replace(line, action="compensate", choices=()) if says_renew else line
    if request.names("mark_unpaid", account):
        return replace(line, action="mark unpaid", why="the next plan sends it again")
    if payment.method == "compensation":
        return replace(line, action="compensate", why="an earlier attempt was interrupted")
    return line.waits("uncertain: look on the service", "mark_paid", "mark_unpaid")
