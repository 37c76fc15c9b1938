"""Holding the service's records against ours, and bringing the ledger and the places up to date.

Nothing here spends money that the researcher has not already agreed to.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from unanchor.recruitment.campaign import Campaign, tariff_of
from unanchor.recruitment.money import ZERO, to_cents
from unanchor.recruitment.providers.calls import NotFound, ServiceError, asking_after
from unanchor.recruitment.providers.recruiter import Payer, ServiceRecords, Submission
from unanchor.recruitment.providers.registry import provider_named
from unanchor.recruitment.spending import REWARD, is_idle, payments_by_person
from unanchor.store.database import Connection
from unanchor.store.exclusion import mark_excluded
from unanchor.store.launches import Launch, change_launch
from unanchor.store.ledger import IN_DOUBT, Payment, write_payment
from unanchor.store.places import settle_place
from unanchor.store.schema import PaymentStatus
from unanchor.store.workers import Worker, read_workers, vacate
from unanchor.study.keep_out import hash_id

LATE_APPROVAL = "late approval"
"""The service paid the reward to someone whom we had already paid in another way."""


@dataclass
class Case:
    """One person: what we saw, what the service saw, and what they have been paid."""

    person: str
    worker: Worker | None = None
    submission: Submission | None = None
    payments: dict[str, Payment] = field(default_factory=dict)
    has_left: bool = False
    """They hold no place on the service, so it will not pay them the reward."""

    @property
    def worker_id(self) -> str:
        if self.submission:
            return self.submission.worker_id
        return (self.worker and self.worker.worker_id) or ""

    @property
    def pseudonym(self) -> str:
        return self.worker.pseudonym if self.worker else ""

    @property
    def status(self) -> str | None:
        return self.submission.status if self.submission else None

    @property
    def has_finished(self) -> bool:
        return self.worker is not None and self.worker.stage == "finished"

    @property
    def came_by_link(self) -> bool:
        return self.worker is not None and not provider_named(self.worker.recruiter).service

    @property
    def is_complete(self) -> bool:
        """Counts towards the target. An id that no service vouches for does not."""
        is_real = self.came_by_link or self.status in ("submitted", "approved", "left")
        return self.worker is not None and self.worker.is_usable and is_real


@dataclass(frozen=True)
class Standing:
    launch: Launch
    records: ServiceRecords
    cases: list[Case]
    notes: list[str]

    @property
    def complete(self) -> int:
        return sum(case.is_complete for case in self.cases)

    @property
    def unposted(self) -> int:
        """Places that were agreed to, which an interrupted command did not get to post."""
        return max(0, self.launch.places - self.records.posted)

    def shortfall(self, target: int) -> int:
        """How many more places would have to be bought."""
        coming = self.records.working + self.records.free + self.unposted
        return max(0, target - self.complete - coming)


def reconcile(campaign: Campaign) -> Standing:
    """Call it inside `Campaign.alone`."""
    store, launch = campaign.store, campaign.launch()
    recruiter, asked_at = campaign.recruiter(launch), time.time()
    try:
        with asking_after(launch.sandbox):
            records, id_key = recruiter.read_records(), store.study().id_key
    except NotFound as error:
        restarted = "A sandbox forgets everything when it stops: run `unanchor launch` again."
        hint = restarted if launch.sandbox else "Are these the credentials that launched it?"
        raise NotFound(f"{error} {hint}") from None
    with store.read() as connection:
        cases = _gather(connection, launch, records, id_key, asked_at)
    for case in cases:
        for payment in list(case.payments.values()):
            if payment.status in IN_DOUBT and recruiter.payer:
                status = _read_outcome(recruiter.payer, case, payment)
                if status != payment.status:
                    with store.write() as connection:
                        _note(connection, case, payment._replace(status=status), *IN_DOUBT)

    taken = sum(each.status in ("submitted", "approved") for each in records.submissions)
    to_come = records.free + max(0, launch.places - records.posted)
    payable = taken + records.working + (0 if launch.state == "stopped" else to_come)
    with store.exclusive() as connection:
        for case in cases:
            _note_review(connection, launch, case, records.claims)
        _mend_places(connection, cases)
        change_launch(connection, launch.mode, payable=payable)
    standing = Standing(replace(launch, payable=payable), records, cases, [])
    try:
        return _keep_listing_in_step(campaign, standing)
    except ServiceError as error:
        return replace(standing, notes=[f"The listing could not be brought into step. {error}"])


def _gather(
    connection: Connection, launch: Launch, records: ServiceRecords, id_key: str, asked_at: float
) -> list[Case]:
    # People are matched by the worker whom the service names, since MTurk reuses assignment ids.
    workers = read_workers(connection, launch.mode)
    cases = {worker.worker_hash: Case(worker.worker_hash, worker) for worker in workers}
    for submission in (*records.submissions, *records.claims.values()):
        person = hash_id(id_key, submission.worker_id)
        case = cases.setdefault(person, Case(person))
        # Of two submissions by one worker, the one that they took part under is theirs.
        if not case.submission or (case.worker and case.worker.submission_id == submission.id):
            case.submission = submission
    ledger = payments_by_person(connection, launch.mode)
    submitted = {submission.id for submission in records.submissions}
    for case in cases.values():
        case.payments = ledger[case.person]
        if case.submission:
            case.has_left = case.status == "left"
        elif (worker := case.worker) and case.came_by_link:
            case.has_left = not worker.is_working or is_idle(worker, launch.terms)
        elif worker and worker.consented_at < asked_at:
            # MTurk lists only submitted work, so leaving has to be inferred.
            case.has_left = (
                worker.batch_id in records.idle_batches
                or worker.submission_id in submitted
                or asked_at - worker.consented_at > launch.terms.allowed_minutes * 60
                or not (worker.is_working or case.has_finished)
            )
    return list(cases.values())


def _read_outcome(payer: Payer, case: Case, payment: Payment) -> PaymentStatus:
    """What became of a payment whose reply was lost, or whose command was killed."""
    if payment.method != "bonus" or not case.submission:
        return "uncertain"
    try:
        if payer.has_bonus(case.submission, payment, count_alike(case.payments, payment, "paid")):
            return "paid"
    except ServiceError:
        return "uncertain"
    return "failed" if payer.repeats_safely else "uncertain"


def count_alike(payments: Mapping[str, Payment], payment: Payment, *statuses: PaymentStatus) -> int:
    """This person's other bonuses of the same amount, which a service may not tell apart."""
    return sum(
        (other.method, other.cents) == ("bonus", payment.cents) and other.status in statuses
        for purpose, other in payments.items()
        if purpose != payment.purpose
    )


