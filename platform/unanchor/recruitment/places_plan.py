"""A plan to buy places: what it can cost, and whether it must be refused."""

import hashlib
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from unanchor.errors import UnanchorError
from unanchor.recruitment import launch_checks
from unanchor.recruitment.account import Account
from unanchor.recruitment.campaign import (
    Campaign,
    describe,
    moves_real_money,
    provider_of,
    tariff_of,
)
from unanchor.recruitment.money import ZERO, show
from unanchor.recruitment.pricing import Cost, cost_of_places, hourly_rate
from unanchor.recruitment.providers.calls import asking_after
from unanchor.recruitment.spending import Books
from unanchor.store.launches import Launch

UNPRICED = Cost("", ZERO, ZERO, ZERO)


@dataclass(frozen=True)
class PlacesPlan:
    launch: Launch
    """As it will be afterwards."""
    added: int
    offered: int
    """The places that go on offer: those added, and the free ones of a study that reopens."""
    fingerprint: str
    notes: list[str]
    is_first: bool = False
    reopens: bool = False
    cost: Cost = UNPRICED
    """Of the places that go on offer."""
    committed: Decimal = ZERO
    """What all places can cost, with whatever else has been paid or is owed."""

    @property
    def needs_confirming(self) -> bool:
        return self.is_first or self.reopens or self.added > 0

    @property
    def is_on_a_service(self) -> bool:
        return provider_of(self.launch).service is not None

    @property
    def spends_real_money(self) -> bool:
        return self.needs_confirming and moves_real_money(self.launch)

    @property
    def digest(self) -> str:
        after = self.launch
        counts = after.target, after.places, self.offered
        agreed = (after.mode, after.recruiter, after.sandbox, counts)
        text = repr((agreed, after.terms.model_dump_json(), after.fee_rate, self.fingerprint))
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    @property
    def rows(self) -> list[tuple[str, str]]:
        terms, cost = self.launch.terms, self.cost
        rows = [
            ("Recruiting through", describe(self.launch)),
            ("Participants wanted", f"{self.launch.target:,}"),
            ("Places to add", f"{self.added:,}"),
        ]
        if not self.launch.target:
            rows[1:] = [("Participants wanted", "any number")]
        if self.offered > self.added:
            rows.append(("Places that go on offer", f"{self.offered:,}"))
        if terms.reward is None:
            return rows
        reward = show(terms.reward, cost.currency)
        if terms.minutes:
            hourly = show(hourly_rate(terms.reward, terms.minutes), cost.currency)
            reward += f" for {terms.minutes:g} minutes: {hourly} an hour"
        sums = {"Rewards": cost.rewards, "Bonuses": cost.bonuses, "Fees and tax": cost.fees}
        is_link = not self.is_on_a_service
        sums["For those who finish" if is_link else "The most it can cost"] = cost.total
        if not self.launch.target:
            sums = {"For each who finishes": terms.reward + terms.bonus}
        if self.committed > cost.total:
            sums["With what came before"] = self.committed
        if terms.budget is not None:
            # Any number of people can leave a link part-paid, so only the budget bounds it.
            sums["The most it can cost" if is_link else "Budget"] = terms.budget
        width = max(len(show(amount, cost.currency)) for amount in sums.values())
        amounts = [
            (name, show(amount, cost.currency).rjust(width)) for name, amount in sums.items()
        ]
        return [*rows, ("Reward", reward), *amounts]


def price(
    campaign: Campaign,
    plan: PlacesPlan,
    accounts: list[Account],
    problems: list[str],
    unfunded: int,
    *,
    is_posting: bool = False,
) -> PlacesPlan:
    """Fill in the cost, and refuse what must be refused. A service is asked only at the end.

    `unfunded` is the number of places for which the service has yet to set money aside.
    """
    after, notes = plan.launch, list(plan.notes)
    title, service = provider_of(after).title, provider_of(after).service
    spends = plan.needs_confirming or (is_posting and after.state == "open")
    if spends and not problems and (url := after.terms.public_url):
        if after.sandbox and not launch_checks.is_loopback(url):
            notes.append(f"A rehearsal contacts nothing but the sandbox, so {url} was not tried.")
        else:
            problems = launch_checks.address_problems(after, campaign.store.study())
    if problems:
        if service and service.live_warning and not after.sandbox:
            problems = [*problems, service.live_warning]
        raise UnanchorError(*_in_file(campaign.path, problems))

    with asking_after(after.sandbox):
        quote = campaign.recruiter(after).quote(plan.added)
    if plan.is_first:
        terms = after.terms.model_copy(update={"currency": quote.tariff.currency})
        after = replace(after, terms=terms, fee_rate=quote.tariff.rate)
    terms, tariff = after.terms, tariff_of(after)
    cost = cost_of_places(plan.offered, terms.reward or ZERO, terms.bonus, tariff)
    funds = cost_of_places(unfunded, terms.reward or ZERO, terms.bonus, tariff).total
    books = Books(after, accounts)
    most = books.committed
    if not service:
        begun = sum(each.is_complete or not each.has_left for each in accounts)
        to_come = max(0, after.target - begun)
        most = books.most_for_those_admitted + to_come * ((terms.reward or ZERO) + terms.bonus)
    if quote.least_hourly and terms.reward and terms.minutes:
        minutes = quote.minutes or terms.minutes
        hourly = hourly_rate(terms.reward, minutes)
        rounded = f" It counts {minutes:g} whole minutes." * (minutes != terms.minutes)
        if hourly < quote.least_hourly:
            problems.append(
                f"recruitment.reward: comes to {show(hourly, cost.currency)} an hour, under "
                f"{title}'s minimum of {quote.least_hourly:.2f}.{rounded}"
            )
    if terms.budget is not None and most > terms.budget:
        problems.append(
            f"recruitment.budget: this can cost {show(most, cost.currency)}, which is over "
            f"the budget of {show(terms.budget, cost.currency)}."
        )
    elif quote.balance is not None and funds > quote.balance:
        problems.append(
            f"The {title} account holds {show(quote.balance, cost.currency)}, "
            f"and this can cost {show(funds, cost.currency)}. Add funds first."
        )
    elif terms.budget is not None and service:
        left = show(terms.budget - most, cost.currency)
        notes.append(f"Part payments, refills and further bonuses come out of the {left} left.")
    elif terms.reward and not service:
        notes.append(
            "People who leave part-way are owed a part payment too. "
            + (
                "The link admits nobody whom the budget could not pay."
                if terms.budget is not None
                else "Nothing limits their number until you set [recruitment] budget."
            )
        )
    if problems and spends:
        raise UnanchorError(*_in_file(campaign.path, problems))
    return replace(plan, launch=after, cost=cost, committed=most, notes=[*notes, *quote.notes])


def _in_file(path: Path, problems: list[str]) -> list[str]:
    return [
        f"{path / 'study.toml'}: {problem}" if problem.startswith("recruitment.") else problem
        for problem in problems
    ]
