"""Everyone's accounts, and what they commit the study to. No service is asked.

Plans, status, the dashboard, erasure and the budget all read these books.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from unanchor.recruitment.account import OTHER, WORK, Account
from unanchor.recruitment.campaign import read_launch, service_of, tariff_of
from unanchor.recruitment.earnings import offer_to
from unanchor.recruitment.money import ZERO, from_cents
from unanchor.recruitment.providers.recruiter import Submission
from unanchor.recruitment.providers.registry import provider_named
from unanchor.store.database import Connection
from unanchor.store.launches import Launch
from unanchor.store.ledger import (
    COSTING,
    Payment,
    Whereabouts,
    read_payments,
    read_whereabouts,
    total_besides,
)
from unanchor.store.schema import Mode
from unanchor.store.terms import read_past_terms
from unanchor.store.workers import Worker, count_workers, read_workers
from unanchor.study.settings.recruitment import RecruitmentSettings


class Spend(NamedTuple):
    currency: str
    paid: Decimal
    """With fees and tax, as all of these are."""
    committed: Decimal
    """Paid, under way, owed, or due if every paid place is filled. It is held to the budget."""
    budget: Decimal | None
    under_way: Decimal
    owed: Decimal

    @property
    def sums(self) -> dict[str, Decimal]:
        """As the dashboard and `status` name them."""
        unsettled = {"On its way": self.under_way, "Owed": self.owed}
        shown = {name: amount for name, amount in unsettled.items() if amount}
        return {"Paid so far": self.paid, **shown, "Committed": self.committed}


@dataclass(frozen=True)
class Books:
    launch: Launch
    accounts: list[Account]

    def cost(self, account: Account, amount: Decimal) -> Decimal:
        return amount if account.came_by_link else tariff_of(self.launch).gross(amount)

    @cached_property
    def debts(self) -> dict[str, Decimal]:
        """By purpose, what it costs to pay the dues that no paid place covers."""
        debts: dict[str, Decimal] = defaultdict(Decimal)
        for account in self.accounts:
            for due in account.dues:
                if not account.is_paid_by_review(due):
                    debts[due.purpose] += self.cost(account, due.amount)
        return debts

    @cached_property
    def reserved(self) -> Decimal:
        """What has been spent, or may be without another word from the researcher."""
        launch, tariff = self.launch, tariff_of(self.launch)
        spent = [row for each in self.accounts for row in each.payments if row.status in COSTING]
        seated = [each for each in self.accounts if each.fills_paid_place and each.worker]
        unapproved = launch.payable - sum(row.method == "approval" for row in spent)
        return (
            _gross(spent)
            + max(0, unapproved) * tariff.gross(launch.terms.reward or ZERO)
            + max(0, launch.payable - len(seated)) * tariff.gross(launch.terms.bonus)
            + sum(tariff.gross(each.offer.bonus) for each in seated if each.is_working)
            + sum(
                _still_to_earn(each)
                for each in self.accounts
                if each.came_by_link and not each.has_left
            )
        )

    @property
    def committed(self) -> Decimal:
        return self.reserved + sum(self.debts.values())

    @property
    def most_for_those_admitted(self) -> Decimal:
        """A link has no time limit, so whoever left it may yet come back and finish."""
        left = (each for each in self.accounts if each.came_by_link and each.has_left)
        return self.committed + sum(map(_still_to_earn, left))

    def can_afford(self, newcomers: int) -> bool:
        terms = self.launch.terms
        cost = newcomers * ((terms.reward or ZERO) + terms.bonus)
        return (
            terms.budget is None or not cost or self.most_for_those_admitted + cost <= terms.budget
        )

    @property
    def spend(self) -> Spend:
        accounts = self.accounts
        return Spend(
            tariff_of(self.launch).currency,
            _gross(row for each in accounts for row in each.payments if row.status == "paid"),
            self.committed,
            self.launch.terms.budget,
            _gross(row for each in accounts for row in each.under_way),
            sum((self.cost(each, due.amount) for each in accounts for due in each.dues), ZERO),
        )


def _gross(payments: Iterable[Payment]) -> Decimal:
    return from_cents(sum(each.cents + each.fee_cents for each in payments))


def _still_to_earn(account: Account) -> Decimal:
    if not account.is_working:
        return ZERO
    so_far = account.owed + account.received(*WORK, OTHER)
    return max(ZERO, account.offer.reward + account.offer.bonus - so_far)


def is_idle(worker: Worker, terms: RecruitmentSettings) -> bool:
    return time.time() - worker.last_seen > terms.allowed_minutes * 60


def _as_reviewed(payments: Iterable[Payment]) -> Whereabouts | None:
    """From the ledger, for someone of whom the service's word has not been stored yet."""
    reviews = {each.status for each in payments if each.method == "approval"}
    return "approved" if "paid" in reviews else "rejected" if "rejected" in reviews else None