def _note(connection: Connection, case: Case, payment: Payment, *over: PaymentStatus) -> None:
    write_payment(connection, payment, *over)
    case.payments[payment.purpose] = payment


def note_decision(connection: Connection, launch: Launch, case: Case, *, approved: bool) -> None:
    """Put an approval or a rejection that the service has confirmed into the ledger."""
    earlier, tariff = case.payments.get(REWARD), tariff_of(launch)
    is_second = earlier and earlier.method != "approval" and earlier.status != "failed"
    purpose = LATE_APPROVAL if is_second else REWARD
    status: PaymentStatus = "paid" if approved else "rejected"
    if purpose in case.payments and case.payments[purpose].status in (status, "paid"):
        return
    amount = (approved and launch.terms.reward) or ZERO
    cents = to_cents(amount), to_cents(tariff.fee(amount))
    payment = Payment(
        launch.mode, case.person, purpose, "approval", status, *cents, tariff.currency
    )
    _note(connection, case, payment, "rejected")
    if case.worker and not approved:
        mark_excluded(connection, case.worker.id, "rejected on the service")
        vacate(connection, [case.worker.id], finished_too=True)
        case.worker = case.worker._replace(excluded_at=time.time(), holds_place=False)


def _note_review(
    connection: Connection, launch: Launch, case: Case, claims: Mapping[str, Submission]
) -> None:
    """Reviews made on the service's site, by its timer, or by a command that was then killed."""
    claimed = [payment for payment in case.payments.values() if payment.reference in claims]
    for payment in claimed:
        if payment.status == "offered":
            _note(connection, case, payment._replace(status="paid"), "offered")
    is_claim = any(claims[payment.reference or ""] == case.submission for payment in claimed)
    if case.status in ("approved", "rejected") and not is_claim:
        note_decision(connection, launch, case, approved=case.status == "approved")


def _mend_places(connection: Connection, cases: list[Case]) -> None:
    known = [(case, case.worker) for case in cases if case.worker and not case.came_by_link]
    gone = [
        worker.id
        for case, worker in known
        if worker.holds_place and case.has_left and not case.is_complete
    ]
    vacate(connection, gone, finished_too=True)
    # A submission that the service reports overrides whatever looked like a return.
    for case, worker in known:
        if case.is_complete and not worker.holds_place:
            settle_place(connection, worker.id)
        elif case.has_left and worker.steps and worker.place is None and not case.submission:
            mark_excluded(connection, worker.id, "an id that MTurk never counted or listed")


def _keep_listing_in_step(campaign: Campaign, standing: Standing) -> Standing:
    launch, records = standing.launch, standing.records
    if launch.state != "open" or not records.free:
        return standing
    recruiter = campaign.recruiter(launch)
    if standing.complete >= launch.target:
        recruiter.set_state("paused")
        with campaign.store.exclusive() as connection:
            change_launch(connection, launch.mode, state="paused")
            campaign.record(connection, launch, "pause", "the target is met")
        note = "The target is met while places were still on offer, so recruitment is now paused."
        return replace(standing, launch=replace(launch, state="paused"), notes=[note])
    if records.is_stalled:
        recruiter.set_state("open")
        note = "Places came free after the study had filled, so it is on offer again."
        return replace(standing, records=replace(records, is_offered=True), notes=[note])
    return standing
