"""One person's account: what they have earned, less what they have received."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, Self

from unanchor.recruitment.earnings import Offer, part_payment
from unanchor.recruitment.money import ZERO, from_cents
from unanchor.recruitment.providers.recruiter import Submission
from unanchor.store.ledger import UNDER_WAY, Payment, Whereabouts
from unanchor.store.workers import Worker

REWARD, PART, BONUS = "reward", "part payment", "bonus"
WORK = (REWARD, PART)
OTHER = "other payment"
"""The purpose of money that reached them without a line of ours. It goes towards any debt."""


class Due(NamedTuple):
    purpose: str
    amount: Decimal
    earned: Decimal
    """More than `amount` where earlier payments cover a part."""


@dataclass(frozen=True)
class Account:
    person: str
    offer: Offer
    worker: Worker | None
    came_by_link: bool
    status: Whereabouts | None
    """None while the service has said nothing of them, or they are at work on a link."""
    payments: tuple[Payment, ...]
    submission: Submission | None = None
    """Known only just after the service has been asked."""
    grants: Mapping[str, Decimal] = field(default_factory=dict)
    """By purpose, what the researcher is now asking that they get."""

    @property
    def worker_id(self) -> str:
        if self.submission:
            return self.submission.worker_id
        return (self.worker and self.worker.worker_id) or ""

    @property
    def pseudonym(self) -> str:
        return self.worker.pseudonym if self.worker else ""

    @property
    def has_finished(self) -> bool:
        return self.worker is not None and self.worker.stage == "finished"

    @property
    def is_working(self) -> bool:
        """Our pages would still let them go on."""
        return self.worker is not None and self.worker.is_working

    @property
    def has_left(self) -> bool:
        return self.status in ("left", "vanished", "claimed")

    @property
    def fills_paid_place(self) -> bool:
        """The service has paid them the reward, or may do so without being asked."""
        if self.status is None:
            return self.has_finished and not self.came_by_link
        return self.status in ("working", "submitted", "processing", "approved")

    @property
    def has_usable_work(self) -> bool:
        """An id that no service vouches for has none."""
        is_real = self.came_by_link or self.status not in (None, "working", "vanished", "rejected")
        return self.worker is not None and self.worker.is_usable and is_real

    @property
    def is_complete(self) -> bool:
        """Counts towards the target. Of two who finished in one place, only its holder does."""
        worker = self.worker
        return bool(
            worker and self.has_usable_work and (worker.holds_place or worker.place is None)
        )

    @property
    def progress(self) -> str:
        if not (worker := self.worker):
            return "never consented"
        if self.has_finished and worker.withdrawn_at:
            return "withdrew on the last page"
        if worker.stage in ("declined", "screened_out", "finished"):
            return worker.stage.replace("_", " ")
        verb = "withdrew" if worker.stage == "withdrawn" else "stopped"
        return f"{verb} after {worker.answered} of {worker.steps}"

    @property
    def unexplained(self) -> list[Payment]:
        return [each for each in self.payments if each.method == "unexplained"]

    @property
    def under_way(self) -> list[Payment]:
        return [each for each in self.payments if each.status in UNDER_WAY]

    @property
    def approval(self) -> Payment | None:
        """The service's own review. A failed one means that it refused to complete their work."""
        return next((each for each in self.payments if each.method == "approval"), None)

    def has(self, purpose: str) -> bool:
        return any(each.purpose == purpose and each.status != "failed" for each in self.payments)

    def next_number(self, purpose: str) -> int:
        """A payment that failed is tried again under its own number."""
        rows = [each for each in self.payments if each.purpose == purpose]
        again = (row.number for row in rows if row.status == "failed" and row.method != "approval")
        return next(again, max((row.number for row in rows), default=0) + 1)

    def with_payments(self, payments: Iterable[Payment]) -> Self:
        rows = {(each.purpose, each.number): each for each in (*self.payments, *payments)}
        return replace(self, payments=tuple(rows.values()))

    def received(self, *purposes: str) -> Decimal:
        """For these purposes, or for any."""
        return from_cents(
            sum(
                each.cents
                for each in self.payments
                if each.settles_debt and (each.purpose in purposes or not purposes)
            )
        )

    @cached_property
    def earned(self) -> dict[str, Decimal]:
        """By purpose. The first payment for a reward or a bonus fixes what it comes to."""
        earned = {}
        if self.worker and self.worker.worker_id and self.status != "rejected":
            if self.has_finished:
                earned = {REWARD: self.offer.reward, BONUS: self.offer.bonus}
            else:
                earned = {PART: part_payment(self.worker, self.offer)}
        for payment in self.payments:
            if payment.number == 1 and payment.purpose not in (PART, OTHER):
                is_void = payment.status == "rejected" and self.status != "rejected"
                if not is_void:
                    earned[payment.purpose] = from_cents(payment.earned_cents)
        earned |= {key: amount for key, amount in self.grants.items() if not self.has(key)}
        if REWARD in earned:
            earned.pop(PART, None)
        return earned

    @cached_property
    def _balances(self) -> dict[str, Decimal]:
        """Earned less received or waived, by purpose. It is negative where they have had more."""
        work = REWARD if REWARD in self.earned else PART
        balances = {work: ZERO, OTHER: ZERO} | self.earned
        if not self.payments:
            return balances
        for purpose in balances:
            balances[purpose] -= self.received(*(WORK if purpose == work else [purpose]))
        for payment in self.payments:
            if payment.status == "waived" and payment.purpose in balances:
                balance = balances[payment.purpose]
                balances[payment.purpose] -= min(max(balance, ZERO), from_cents(payment.cents))
        return balances

    @cached_property
    def dues(self) -> list[Due]:
        """What they are owed. What they had beyond one purpose goes towards the others."""
        balances = self._balances
        credit = -sum((each for each in balances.values() if each < 0), ZERO)
        dues = []
        # Credit goes first where it was used before, and last to the reward, which a service
        # approves only whole.
        for purpose in sorted(balances, key=lambda key: (key in WORK, not self.has(key))):
            if (balance := balances[purpose]) > 0:
                covered = min(credit, balance)
                credit -= covered
                if balance > covered or (purpose in self.grants and not self.has(purpose)):
                    dues.append(Due(purpose, balance - covered, self.earned[purpose]))
        # Someone who is still at it has no part payment yet.
        is_busy = self.is_working and not self.has_left
        dues = [due for due in dues if not (due.purpose == PART and is_busy)]
        return sorted(dues, key=lambda due: due.purpose not in WORK)

    @property
    def owed(self) -> Decimal:
        return sum((due.amount for due in self.dues), ZERO)

    @property
    def approval_would_overpay(self) -> bool:
        """An approval pays the whole reward, whatever they have had already."""
        due = next((due.amount for due in self.dues if due.purpose == REWARD), ZERO)
        return self.received(*WORK, OTHER) > 0 and due < self.offer.reward

    def is_paid_by_review(self, due: Due) -> bool:
        """Their place on the service pays this, so nothing has to be sent."""
        return due.purpose == REWARD and self.fills_paid_place and not self.approval_would_overpay

    @property
    def overpaid(self) -> Decimal:
        """What the service's own approval gave them beyond all that they earned."""
        if not (self.worker_id and self.approval and self.approval.status == "paid"):
            return ZERO
        # After a restore, a bonus may be for a finish that we no longer know of.
        unknown = ZERO if self.has_finished else self.received(OTHER)
        return max(ZERO, self.received() - unknown - sum(self.earned.values(), ZERO))
