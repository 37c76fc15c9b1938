"""What a researcher can ask of `pay`, and whether it makes sense."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal, get_args

from unanchor.errors import UnanchorError
from unanchor.recruitment.account import BONUS, Account
from unanchor.recruitment.campaign import provider_of, service_of
from unanchor.recruitment.money import ZERO
from unanchor.recruitment.providers.recruiter import Payer
from unanchor.recruitment.standing import Standing
from unanchor.store.launches import Launch

EVERYONE = "all"

Decision = Literal[
    "approve",
    "ask_return",
    "reject",
    "mark_paid",
    "mark_unpaid",
    "waive",
    "count",
    "gift",
    "release",
    "compensate",
]
"""What can be said about one person. Each is a field of `PayRequest`."""

_FOR_EVERYONE = ("mark_paid", "waive", "count", "gift", "release", "compensate")
_OPPOSED = (("mark_paid", "waive"), ("count", "gift"))


@dataclass(frozen=True)
class PayRequest:
    """What the researcher asks beyond the usual. People are named by worker id or pseudonym."""

    bonus: Decimal | None = None
    """For every finisher."""
    instead: bool = False
    """`bonus` takes the place of the study's own."""
    bonuses: Mapping[str, Decimal] = field(default_factory=dict)
    label: str | None = None
    """Names a further round of bonuses, which then does not count as a repeat."""
    compensate: Collection[str] = ()
    """Offer them a HIT of their own, since they have no submission."""
    approve: Collection[str] = ()
    reject: Mapping[str, str] = field(default_factory=dict)
    """With each person's reason."""
    ask_return: Collection[str] = ()
    mark_paid: Collection[str] = ()
    mark_unpaid: Collection[str] = ()
    waive: Collection[str] = ()
    count: Collection[str] = ()
    """A payment that we did not make goes towards what they are owed."""
    gift: Collection[str] = ()
    release: Collection[str] = ()
    """Pay them although they could still submit late."""
    received: Mapping[str, Decimal] = field(default_factory=dict)
    """What each has had in all, where the researcher handed over another sum than was due."""

    def says(self, decision: Decision, account: Account) -> bool:
        return self.names(decision, account) or EVERYONE in getattr(self, decision)

    def names(self, decision: Decision, account: Account) -> bool:
        return account.person in getattr(self, decision)

    def bonuses_for(self, account: Account) -> dict[str, Decimal]:
        """By purpose."""
        label, asked = (self.label or "").strip().casefold(), {}
        name = f"{BONUS}: {label}" if label else BONUS
        is_rejected = account.status == "rejected" or self.names("reject", account)
        if self.bonus is not None and account.has_finished and not is_rejected:
            asked[name] = self.bonus
        if account.person in self.bonuses:
            asked[f"listed {name}"] = self.bonuses[account.person]
        return asked if account.worker_id else {}


class WhichBonus(UnanchorError):
    """A bonus for every finisher could be meant on top of the study's own, or in its place."""

    def __init__(self, asked: Decimal, promised: Decimal) -> None:
        self.asked, self.promised = asked, promised
        self.question = (
            f"Finishers already earn a bonus of {promised:.2f}. "
            f"Is the {asked:.2f} on top of that, or in its place?"
        )
        super().__init__(f"{self.question} Add --label NAME for the first, or --instead.")

    @property
    def label(self) -> str:
        """For the answer "on top". It is the same each time, so a repeat pays nothing more."""
        return f"extra {self.asked:.2f}"


