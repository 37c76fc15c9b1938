"""Recruiting and paying through Prolific: one study, whose number of places can only rise."""

from datetime import datetime
from decimal import ROUND_DOWN, Decimal
from functools import cached_property
from typing import Any, Self

from unanchor.errors import UnanchorError
from unanchor.recruitment.money import ZERO, from_cents, to_cents
from unanchor.recruitment.pricing import DEFAULT_CURRENCY, Tariff
from unanchor.recruitment.providers.calls import NotFound, Refused
from unanchor.recruitment.providers.prolific import client as prolific
from unanchor.recruitment.providers.prolific import listing
from unanchor.recruitment.providers.recruiter import (
    Bonus,
    Compensation,
    Quote,
    ServiceRecords,
    Submission,
    SubmissionStatus,
    Transfer,
)
from unanchor.store.launches import Launch
from unanchor.store.ledger import Payment
from unanchor.store.schema import State
from unanchor.store.study_store import Store

LEAST_HOURLY = {"GBP": Decimal(6), "USD": Decimal(8)}
# A status that is not named here reads as "working", for which nothing is paid or refilled.
STATUSES: dict[str, SubmissionStatus] = {
    "AWAITING REVIEW": "submitted",
    "PROCESSING": "processing",
    "APPROVED": "approved",
    "PARTIALLY APPROVED": "approved",
    "REJECTED": "rejected",
    "RETURNED": "left",
    "TIMED-OUT": "left",
    "SCREENED OUT": "left",
}
MAY_SUBMIT = ("ACTIVE", "TIMED-OUT")
ON_OFFER = ("ACTIVE", "PUBLISHING")
CLOSED = ("AWAITING REVIEW", "COMPLETED")
"""A study reads like this both when it is full and when it has been stopped."""
TRANSITIONS: dict[State, tuple[str, tuple[str, ...]]] = {
    "open": ("START", ("PAUSED",)),
    "paused": ("PAUSE", ON_OFFER),
    "stopped": ("STOP", (*ON_OFFER, "PAUSED")),
}
SECONDS_FOR_A_BONUS_TO_SHOW, SECONDS_IN_THE_SANDBOX = 1800, 15


def least_hourly(currency: str) -> Decimal:
    return LEAST_HOURLY.get(currency, LEAST_HOURLY["USD"])


def read_submission(row: dict[str, Any], *, has_our_code: bool = False) -> Submission:
    may_submit = row["status"] in MAY_SUBMIT
    return Submission(
        row["id"],
        row["participant_id"],
        STATUSES.get(row["status"], "working"),
        may_submit=may_submit,
        can_complete=may_submit and has_our_code,
        return_requested=bool(row.get("return_requested")),
        started_at=_moment(row.get("started_at")),
        submitted_at=_moment(row.get("completed_at")),
    )


def _moment(text: str | None) -> float | None:
    return datetime.fromisoformat(text).timestamp() if text else None


