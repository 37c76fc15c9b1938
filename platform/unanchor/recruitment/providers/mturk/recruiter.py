"""Recruiting and paying through MTurk: small HITs behind one qualification."""

import contextlib
import re
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import Any, Self

from unanchor.errors import UnanchorError
from unanchor.recruitment.money import from_cents, to_cents
from unanchor.recruitment.pricing import Tariff
from unanchor.recruitment.providers.calls import NoAnswer, Refused, ServiceError, Unreachable
from unanchor.recruitment.providers.mturk import client as mturk
from unanchor.recruitment.providers.recruiter import (
    Bonus,
    Compensation,
    Quote,
    ServiceRecords,
    Submission,
    SubmissionStatus,
    Transfer,
    derive,
    listing_text,
    payment_token,
)
from unanchor.store.launches import Batch, Launch, add_batch, note_hit, read_batches
from unanchor.store.ledger import Payment, read_payments
from unanchor.store.schema import State
from unanchor.store.study_store import Store

MTURK_TARIFF = Tariff("USD", Decimal("0.20"), ROUND_HALF_UP)
LARGEST_HIT = 9
"""From 10 assignments up, MTurk doubles its fee."""
LIFETIME = timedelta(days=14)
LONG_AGO = datetime(2015, 1, 1, tzinfo=UTC)
LOCALE, APPROVAL_RATE, HITS_APPROVED = (
    "00000000000000000071",
    "000000000000000000L0",
    "00000000000000000040",
)
# MTurk gives everyone with fewer submissions than this an approval rate of 100.
MEANINGFUL_RECORD = 100
STATUSES: dict[str, SubmissionStatus] = {
    "Submitted": "submitted",
    "Approved": "approved",
    "Rejected": "rejected",
}
OPEN = ("Assignable", "Unassignable")
"""A HIT that can be taken, or that someone is working on."""
CLAIM_PAGE = """<!doctype html><html lang="en"><title>Payment</title>
<form method="post" action="{url}"><input type="hidden" name="assignmentId">
<button name="claim" value="yes">Claim your payment</button></form>
<script>document.forms[0].assignmentId.value =
new URLSearchParams(location.search).get("assignmentId")</script></html>"""


def submit_url(launch: Launch, site: str | None) -> str:
    """From our own settings: the `turkSubmitTo` of a link is whatever its visitor typed."""
    return f"{launch.sandbox or site or mturk.LIVE_SITE}/mturk/externalSubmit"


