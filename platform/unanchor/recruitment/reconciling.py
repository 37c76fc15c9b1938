"""Holding the service's records against ours, and bringing the books and the places up to date.

Nothing here spends money that the researcher has not already agreed to.
"""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from unanchor.recruitment.account import Account
from unanchor.recruitment.campaign import Campaign, provider_of
from unanchor.recruitment.providers.calls import NotFound, Refused, ServiceError, asking_after
from unanchor.recruitment.providers.recruiter import Bonus, Payer, ServiceRecords, Submission
from unanchor.recruitment.providers.registry import provider_named
from unanchor.recruitment.receipts import bonus_receipts, compensation_receipts, review_receipt
from unanchor.recruitment.spending import read_books
from unanchor.recruitment.standing import Standing
from unanchor.store.database import Connection
from unanchor.store.exclusion import mark_excluded
from unanchor.store.launches import Launch, change_launch
from unanchor.store.ledger import (
    COSTING,
    IN_DOUBT,
    UNDER_WAY,
    Payment,
    Whereabouts,
    last_done,
    write_payment,
    write_whereabouts,
)
from unanchor.store.places import settle_place
from unanchor.store.schema import PaymentStatus
from unanchor.store.workers import Worker, read_workers, vacate
from unanchor.study.keep_out import hash_id

READERS = 4
"""How many people's bonuses are read at once, since each takes a call."""


def is_unsettled(account: Account) -> bool:
    return bool(account.dues or account.under_way)


def is_in_doubt(account: Account) -> bool:
    return any(payment.status in IN_DOUBT for payment in account.payments)


def reconcile(campaign: Campaign, looks_at: Callable[[Account], bool] = is_unsettled) -> Standing:
    """Call it inside `Campaign.alone`. `looks_at` says whose bonuses are worth a call."""
    store, launch = campaign.store, campaign.launch()
    recruiter, asked_at = campaign.recruiter(launch), time.time()
    with store.read() as connection:
        restored_at = last_done(connection, "restore") or 0
    try:
        with asking_after(launch.sandbox):
            if recruiter.payer and (launch.audited_at or 0) < restored_at:
                _enter_compensations(campaign, launch, recruiter.payer)
            records, id_key = recruiter.read_records(), store.study().id_key
    except NotFound as error:
        restarted = "A sandbox forgets everything when it stops: run `unanchor launch` again."
        hint = restarted if launch.sandbox else "Are these the credentials that launched it?"
        raise NotFound(f"{error} {hint}") from None
    ahead = max(0, records.now - time.time()) if launch.sandbox and records.now else 0
    if not (payer := recruiter.payer):
        with store.read() as connection:
            return Standing(read_books(connection, launch), records, [], 0, 0)

    with store.read() as connection:
        found = _locate(read_workers(connection, launch.mode), launch, records, id_key, asked_at)
    with store.exclusive() as connection:
        write_whereabouts(connection, launch.mode, found.whereabouts)
        for account in read_books(connection, launch, found.submissions).accounts:
            _enter_reviews(connection, launch, account, records, asked_at + ahead)
        _mend_places(connection, read_books(connection, launch).accounts)

    def read(notes: list[str]) -> Standing:
        with store.read() as connection:
            books = read_books(connection, launch, found.submissions)
        blind_until = restored_at + payer.seconds_to_show if restored_at else 0
        return Standing(books, records, notes, ahead, blind_until)

    standing = read(_enter_bonuses(campaign, read([]), payer, looks_at))
    try:
        standing = _keep_listing_in_step(campaign, standing)
    except ServiceError as error:
        standing.notes.append(f"The listing could not be brought into step. {error}")
    return _note_places(campaign, standing)


class _Found(NamedTuple):
    whereabouts: dict[str, Whereabouts]
    submissions: dict[str, Submission]


def _locate(
    workers: list[Worker], launch: Launch, records: ServiceRecords, id_key: str, asked_at: float
) -> _Found:
    # People are matched by the worker whom the service names, since MTurk reuses assignment ids.
    found, used = _Found({}, {}), {each.worker_hash: each.submission_id for each in workers}
    for submission in (*records.submissions, *records.claims.values()):
        person = hash_id(id_key, submission.worker_id)
        # Of two submissions by one worker, the one that they took part under is theirs.
        if person not in found.submissions or used.get(person) == submission.id:
            is_claim = submission in records.claims.values()
            found.submissions[person] = submission
            found.whereabouts[person] = "claimed" if is_claim else submission.status
    submitted = {submission.id for submission in records.submissions}
    for worker in workers:
        # MTurk lists only submitted work, so leaving has to be inferred.
        has_vanished = (
            worker.batch_id in records.idle_batches
            or worker.submission_id in submitted
            or asked_at - worker.consented_at > launch.terms.allowed_minutes * 60
            or not (worker.is_working or worker.stage == "finished")
        )
        is_theirs = provider_named(worker.recruiter).service and worker.consented_at < asked_at
        if is_theirs and has_vanished:
            found.whereabouts.setdefault(worker.worker_hash, "vanished")
    return found