class ProlificRecruiter:
    reason_length = range(100, 5001)
    repeats_safely = False

    def __init__(self, store: Store, launch: Launch) -> None:
        self._store = store
        self._launch = launch
        self._terms = launch.terms
        self._reward = to_cents(launch.terms.reward or ZERO)
        self._our_code = listing.our_code(launch)
        self.seconds_to_show: float = (
            SECONDS_IN_THE_SANDBOX if launch.sandbox else SECONDS_FOR_A_BONUS_TO_SHOW
        )

    @property
    def payer(self) -> Self:
        return self

    @cached_property
    def _service(self) -> prolific.ProlificService:
        return prolific.connect(self._launch.sandbox)

    def quote(self, places: int) -> Quote:
        currency, balance, notes = self._terms.currency, None, []
        try:
            funds = self._service.balance(self._terms.prolific_project)
        except NotFound:
            if not self._launch.sandbox:
                raise
            notes.append("This stand-in has no workspaces, so funds were not checked.")
        else:
            if currency not in (None, funds["currency_code"]) and not self._launch.sandbox:
                raise UnanchorError(
                    f"recruitment.currency: is {currency}, but this Prolific workspace pays in "
                    f"{funds['currency_code']}. Write the reward and budget in that currency."
                )
            currency = currency or funds["currency_code"]
            if funds["available_balance"] is not None:
                balance = from_cents(funds["available_balance"])
        currency = currency or DEFAULT_CURRENCY
        listing.choose_filters(self._launch, self._service)
        # A draft is priced for the workspace that pays, the calculator only for the account.
        name = listing.internal_name(self._launch)
        study_id = self._launch.reference or (self._service.find_draft(name) or {}).get("id")
        rate = self._service.fee_rate(study_id) if study_id else None
        if rate is None:
            places = max(places, 1)
            total = from_cents(self._service.cost(self._reward, places))
            rate = total / from_cents(self._reward * places) - 1
        tariff = Tariff(currency, rate.quantize(Decimal("1e-12"), ROUND_DOWN))
        minutes = listing.listed_minutes(self._launch)
        return Quote(tariff, balance, least_hourly(currency), notes, minutes)

    def prepare(self) -> str:
        draft = listing.write_draft(self._store, self._launch, self._service)
        study_id = str(self._service.create_draft(draft)["id"])
        self._check_price(study_id)
        return study_id

    def _check_price(self, study_id: str) -> None:
        rate, agreed = self._service.fee_rate(study_id), self._launch.fee_rate
        rewards = self._reward * self._launch.places
        # Fees and tax are each rounded to the cent, which may move their sum by one.
        if rate is not None and round((rate - agreed) * rewards) > 1:
            raise Refused(
                f"Prolific adds {rate:.1%} in fees and tax to this study, not the {agreed:.1%} "
                "that its calculator gave. Nothing was published. Launch again for the true cost."
            )

    def post(self) -> None:
        study_id = self._launch.reference
        if self._service.study(study_id)["total_available_places"] < self._launch.places:
            self._service.set_places(study_id, self._launch.places)
        # New places restart a closed study by themselves, but not one that Prolific paused.
        self._service.transition(study_id, "START", when=("PAUSED",))
        self._service.transition(study_id, "PUBLISH", when=("UNPUBLISHED",))

    def set_state(self, state: State) -> None:
        action, when = TRANSITIONS[state]
        status = self._service.transition(self._launch.reference, action, when=when)
        if state == "open" and status in CLOSED and self.read_records().is_stopped:
            raise Refused("This study was stopped on Prolific. `unanchor extend` reopens it.")

    def read_records(self) -> ServiceRecords:
        study = self._service.study(self._launch.reference)
        if study["status"] == "UNPUBLISHED":
            return ServiceRecords(is_offered=False)
        rows, posted = self._service.submissions(study["id"]), int(study["total_available_places"])
        # A study that an earlier release launched has no code of ours.
        codes = {each["code"] for each in study.get("completion_codes") or ()}
        submissions = [read_submission(row, has_our_code=self._our_code in codes) for row in rows]
        working = sum(each.status == "working" for each in submissions)
        free = max(0, posted - sum(each.status not in ("left", "rejected") for each in submissions))
        # A study that was paused on Prolific's site before it had filled must stay paused.
        had_filled = sum(bool(each.submitted_at) for each in submissions) >= posted and not working
        return ServiceRecords(
            submissions,
            posted,
            working,
            free,
            is_offered=study["status"] in ON_OFFER,
            is_stalled=study["status"] == "PAUSED" and had_filled and free > 0,
            is_stopped=study["status"] in CLOSED and free > 0,
            now=self._service.now,
        )

    def approve(self, submission: Submission) -> bool:
        return _is_confirmed(self._service.review(submission.id, "APPROVE"), "APPROVED")

    def complete(self, submission: Submission) -> bool:
        status = self._service.review(submission.id, "COMPLETE", completion_code=self._our_code)
        # The participant may have handed it in just before, or the code's action may lag.
        if status == "AWAITING REVIEW":
            return self.approve(submission)
        return _is_confirmed(status, "APPROVED")

    def reject(self, submission: Submission, reason: str) -> bool:
        status = self._service.review(
            submission.id, "REJECT", message=reason, rejection_category="OTHER"
        )
        return _is_confirmed(status, "REJECTED")

    def ask_return(self, submission: Submission, reason: str) -> None:
        self._service.request_return(submission.id, reason)

    def read_bonuses(self, submission: Submission) -> list[Bonus]:
        shown = self._service.submission(submission.id).get("bonus_payments") or []
        return [Bonus(round(cents)) for cents in shown]

    def prepare_bonus(self, submission: Submission, payment: Payment) -> Transfer:
        amount = from_cents(payment.cents)
        batch = self._service.set_up_bonus(self._launch.reference, submission.id, str(amount))
        if from_cents(batch["amount"]) != amount:
            raise Refused(f"Prolific read a bonus of {amount} as {from_cents(batch['amount'])}.")
        fee_cents = round(batch["total_amount"]) - payment.cents
        return Transfer(fee_cents, lambda: self._service.pay_bonus(batch["id"]))

    def compensate(self, worker_id: str, payment: Payment) -> str:
        raise Refused("Prolific pays only people who have a submission in the study.")

    def read_compensations(self) -> dict[str, Compensation]:
        return {}


def _is_confirmed(status: str, wanted: str) -> bool:
    if status not in (wanted, "PROCESSING"):
        raise Refused(f"Prolific left the submission {status.lower()}.")
    return status == wanted