class MTurkRecruiter:
    reason_length = range(1, 1025)
    repeats_safely = True
    seconds_to_show = 0.0

    def __init__(self, store: Store, launch: Launch) -> None:
        self._store = store
        self._launch = launch
        self._terms = launch.terms

    @property
    def payer(self) -> Self:
        return self

    @cached_property
    def _service(self) -> mturk.MTurkService:
        return mturk.connect(self._launch.sandbox)

    def quote(self, places: int) -> Quote:
        if self._terms.currency not in (None, MTURK_TARIFF.currency):
            raise UnanchorError("recruitment.currency: MTurk pays only in USD.")
        self._requirements()
        try:
            return Quote(MTURK_TARIFF, self._service.balance())
        except (Unreachable, NoAnswer, Refused) as error:
            if self._launch.sandbox:
                raise
            raise ServiceError(f"{error} {mturk.CLOSED}") from None

    def _requirements(self) -> list[dict[str, Any]]:
        terms, requirements = self._terms, []
        codes = ["GB" if name.upper() == "UK" else name.upper() for name in terms.countries]
        if wrong := [code for code in codes if not re.fullmatch("[A-Z]{2}", code)]:
            raise UnanchorError(
                f'recruitment.countries: MTurk takes two-letter ISO codes, not "{wrong[0]}".'
            )
        if codes:
            requirements.append(_needs(LOCALE, "In", LocaleValues=[{"Country": c} for c in codes]))
        approved = terms.approved_at_least
        if terms.approval_above is not None:
            rate = [terms.approval_above]
            requirements.append(_needs(APPROVAL_RATE, "GreaterThan", IntegerValues=rate))
            approved = MEANINGFUL_RECORD if approved is None else approved
        if approved:
            least = [approved]
            requirements.append(_needs(HITS_APPROVED, "GreaterThanOrEqualTo", IntegerValues=least))
        # A sandbox has never heard of the live qualifications.
        earlier = [] if self._launch.sandbox else terms.exclude_qualifications
        return requirements + [
            _needs(mark, "DoesNotExist") for mark in (self._launch.reference, *earlier)
        ]

    def prepare(self) -> str:
        name = f"Unanchor-{derive(self._launch, 'qualification')}"
        return self._service.qualification(name, "Has taken part in one of our studies.")

    def post(self) -> None:
        launch, known = self._launch, self._batches()
        with self._store.write() as connection:
            for start in range(sum(batch.places for batch in known), launch.places, LARGEST_HIT):
                size = min(LARGEST_HIT, launch.places - start)
                add_batch(connection, Batch(derive(launch, "HIT", start), launch.mode, size, None))
            waiting = [batch for batch in read_batches(connection, launch.mode) if not batch.hit_id]
        title, description = listing_text(self._store, launch)
        for batch in waiting:
            url = f"{self._terms.public_url}/join?batch={batch.token}"
            hit_id = self._service.create_hit(
                batch.token,
                Title=title[:128],
                Description=description[:2000],
                Keywords="study, reading, judgement",
                Question=mturk.external_question(url),
                Reward=f"{self._terms.reward:.2f}",
                MaxAssignments=batch.places,
                LifetimeInSeconds=int(LIFETIME.total_seconds()),
                AssignmentDurationInSeconds=self._terms.allowed_minutes * 60,
                QualificationRequirements=self._requirements(),
            )
            with self._store.write() as connection:
                note_hit(connection, batch.token, hit_id)

    def _batches(self) -> list[Batch]:
        """Ours, having first looked for any HIT that an interrupted command did not note."""
        with self._store.read() as connection:
            batches = read_batches(connection, self._launch.mode)
        if all(batch.hit_id for batch in batches):
            return batches
        posted = self._service.hits()
        with self._store.write() as connection:
            for batch in batches:
                if not batch.hit_id and batch.token in posted:
                    note_hit(connection, batch.token, posted[batch.token]["HITId"])
            return read_batches(connection, self._launch.mode)

    def set_state(self, state: State) -> None:
        expiry = datetime.now(UTC) + LIFETIME if state == "open" else LONG_AGO
        failures = []
        for hit_id in [batch.hit_id for batch in self._batches() if batch.hit_id]:
            try:
                self._service.set_expiry(hit_id, expiry)
            except Refused as error:
                failures.append(f"HIT {hit_id}: {error}")
        if failures:
            raise Refused(*failures)

    def read_records(self) -> ServiceRecords:
        submissions: list[Submission] = []
        posted = working = offered = 0
        idle = set()
        for hit_id in [batch.hit_id for batch in self._batches() if batch.hit_id]:
            # In this order, someone who submits in between is not taken to have left.
            hit, listed = self._service.hit(hit_id), self._submissions(hit_id)
            submissions += listed
            pending = min(hit["NumberOfAssignmentsPending"], hit["MaxAssignments"] - len(listed))
            posted, working = posted + hit["MaxAssignments"], working + pending
            offered += hit["HITStatus"] == "Assignable"
            if not pending:
                idle.add(hit_id)
        self._mark({each.worker_id for each in submissions})
        with self._store.read() as connection:
            ledger = read_payments(connection, self._launch.mode)
        offers = {row.reference: row.status for row in ledger if row.reference}
        # In this order, a HIT that is claimed in between is not taken to have expired.
        closed = {
            hit
            for hit, status in offers.items()
            if status == "offered" and self._service.hit(hit)["HITStatus"] not in OPEN
        }
        claims = {hit: claim for hit in offers for claim in self._submissions(hit)}
        return ServiceRecords(
            submissions,
            posted,
            working,
            free=posted - working - len(submissions),
            is_offered=offered > 0,
            idle_batches=idle,
            claims=claims,
            expired=closed - claims.keys(),
        )

    def _mark(self, workers: set[str]) -> None:
        """Grant the qualification to those whom the server could not grant it when they came."""
        for worker_id in workers and workers - self._service.holders(self._launch.reference):
            with contextlib.suppress(Refused):
                self._service.grant(self._launch.reference, worker_id)

    def _submissions(self, hit_id: str) -> list[Submission]:
        return [
            Submission(row["AssignmentId"], row["WorkerId"], STATUSES[row["AssignmentStatus"]])
            for row in self._service.assignments(hit_id)
        ]

    def approve(self, submission: Submission) -> bool:
        self._service.approve(submission.id)
        return True

    def complete(self, submission: Submission) -> bool:
        raise Refused("On MTurk only the worker can submit a HIT.")

    def reject(self, submission: Submission, reason: str) -> bool:
        self._service.reject(submission.id, reason)
        return True

    def ask_return(self, submission: Submission, reason: str) -> None:
        raise Refused("On MTurk a submitted HIT cannot be returned. Approve or reject it.")

    def read_bonuses(self, submission: Submission) -> list[Bonus]:
        return [
            Bonus(to_cents(Decimal(row["BonusAmount"])), row.get("Reason", ""))
            for row in self._service.bonuses(submission.id)
        ]

    def prepare_bonus(self, submission: Submission, payment: Payment) -> Transfer:
        token, amount = payment_token(self._launch, payment), str(from_cents(payment.cents))
        reason = f"Thank you for taking part in our study. Reference {token}."

        def send() -> None:
            try:
                self._service.send_bonus(token, submission.worker_id, submission.id, amount, reason)
            except Refused:
                if not any(token in bonus.note for bonus in self.read_bonuses(submission)):
                    raise

        return Transfer(payment.fee_cents, send)

    def read_compensations(self) -> dict[str, Compensation]:
        return {
            token: Compensation(hit["HITId"], to_cents(Decimal(hit["Reward"])))
            for token, hit in self._service.hits().items()
        }

    def compensate(self, worker_id: str, payment: Payment) -> str:
        """A HIT that only this worker can see, with nothing to do but claim it."""
        token = payment_token(self._launch, payment)
        title, _ = listing_text(self._store, self._launch)
        if posted := self.read_compensations().get(token):
            self._service.set_expiry(posted.reference, datetime.now(UTC) + LIFETIME)
            return posted.reference
        about = f"A payment for your time on our study is waiting. Search HITs for {token}."
        only_them = self._service.qualification(f"Unanchor-{token}", about)
        self._service.grant(only_them, worker_id, notify=True)
        page = CLAIM_PAGE.format(url=submit_url(self._launch, self._terms.service_site))
        return self._service.create_hit(
            token,
            Title=f"Payment for: {title}"[:128],
            Description="Accept and submit this HIT to be paid for your time on our study.",
            Keywords=token,
            Question=mturk.html_question(page),
            Reward=str(from_cents(payment.cents)),
            LifetimeInSeconds=int(LIFETIME.total_seconds()),
            AssignmentDurationInSeconds=3600,
            AutoApprovalDelayInSeconds=0,
            QualificationRequirements=[_needs(only_them, "Exists")],
        )


def _needs(qualification: str, comparator: str, **values: Any) -> dict[str, Any]:
    # Our own mark only bars accepting, so that it does not hide the HIT from those working on it.
    guarded = "Accept" if comparator == "DoesNotExist" else "DiscoverPreviewAndAccept"
    named = {"QualificationTypeId": qualification, "Comparator": comparator}
    return named | {"ActionsGuarded": guarded} | values
