"""Where a study's recruitment stands."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from unanchor.recruitment.account import REWARD, WORK, Account
from unanchor.recruitment.campaign import Campaign, describe, provider_of, service_of
from unanchor.recruitment.money import from_cents, show
from unanchor.recruitment.providers.registry import provider_named
from unanchor.recruitment.reconciling import reconcile
from unanchor.recruitment.spending import Spend
from unanchor.recruitment.standing import Standing
from unanchor.spelling import count
from unanchor.store.outcomes import asking_to_withdraw, read_outcomes
from unanchor.store.schema import Mode, PaymentStatus, State


class Person(NamedTuple):
    worker_id: str
    pseudonym: str
    """Empty for someone who never answered the consent page."""
    detail: str


class Advice(NamedTuple):
    text: str
    remedy: Literal["extend", "resume", "pause", "stop", "pay"] | None = None
    """A command in the terminal, and a button on the dashboard."""

    def __str__(self) -> str:
        return f"{self.text} Run `unanchor {self.remedy}`." if self.remedy else self.text


LISTS = {
    "overpaid": "Paid too much, or about to be",
    "unpaid": "Finished but unpaid",
    "owed": "Owed a part payment or a bonus",
    "unfinished": "Submitted without finishing",
    "uncertain": "Payments in doubt",
    "pending": "Payments on their way",
}


@dataclass(frozen=True)
class Status:
    recruiter: str
    mode: Mode
    title: str
    state: State
    is_offered: bool
    """False if it is open, yet the service does not offer the places."""
    target: int
    complete: int
    working: int
    posted: int
    free: int
    shortfall: int
    """Places that `extend` would have to buy to reach the target."""
    spend: Spend
    people: dict[str, list[Person]]
    """By the keys of `LISTS`."""
    advice: list[Advice]

    @property
    def rows(self) -> list[tuple[str, str]]:
        rows = [
            ("Recruiting through", self.title),
            ("State", self.state if self.is_offered else "not on offer"),
            ("Finished", f"{self.complete:,}" + f" of {self.target:,}" * bool(self.target)),
            ("Working now", f"{self.working:,}"),
        ]
        if provider_named(self.recruiter).service:
            rows.append(("Paid places", f"{self.posted:,} posted, {self.free:,} free"))
        spend = self.spend
        if spend.budget is not None or spend.committed:
            sums = {name: show(amount, spend.currency) for name, amount in spend.sums.items()}
            if spend.budget is not None:
                budget = show(spend.budget, spend.currency)
                sums["Committed"] = f"{spend.committed:,.2f} of {budget}"
            rows += sums.items()
        return rows

    @property
    def lists(self) -> dict[str, list[Person]]:
        return {LISTS[name]: people for name, people in self.people.items() if people}

    def to_dict(self) -> dict[str, Any]:
        """Amounts are strings, so that they stay exact."""
        facts = {key: value for key, value in vars(self).items() if key not in ("people", "advice")}
        lists = {name: [each._asdict() for each in people] for name, people in self.people.items()}
        sums = {
            name: f"{value:.2f}" if isinstance(value, Decimal) else value
            for name, value in self.spend._asdict().items()
        }
        return facts | lists | {"spend": sums, "notes": list(map(str, self.advice))}


def status(campaign: Campaign) -> Status:
    """Reconcile with the service, which also frees the places of people who have left."""
    with campaign.alone():
        campaign.take_up_settings()
        standing = reconcile(campaign)
    launch, records, spend = standing.launch, standing.records, standing.books.spend
    people: dict[str, list[Person]] = {name: [] for name in LISTS}
    for account in standing.accounts:
        for name, detail in _entries(account, spend.currency):
            people[name].append(Person(account.worker_id, account.pseudonym, detail))
    notes, snapshot = standing.notes + campaign.ignored_edits(launch), campaign.store.snapshot()
    with campaign.store.read() as connection:
        outcomes = read_outcomes(connection, snapshot, launch.mode)
        if asking := len(asking_to_withdraw(connection, launch.mode)):
            notes.append(f"{_people(asking)} asked to withdraw. Decide on it in the dashboard.")
    by_link = [each.worker.id for each in standing.accounts if each.worker and each.came_by_link]
    return Status(
        launch.recruiter,
        launch.mode,
        describe(launch),
        launch.state,
        launch.is_offered,
        launch.target,
        standing.complete,
        records.working + sum(outcomes.get(who) == "working" for who in by_link),
        records.posted,
        records.free,
        standing.shortfall(launch.target) if service_of(launch) else 0,
        spend,
        people,
        [*map(Advice, notes), *_about_places(standing), *_about_money(standing, spend)],
    )


def _people(number: int) -> str:
    return count(number, "person", "people")


def _entries(account: Account, currency: str) -> list[tuple[str, str]]:
    """The lists on which this person stands, each with its detail."""
    entries, where = [], _whereabouts(account)
    awaits_reward = any(due.purpose == REWARD for due in account.dues) or any(
        payment.purpose in WORK for payment in account.under_way
    )
    if account.has_finished and awaits_reward:
        # They are paid as finishers, yet the count of finishers leaves them out.
        withdrew = account.worker and account.worker.withdrawn_at
        entries.append(("unpaid", f"{account.progress}; {where}" if withdrew else where))
    elif account.owed:
        entries.append(("owed", f"{show(account.owed, currency)}; {account.progress}"))
    if not account.has_finished and account.status in ("submitted", "approved", "rejected"):
        entries.append(("unfinished", f"{account.progress}; {where}"))
    kinds: dict[PaymentStatus, str] = {"sent": "pending", "offered": "pending"}
    for payment in account.under_way:
        amount = show(from_cents(payment.cents), currency)
        entries.append((kinds.get(payment.status, "uncertain"), f"{amount}; {payment.purpose}"))
    if account.overpaid:
        too_much = show(account.overpaid, currency)
        entries.append(("overpaid", f"{too_much} too much: approved after being paid by bonus"))
    elif _will_be_overpaid(account):
        entries.append(("overpaid", f"submitted after being paid by other means; {where}"))
    return entries


def _will_be_overpaid(account: Account) -> bool:
    return account.status == "submitted" and account.approval_would_overpay


def _whereabouts(account: Account) -> str:
    if account.came_by_link:
        return "came by link"
    if account.status == "submitted" and account.submission and account.submission.return_requested:
        return "asked to return it"
    return {
        "submitted": "awaiting review",
        "processing": "being reviewed",
        "approved": "approved",
        "rejected": "rejected",
        "left": "returned or timed out",
        "vanished": "never submitted, so the id is unconfirmed",
        "claimed": "never submitted",
    }.get(account.status or "", "not submitted yet")


def _about_places(standing: Standing) -> list[Advice]:
    launch, records, advice = standing.launch, standing.records, []
    service = provider_of(launch).title
    if not service_of(launch):
        return []
    if launch.state != "open" and records.free and records.is_offered:
        remedy: Literal["pause", "stop"] = "pause" if launch.state == "paused" else "stop"
        advice.append(Advice(f"{service} is still offering places.", remedy))
    if launch.state == "stopped":
        return advice
    if standing.unposted:
        advice.append(
            Advice(
                f"{count(standing.unposted, 'place was', 'places were')} never posted.", "extend"
            )
        )
    elif shortfall := standing.shortfall(launch.target):
        advice.append(Advice(f"The target needs {count(shortfall, 'more paid place')}.", "extend"))
    elif not launch.is_offered:
        text = f"{service} is not offering the free places."
        advice.append(Advice(text, "extend" if records.is_stopped else "resume"))
    if standing.returning and standing.complete < launch.target:
        text = f"{count(standing.returning, 'place')} will come free when returned, as was asked."
        advice.append(Advice(text))
    return advice


def _about_money(standing: Standing, spend: Spend) -> list[Advice]:
    launch, accounts, advice = standing.launch, standing.accounts, []
    service = provider_of(launch).title
    if at_risk := sum(map(_will_be_overpaid, accounts)):
        text = (
            f"{_people(at_risk)} submitted after being paid by other means. {service} will pay "
            "them the whole reward as well, unless they return it or it is rejected."
        )
        advice.append(Advice(text, "pay"))
    if asked := sum(bool(each.unexplained and each.dues) for each in accounts):
        text = f"The pay of {_people(asked)} waits, as they had a payment that we did not make."
        advice.append(Advice(text, "pay"))
    if expired := len(standing.records.expired):
        advice.append(Advice(f"{count(expired, 'compensation HIT')} expired unclaimed.", "pay"))
    if launch.state == "stopped" and standing.late_places:
        text = (
            f"{_people(standing.late_places)} who timed out could still submit, so their pay "
            "stays committed."
        )
        advice.append(Advice(text))
    coming = sum(each.is_complete or not each.has_left for each in accounts)
    is_short = launch.state == "open" and (coming < launch.target or not launch.target)
    if spend.budget is not None and spend.committed > spend.budget:
        advice.append(Advice("More is committed than the budget allows. Raise it in study.toml."))
    elif is_short and not (service_of(launch) or standing.books.can_afford(1)):
        text = (
            "The link turns newcomers away, since the budget could not pay another person as "
            "well as everyone who has begun. Raise it in study.toml."
        )
        advice.append(Advice(text))
    return advice
