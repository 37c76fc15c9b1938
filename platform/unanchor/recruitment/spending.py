"""What has been spent, what is promised, and who may still be owed. No service is asked."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import ROUND_UP, Decimal
from typing import NamedTuple

from unanchor.recruitment.campaign import read_launch, tariff_of
from unanchor.recruitment.money import CENT, ZERO, from_cents
from unanchor.store.database import Connection
from unanchor.store.launches import Launch
from unanchor.store.ledger import COSTING, SETTLED, Payment, Total, read_payments, read_totals
from unanchor.store.schema import Mode
from unanchor.store.workers import Worker, read_workers
from unanchor.study.settings.recruitment import RecruitmentSettings

# A person has at most one payment for each purpose.
REWARD, PART, BONUS = "reward", "part payment", "bonus"

USUAL_MINUTES = 10
"""Stands in for `minutes` on links, where it need not be set."""


class Spend(NamedTuple):
    currency: str
    paid: Decimal
    """With fees and tax, as all of these are."""
    committed: Decimal
    """Paid, in doubt, or due if every posted place is filled. It is held to the budget."""
    budget: Decimal | None


def committed(launch: Launch, totals: Sequence[Total]) -> Decimal:
    tariff, terms = tariff_of(launch), launch.terms
    costing = [total for total in totals if total.status in COSTING]
    besides_places = sum(total.cents for total in costing if total.method != "approval")
    with_bonus = sum(total.payments for total in costing if total.purpose == BONUS)
    return (
        launch.payable * tariff.gross(terms.reward or ZERO)
        + max(0, launch.payable - with_bonus) * tariff.gross(terms.bonus)
        + from_cents(besides_places)
    )


def is_over_budget(launch: Launch, totals: Sequence[Total]) -> bool:
    return launch.terms.budget is not None and committed(launch, totals) > launch.terms.budget


def spend(connection: Connection, mode: Mode = "live") -> Spend:
    """As of the last time that a command read the service's records."""
    launch, totals = read_launch(connection, mode), read_totals(connection, mode)
    paid = from_cents(sum(total.cents for total in totals if total.status == "paid"))
    return Spend(tariff_of(launch).currency, paid, committed(launch, totals), launch.terms.budget)


def part_payment(worker: Worker, terms: RecruitmentSettings) -> Decimal:
    """What someone who consented and did not finish has earned.

    A server that is down records nothing, so a fault of ours looks like giving up: both are paid.
    """
    if worker.stage == "declined" or not (worker.worker_id and terms.reward):
        return ZERO
    share = Decimal(worker.answered) / max(worker.steps, 1)
    if worker.is_working:
        share *= terms.pay_unfinished
    else:
        minutes = 1.0
        if worker.stage == "screened_out":
            minutes = max(minutes, (worker.last_seen - worker.consented_at) / 60)
        by_time = Decimal(f"{minutes:.1f}") / Decimal(str(terms.minutes or USUAL_MINUTES))
        share = max(share, min(by_time, Decimal("0.5")))
    # Rounded first, so that a third of 1.50 is not lifted to 0.51 by a last repeating digit.
    return round(terms.reward * share, 6).quantize(CENT, ROUND_UP)


def is_idle(worker: Worker, terms: RecruitmentSettings) -> bool:
    return time.time() - worker.last_seen > terms.allowed_minutes * 60


def payments_by_person(connection: Connection, mode: Mode) -> dict[str, dict[str, Payment]]:
    found: dict[str, dict[str, Payment]] = defaultdict(dict)
    for payment in read_payments(connection, mode):
        found[payment.person][payment.purpose] = payment
    return found


def may_be_owed(connection: Connection, mode: Mode = "live") -> set[int]:
    """The `participants.id` of everyone who has earned, or may yet earn, money not yet settled."""
    if mode == "trial":
        return set()
    terms, ledger = read_launch(connection, mode).terms, payments_by_person(connection, mode)
    return {
        worker.id
        for worker in read_workers(connection, mode)
        if worker.worker_id and _may_be_owed(worker, ledger[worker.worker_hash], terms)
    }


def _may_be_owed(worker: Worker, paid: Mapping[str, Payment], terms: RecruitmentSettings) -> bool:
    if any(payment.status not in SETTLED for payment in paid.values()):
        return True
    if REWARD in paid and paid[REWARD].status == "rejected":
        return False
    if worker.stage == "finished":
        return bool((terms.reward and REWARD not in paid) or (terms.bonus and BONUS not in paid))
    if worker.is_working and not is_idle(worker, terms) and not paid:
        return bool(terms.reward or terms.bonus)
    return not paid.keys() & {REWARD, PART} and part_payment(worker, terms) > 0