def enter_review(connection: Connection, account: Account, receipt: Payment) -> None:
    """Put an approval or a rejection that the service has confirmed into the ledger."""
    if account.approval and account.approval.status in (receipt.status, "paid"):
        return
    write_payment(connection, receipt, "rejected")
    if account.worker and receipt.status == "rejected":
        mark_excluded(connection, account.worker.id, "rejected on the service")
        vacate(connection, [account.worker.id], finished_too=True)


def _enter_reviews(
    connection: Connection, launch: Launch, account: Account, records: ServiceRecords, at: float
) -> None:
    """Reviews made on the service's site, by its timer, or by a command that was then killed."""
    for payment in account.under_way:
        if payment.reference in records.claims:
            write_payment(connection, payment._replace(status="paid"), *UNDER_WAY)
        elif payment.status == "sending":
            write_payment(connection, payment._replace(status="uncertain"), "sending")
    if account.status in ("approved", "rejected"):
        status: PaymentStatus = "paid" if account.status == "approved" else "rejected"
        enter_review(connection, account, review_receipt(launch, account, status, at))


def enter_receipts(campaign: Campaign, receipts: Iterable[Payment]) -> None:
    with campaign.store.exclusive() as connection:
        for receipt in receipts:
            write_payment(connection, receipt, *COSTING)


def _enter_compensations(campaign: Campaign, launch: Launch, payer: Payer) -> None:
    if offered := payer.read_compensations():
        with campaign.store.read() as connection:
            accounts, now = read_books(connection, launch).accounts, time.time()
        found = [compensation_receipts(launch, each, offered, now) for each in accounts]
        enter_receipts(campaign, chain.from_iterable(found))


def _enter_bonuses(
    campaign: Campaign, standing: Standing, payer: Payer, looks_at: Callable[[Account], bool]
) -> list[str]:
    """After a restore, everyone's are read until those that were on their way have shown."""
    launch, begun = standing.launch, time.time()
    is_audit = (launch.audited_at or 0) < standing.blind_until
    accounts = [
        each for each in standing.accounts if each.submission and (is_audit or looks_at(each))
    ]
    failures: list[ServiceError] = []

    def read(account: Account) -> list[Bonus] | None:
        assert account.submission
        if any(not isinstance(failure, Refused) for failure in failures):
            return None  # the service has stopped answering
        try:
            return payer.read_bonuses(account.submission)
        except ServiceError as error:
            failures.append(error)
            return None

    receipts = []
    with ThreadPoolExecutor(READERS) as pool:
        for account, shown in zip(accounts, pool.map(read, accounts), strict=True):
            if shown is not None:
                receipts += bonus_receipts(
                    launch, account, shown, payer, standing.now, may_have_forgotten=is_audit
                )
    enter_receipts(campaign, receipts)
    if failures:
        return [f"Some people's bonuses could not be read. {failures[0]}"]
    if is_audit and begun >= standing.blind_until:
        with campaign.store.exclusive() as connection:
            change_launch(connection, launch.mode, audited_at=begun)
    return []


def _mend_places(connection: Connection, accounts: list[Account]) -> None:
    known = [(each, each.worker) for each in accounts if each.worker and not each.came_by_link]
    gone = [
        worker.id
        for account, worker in known
        if worker.holds_place and account.has_left and not account.has_usable_work
    ]
    vacate(connection, gone, finished_too=True)
    # A submission that the service reports overrides whatever looked like a return.
    for account, worker in known:
        if account.has_usable_work and not worker.holds_place:
            settle_place(connection, worker.id)
        elif account.status == "vanished" and worker.steps and worker.place is None:
            mark_excluded(connection, worker.id, "an id that MTurk never counted or listed")


def _keep_listing_in_step(campaign: Campaign, standing: Standing) -> Standing:
    launch, records = standing.launch, standing.records
    if not records.free:
        return standing
    if launch.state == "open" and standing.complete >= launch.target:
        launch = replace(launch, state="paused")
        note = "The target is met while places were still on offer, so recruitment is now paused."
    elif launch.state == "open" and records.is_stalled:
        note = "Places came free after the study had filled, so it is on offer again."
    elif launch.state != "open" and records.is_offered:
        note = f"{provider_of(launch).title} was offering places, so it is {launch.state} again."
    else:
        return standing
    campaign.recruiter(launch).set_state(launch.state)
    if launch.state != standing.launch.state:
        with campaign.store.exclusive() as connection:
            change_launch(connection, launch.mode, state=launch.state)
            campaign.record(connection, launch, "pause", "the target is met")
    return replace(
        standing,
        books=replace(standing.books, launch=launch),
        records=replace(records, is_offered=launch.state == "open"),
        notes=[*standing.notes, note],
    )


def _note_places(campaign: Campaign, standing: Standing) -> Standing:
    launch, records = standing.launch, standing.records
    is_withheld = standing.unposted or (records.free and not records.is_offered)
    payable, is_offered = standing.payable(launch), launch.state != "open" or not is_withheld
    with campaign.store.exclusive() as connection:
        change_launch(connection, launch.mode, payable=payable, is_offered=is_offered)
    launch = replace(launch, payable=payable, is_offered=is_offered)
    return replace(standing, books=replace(standing.books, launch=launch))
