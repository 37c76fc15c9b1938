"""Drawing up a payment plan, and carrying out what was confirmed of it."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

from unanchor.errors import UnanchorError
from unanchor.recruitment.account import OTHER, Account
from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.cashier import Cashier, Uncertain, Withheld
from unanchor.recruitment.pay_request import PayRequest
from unanchor.recruitment.payment_lines import Action, Line, key_of, line_about
from unanchor.recruitment.payment_plan import PaymentPlan, draw_up
from unanchor.recruitment.providers.calls import Refused, ServiceError
from unanchor.recruitment.receipts import review_receipt
from unanchor.recruitment.reconciling import is_in_doubt, is_unsettled, reconcile
from unanchor.store.ledger import IN_DOUBT, LISTING, Payment, last_done

OUTAGE = 5
"""After this many people in a row for whom the service gave no answer, the rest are left."""


@dataclass
class PayResult:
    done: list[Line] = field(default_factory=list)
    uncertain: list[Line] = field(default_factory=list)
    """The reply was lost. `status` and `pay` settle these by reading, once the service shows it."""
    failed: list[tuple[Line, str]] = field(default_factory=list)
    pending: int = 0
    """How many of `done` the service has accepted, but not yet shown as paid."""
    earlier: int = 0
    """How many of `done` and `uncertain` another run of the same plan had carried out."""
    lapsed: int = 0
    """Confirmed lines that were no longer due, and left nothing in the ledger."""

    @property
    def summary(self) -> str:
        counts = len(self.done), len(self.uncertain), len(self.failed)
        return "{:,} done, {:,} uncertain, {:,} failed.".format(*counts)

    @property
    def notes(self) -> list[str]:
        notes = {
            "had already been carried out, and nothing was paid again": self.earlier,
            "went to the service, which does not show the money yet. The next check of the "
            "study's status confirms it": self.pending,
            "no longer applied. Draw up the plan again to see what is due now": self.lapsed,
        }
        return [f"{count:,} of the lines {text}." for text, count in notes.items() if count]


def plan_payment(campaign: Campaign, request: PayRequest) -> PaymentPlan:
    has_bonus = request.bonus is not None or request.bonuses
    with campaign.alone():
        return _plan(campaign, request, lambda account: bool(has_bonus) or is_unsettled(account))


def _plan(
    campaign: Campaign, request: PayRequest, looks_at: Callable[[Account], bool]
) -> PaymentPlan:
    campaign.take_up_settings()
    standing = reconcile(campaign, looks_at)
    standing.notes.extend(campaign.ignored_edits(standing.launch))
    with campaign.store.read() as connection:
        listed_at = last_done(connection, LISTING)
    return draw_up(standing, campaign.recruiter(standing.launch).payer, request, listed_at)


def pay(
    campaign: Campaign,
    request: PayRequest,
    digest: str,
    on_progress: Callable[[], None] = lambda: None,
) -> PayResult:
    """Carry out those lines of the confirmed plan that are still due, and no others."""
    mode, *confirmed = digest.split(".")
    with campaign.alone():
        # The cashier reads each person's bonuses, just before paying them.
        plan = _plan(campaign, request, is_in_doubt)
        if plan.launch.mode != mode:
            raise UnanchorError("That plan was for the rehearsal or the live study, not this one.")
        agreed = set(confirmed)
        lines = [line for line in plan.lines if line.digest in agreed]
        result = _read_back(plan, agreed - {line.digest for line in lines})
        if not lines:
            return result
        with campaign.store.write() as connection:
            campaign.record(connection, plan.launch, "pay", _summary(lines))
        cashier, unanswered = Cashier(campaign, plan), 0
        for line in lines:
            if unanswered >= OUTAGE:
                result.failed.append((line, "Not tried, as the service has stopped answering."))
                continue
            try:
                result.pending += not cashier.carry_out(line)
            except (ServiceError, Withheld) as error:
                if isinstance(error, Uncertain):
                    result.uncertain.append(line)
                else:
                    result.failed.append((line, str(error)))
                unanswered = 0 if isinstance(error, Refused | Withheld) else unanswered + 1
            else:
                result.done.append(line)
                unanswered = 0
            on_progress()
        if any(line.action in ("reject", "complete") for line in result.done):
            # Rejections free places and completions fill them. `status` catches up if this fails.
            with contextlib.suppress(ServiceError):
                reconcile(campaign, is_in_doubt)
    return result


def _read_back(plan: PaymentPlan, digests: set[str]) -> PayResult:
    """What became of confirmed lines that are due no longer, as after a double click."""
    result, keys = PayResult(), {digest[:-6] for digest in digests}
    for account in plan.standing.accounts if keys else ():
        for payment in (*account.payments, *_reviews_under_way(plan, account)):
            if key_of(payment) in keys and payment.status != "failed":
                line = line_about(account, payment, _action_of(payment), "carried out before")
                (result.uncertain if payment.status in IN_DOUBT else result.done).append(line)
                is_processing = payment.method == "approval" and account.status == "processing"
                result.pending += is_processing or payment.status in ("sent", "offered")
                result.earlier += 1
    result.lapsed = max(0, len(digests) - result.earlier)
    return result


def _reviews_under_way(plan: PaymentPlan, account: Account) -> list[Payment]:
    """The ledger has no row for a review that the service is processing. It is one of these."""
    if account.status != "processing":
        return []
    return [review_receipt(plan.launch, account, each, 0) for each in ("paid", "rejected")]


def _action_of(payment: Payment) -> Action:
    if payment.status in ("rejected", "waived"):
        return "reject" if payment.status == "rejected" else "waive"
    actions: dict[str, Action] = {
        "approval": "approve",
        "compensation": "compensate",
        "by hand": "mark paid",
        "gift": "gift",
    }
    return actions.get(payment.method, "count" if payment.purpose == OTHER else "send")


def _summary(lines: list[Line]) -> str:
    """For the audit trail, which names people by pseudonym only."""
    parts = []
    for action in dict.fromkeys(line.action for line in lines):
        group = [line for line in lines if line.action == action]
        if action in ("approve", "send") or len(group) > 20:
            parts.append(f"{action} {len(group)} ({sum(line.amount for line in group):.2f})")
        else:
            parts.append(f"{action} {', '.join(line.account.pseudonym or '?' for line in group)}")
    return "; ".join(parts)