def read_books(
    connection: Connection, launch: Launch, submissions: Mapping[str, Submission] | None = None
) -> Books:
    """As of the last time that a command read the service's records."""
    everyone = read_workers(connection, launch.mode, launch.terms.allowed_minutes * 60)
    workers = {worker.worker_hash: worker for worker in everyone}
    whereabouts, past = read_whereabouts(connection, launch.mode), read_past_terms(connection)
    ledger: dict[str, list[Payment]] = defaultdict(list)
    for payment in read_payments(connection, launch.mode):
        ledger[payment.person].append(payment)
    accounts = []
    for person in workers | whereabouts | ledger:
        worker, payments = workers.get(person), tuple(ledger.get(person, ()))
        status = whereabouts.get(person) or _as_reviewed(payments)
        by_link = worker is not None and not provider_named(worker.recruiter).service
        if worker and by_link and (not worker.is_working or is_idle(worker, launch.terms)):
            status = status or "left"
        offer, submission = offer_to(worker, launch, past), (submissions or {}).get(person)
        accounts.append(Account(person, offer, worker, by_link, status, payments, submission))
    return Books(launch, accounts)


def spend(connection: Connection, mode: Mode = "live") -> Spend:
    return read_books(connection, read_launch(connection, mode)).spend


def link_can_afford(connection: Connection, newcomers: int) -> bool:
    """Nothing else bounds a link's cost, since each person who leaves is owed a part payment."""
    launch = read_launch(connection, "live")
    if service_of(launch) or launch.terms.budget is None:
        return True
    # Most arrivals need no accounts: the budget would cover everyone at the highest terms.
    terms = [launch.terms, *(each.terms for each in read_past_terms(connection))]
    most = max(each.reward or ZERO for each in terms) + max(each.bonus for each in terms)
    further = from_cents(total_besides(connection, "live", WORK))
    if further + (count_workers(connection, "live") + newcomers) * most <= launch.terms.budget:
        return True
    return read_books(connection, launch).can_afford(newcomers)


def may_be_owed(connection: Connection, mode: Mode = "live") -> set[int]:
    """The `participants.id` of everyone who has earned, or may yet earn, money not yet settled."""
    if mode == "trial":
        return set()
    launch = read_launch(connection, mode)
    return {
        worker.id
        for account in read_books(connection, launch).accounts
        if (worker := account.worker)
        and worker.worker_id
        and (account.under_way or account.owed or _may_yet_earn(account, launch.terms))
    }


def _may_yet_earn(account: Account, terms: RecruitmentSettings) -> bool:
    """They are at work, as far as we know, or went quiet with a part payment to come."""
    assert account.worker
    if not account.is_working or account.has_left or account.status in ("approved", "rejected"):
        return False
    if is_idle(account.worker, terms):
        return sum(account.earned.values()) > account.received()
    return bool(account.offer.reward or account.offer.bonus)
