"""Where a study's recruitment stands."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from unanchor.recruitment.campaign import Campaign, describe, provider_of, service_of
from unanchor.recruitment.money import from_cents, show
from unanchor.recruitment.providers.registry import provider_named
from unanchor.recruitment.reconciling import LATE_APPROVAL, Case, Standing, reconcile
from unanchor.recruitment.spending import REWARD, Spend, spend
from unanchor.store.ledger import SETTLED
from unanchor.store.schema import Mode, State


class Person(NamedTuple):
    worker_id: str
    pseudonym: str
    """Empty for someone who never answered the consent page."""
    detail: str


@dataclass(frozen=True)
class Status:
    recruiter: str
    mode: Mode
    title: str
    state: State
    target: int
    complete: int
    working: int
    posted: int
    free: int
    shortfall: int
    """Places that `extend` would have to buy to reach the target."""
    spend: Spend
    unpaid: list[Person]
    unfinished: list[Person]
    uncertain: list[Person]
    notes: list[str]

    @property
    def rows(self) -> list[tuple[str, str]]:
        currency = self.spend.currency
        rows = [
            ("Recruiting through", self.title),
            ("State", self.state),
            ("Finished", f"{self.complete:,} of {self.target:,}"),
            ("Working now", f"{self.working:,}"),
        ]
        if provider_named(self.recruiter).service:
            rows.append(("Paid places", f"{self.posted:,} posted, {self.free:,} free"))
        if self.spend.budget is not None:
            budget = f"{self.spend.committed:,.2f} of {show(self.spend.budget, currency)}"
            rows += [("Paid so far", show(self.spend.paid, currency)), ("Committed", budget)]
        return rows

    @property
    def lists(self) -> dict[str, list[Person]]:
        named = {
            "Finished but unpaid": self.unpaid,
            "Submitted without finishing": self.unfinished,
            "Payments in doubt": self.uncertain,
        }
        return {heading: people for heading, people in named.items() if people}

    def to_dict(self) -> dict[str, Any]:
        """Amounts are strings, so that they stay exact."""
        lists = {
            name: [person._asdict() for person in getattr(self, name)]
            for name in ("unpaid", "unfinished", "uncertain")
        }
        sums = {
            name: f"{value:.2f}" if isinstance(value, Decimal) else value
            for name, value in self.spend._asdict().items()
        }
        return vars(self) | lists | {"spend": sums}


def status(campaign: Campaign) -> Status:
    """Reconcile with the service, which also frees the places of people who have left."""
    with campaign.alone():
        campaign.take_up_settings()
        standing = reconcile(campaign)
    launch, records, cases = standing.launch, standing.records, standing.cases
    with campaign.store.read() as connection:
        spent = spend(connection, launch.mode)
    on_links = sum(
        case.came_by_link and not case.has_left and not case.has_finished for case in cases
    )
    return Status(
        launch.recruiter,
        launch.mode,
        describe(launch),
        launch.state,
        launch.target,
        standing.complete,
        records.working + on_links,
        records.posted,
        records.free,
        standing.shortfall(launch.target) if service_of(launch) else 0,
        spent,
        unpaid=[
            _person(case, _whereabouts(case))
            for case in cases
            if launch.terms.reward
            and case.has_finished
            and not (REWARD in case.payments and case.payments[REWARD].status in SETTLED)
        ],
        unfinished=[
            _person(case, f"{progress(case)}; {_whereabouts(case)}")
            for case in cases
            if not case.has_finished
            and (case.status == "submitted" or _was_approved(case) or case.status == "rejected")
        ],
        uncertain=[
            _person(case, f"{payment.purpose} of {show(from_cents(payment.cents), spent.currency)}")
            for case in cases
            for payment in case.payments.values()
            if payment.status == "uncertain"
        ],
        notes=standing.notes + _advice(standing) + campaign.ignored_edits(launch),
    )


def _person(case: Case, detail: str) -> Person:
    return Person(case.worker_id, case.pseudonym, detail)


def _was_approved(case: Case) -> bool:
    return any(payment.method == "approval" for payment in case.payments.values())


def progress(case: Case) -> str:
    if not (worker := case.worker):
        return "never consented"
    if worker.stage in ("declined", "screened_out", "finished"):
        return worker.stage.replace("_", " ")
    verb = "withdrew" if worker.stage == "withdrawn" else "stopped"
    return f"{verb} after {worker.answered} of {worker.steps}"


def _whereabouts(case: Case) -> str:
    if case.came_by_link:
        return "came by link"
    if case.status == "submitted":
        return "awaiting review"
    if case.status in ("approved", "rejected"):
        return case.status
    if case.status == "left":
        return "returned or timed out"
    return "never submitted, so the id is unconfirmed" if case.has_left else "not submitted yet"


def _advice(standing: Standing) -> list[str]:
    launch, records, notes = standing.launch, standing.records, []
    service = provider_of(launch).title
    if not service_of(launch) or launch.state == "stopped":
        pass
    elif standing.unposted:
        notes.append(f"{standing.unposted} places were never posted. Run `unanchor extend`.")
    elif shortfall := standing.shortfall(launch.target):
        notes.append(f"The target needs {shortfall} more paid places. `unanchor extend` buys them.")
    elif launch.state == "open" and records.free and not records.is_offered:
        notes.append(f"{service} is not offering the free places. Try `unanchor resume`.")
    if launch.state != "open" and records.free and records.is_offered and not standing.notes:
        command = "pause" if launch.state == "paused" else "stop"
        notes.append(f"{service} is still offering places. Run `unanchor {command}` again.")
    return notes + [
        f"{case.worker_id} submitted after being paid by other means, and was approved as well."
        for case in standing.cases
        if LATE_APPROVAL in case.payments and case.payments[LATE_APPROVAL].status == "paid"
    ]
