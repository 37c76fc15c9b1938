"""The terms under which someone worked, and what unfinished work comes to."""

import time
from collections.abc import Sequence
from decimal import ROUND_UP, Decimal
from typing import NamedTuple

from unanchor.recruitment.campaign import tariff_of
from unanchor.recruitment.money import CENT, ZERO
from unanchor.recruitment.providers.registry import provider_named
from unanchor.store.launches import Launch
from unanchor.store.terms import PastTerms
from unanchor.store.workers import Worker

USUAL_MINUTES = 10
"""Stands in for `minutes` on links, where it need not be set."""


class Offer(NamedTuple):
    reward: Decimal
    bonus: Decimal
    minutes: float
    pays_unfinished: bool
    least_hourly: Decimal


def offer_to(worker: Worker | None, launch: Launch, past: Sequence[PastTerms]) -> Offer:
    """As it stood when they consented. An amount that was not set then follows study.toml."""
    now = launch.terms
    began = worker.consented_at if worker else time.time()
    then = next((each.terms for each in past if each.until > began), now)
    service = provider_named(worker.recruiter if worker else launch.recruiter).service
    # A service goes on offering the reward that it was told at the launch.
    listed = now if service else then
    return Offer(
        listed.reward or now.reward or ZERO,
        then.bonus or now.bonus,
        listed.minutes or now.minutes or USUAL_MINUTES,
        then.pay_unfinished or now.pay_unfinished,
        (service and service.least_hourly(tariff_of(launch).currency)) or ZERO,
    )


def part_payment(worker: Worker, offer: Offer) -> Decimal:
    """What someone who consented and did not finish has earned.

    A server that is down records nothing, so a fault of ours looks like giving up: both are paid.
    """
    if worker.stage == "declined":
        return ZERO
    spent, spent_in_time = (
        Decimal(f"{(until - worker.consented_at) / 60:.4f}")
        for until in (worker.last_seen, worker.last_seen_in_time)
    )
    share = Decimal(worker.answered) / max(worker.steps, 1)
    if worker.is_working:
        share *= offer.pays_unfinished
    else:
        minutes = max(Decimal(1), round(spent, 1) * (worker.stage == "screened_out"))
        share = max(share, min(minutes / Decimal(str(offer.minutes)), Decimal("0.5")))
    if not share:
        return ZERO
    amount = min(offer.reward, max(offer.reward * share, offer.least_hourly * spent_in_time / 60))
    # Rounded first, so that a third of 1.50 is not lifted to 0.51 by a last repeating digit.
    return round(amount, 6).quantize(CENT, ROUND_UP)
