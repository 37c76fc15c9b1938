"""What a researcher can ask of `pay`, and whether it makes sense."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import provider_of, service_of
from unanchor.recruitment.money import ZERO
from unanchor.recruitment.providers.recruiter import Payer
from unanchor.recruitment.reconciling import Case, Standing
from unanchor.store.launches import Launch

EVERYONE = "all"
SECONDS_FOR_A_BONUS_TO_SHOW = 30 * 60


@dataclass(frozen=True)
class PayRequest:
    """What the researcher asks beyond the usual. People are named by worker id or pseudonym."""

    bonus: Decimal | None = None
    """For every finisher, in place of the one in study.toml."""
    bonuses: Mapping[str, Decimal] = field(default_factory=dict)
    label: str | None = None
    """Names a further round of bonuses, which then does not count as a repeat."""
    compensate: bool = False
    approve: Collection[str] = ()
    reject: Mapping[str, str] = field(default_factory=dict)
    """With each person's reason."""
    ask_return: Collection[str] = ()
    mark_paid: Collection[str] = ()
    mark_unpaid: Collection[str] = ()
    waive: Collection[str] = ()


def by_person(request: PayRequest, cases: list[Case]) -> PayRequest:
    """The same request, with the ledger's key in place of each name."""
    known = {
        name.casefold(): case.person
        for case in cases
        for name in (case.worker_id, case.pseudonym)
        if name
    }
    unknown: list[str] = []

    def find(name: str, *, or_everyone: bool = False) -> str:
        folded = name.strip().casefold()
        if folded not in known and not (or_everyone and folded == EVERYONE):
            unknown.append(f'Nobody in this study has the id "{name}".')
        return known.get(folded, folded)

    resolved = replace(
        request,
        bonuses={find(name): amount for name, amount in request.bonuses.items()},
        approve={find(name) for name in request.approve},
        reject={find(name): reason.strip() for name, reason in request.reject.items()},
        ask_return={find(name) for name in request.ask_return},
        mark_paid={find(name, or_everyone=True) for name in request.mark_paid},
        mark_unpaid={find(name) for name in request.mark_unpaid},
        waive={find(name, or_everyone=True) for name in request.waive},
    )
    if len(resolved.bonuses) < len(request.bonuses):
        unknown.append("The bonuses name someone twice, by worker id and by pseudonym.")
    if unknown:
        raise UnanchorError(*unknown[:20])
    return resolved


def can_ask_return(launch: Launch) -> bool:
    service = service_of(launch)
    return service is not None and service.takes_returns


def check(request: PayRequest, standing: Standing, payer: Payer | None) -> None:
    service, problems = provider_of(standing.launch).title, []
    amounts = (request.bonus or ZERO, *request.bonuses.values())
    if any(not 0 <= amount <= 1_000_000 or amount != round(amount, 2) for amount in amounts):
        problems.append("A bonus is an amount such as 0.50, with at most two decimals.")
    # By the status that shows an earlier run to have done what is asked.
    reviews = {"approved": request.approve, "rejected": request.reject, "left": request.ask_return}
    marks = (request.mark_paid, request.mark_unpaid, request.waive)
    if request.ask_return and not can_ask_return(standing.launch):
        problems.append("Only on Prolific can submitted work be returned. Approve or reject it.")
    if EVERYONE in request.mark_paid and EVERYONE in request.waive:
        problems.append("Everyone cannot be both marked as paid and waived.")
    for case in standing.cases:
        who, reason = case.worker_id or case.pseudonym, request.reject.get(case.person)
        wanted = [status for status, people in reviews.items() if case.person in people]
        if len(wanted) + sum(case.person in people for people in marks) > 1:
            problems.append(f"{who}: is named for more than one action.")
        elif wanted and case.status not in ("submitted", *wanted):
            problems.append(f"{who}: has no submission that is awaiting review.")
        if payer and reason is not None and len(reason) not in payer.reason_length:
            problems.append(
                f"{who}: {service} needs a reason of {payer.reason_length[0]} to "
                f"{payer.reason_length[-1]:,} characters, which they will read. "
                f"This one has {len(reason)}."
            )
        if case.person in request.mark_unpaid and not standing.launch.sandbox:
            sent = [each.at for each in case.payments.values() if each.status == "uncertain"]
            if time.time() - max(sent, default=0) < SECONDS_FOR_A_BONUS_TO_SHOW:
                problems.append(f"{who}: the bonus may still be on its way. Wait half an hour.")
    if problems:
        raise UnanchorError(*problems)