def by_person(request: PayRequest, accounts: list[Account]) -> PayRequest:
    """The same request, with the ledger's key in place of each name."""
    known = {
        name.casefold(): account.person
        for account in accounts
        for name in (account.worker_id, account.pseudonym)
        if name
    }
    problems: list[str] = []

    def find(name: str, *, or_everyone: bool = False) -> str:
        folded = name.strip().casefold()
        if folded not in known and not (or_everyone and folded == EVERYONE):
            problems.append(f'Nobody in this study has the id "{name}".')
        return known.get(folded, folded)

    resolved = replace(
        request,
        bonuses={find(name): amount for name, amount in request.bonuses.items()},
        received={find(name): amount for name, amount in request.received.items()},
        reject={find(name): reason.strip() for name, reason in request.reject.items()},
    )
    for decision in set(get_args(Decision)) - {"reject"}:
        or_everyone = decision in _FOR_EVERYONE
        people = {find(name, or_everyone=or_everyone) for name in getattr(request, decision)}
        resolved = replace(resolved, **{decision: people})  # type: ignore[arg-type]
    if len(resolved.bonuses) < len(request.bonuses):
        problems.append("The bonuses name someone twice, by worker id and by pseudonym.")
    if problems:
        raise UnanchorError(*problems[:20])
    return resolved


def can_ask_return(launch: Launch) -> bool:
    service = service_of(launch)
    return service is not None and service.takes_returns


def check(request: PayRequest, standing: Standing, payer: Payer | None) -> None:
    problems = []
    amounts = (request.bonus or ZERO, *request.bonuses.values(), *request.received.values())
    if any(not 0 <= amount <= 1_000_000 or amount != round(amount, 2) for amount in amounts):
        problems.append("Write an amount such as 0.50, with at most two decimals.")
    if request.instead and (request.bonus is None or request.label):
        problems.append("--instead goes with --bonus, and without --label.")
    if request.ask_return and not can_ask_return(standing.launch):
        problems.append("Only on Prolific can submitted work be returned. Approve or reject it.")
    for one, other in _OPPOSED:
        if EVERYONE in getattr(request, one) and EVERYONE in getattr(request, other):
            problems.append(f"Choose one of {one.replace('_', ' ')} and {other} for everyone.")
    for account in standing.accounts:
        who = account.worker_id or account.pseudonym
        problems += [f"{who}: {each}" for each in _problems(request, account, standing, payer)]
    if problems:
        raise UnanchorError(*problems)
    if request.bonus is not None and not (request.label or request.instead):
        waiting = (each for each in standing.accounts if not each.has(BONUS))
        promised = {each.earned.get(BONUS, ZERO) for each in waiting} - {ZERO, request.bonus}
        if promised:
            raise WhichBonus(request.bonus, max(promised))


def _problems(
    request: PayRequest, account: Account, standing: Standing, payer: Payer | None
) -> list[str]:
    problems, named = [], {each for each in get_args(Decision) if request.names(each, account)}
    # By the status that shows an earlier run to have done what is asked.
    reviews = {"approve": "approved", "reject": "rejected", "ask_return": "left"}
    done = [status for decision, status in reviews.items() if decision in named]
    if len(named - {"count", "gift", "release", "compensate"}) > 1 or named >= {"count", "gift"}:
        problems.append("is named for more than one action.")
    elif done and account.status not in ("submitted", "processing", *done):
        problems.append("has no submission that is awaiting review.")
    reason = request.reject.get(account.person)
    if payer and reason is not None and len(reason) not in payer.reason_length:
        problems.append(
            f"{provider_of(standing.launch).title} needs a reason of {payer.reason_length[0]} to "
            f"{payer.reason_length[-1]:,} characters, which they will read. "
            f"This one has {len(reason)}."
        )
    if payer and "mark_unpaid" in named:
        sent = max((each.at for each in account.under_way), default=0)
        if (left := sent + payer.seconds_to_show - standing.now) > 0:
            problems.append(f"the bonus may still be on its way. Wait {time_left(left)}.")
    if request.received.get(account.person, account.received()) < account.received():
        problems.append(f"is already recorded as having had {account.received():.2f}.")
    return problems


def time_left(seconds: float) -> str:
    if seconds > 90 * 60:
        return f"{seconds / 3600:.0f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{max(seconds, 2):.0f} seconds"
