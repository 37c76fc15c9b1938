"""Recruiting and paying through Prolific: one study, whose number of places can only rise."""

import math
from decimal import ROUND_DOWN, Decimal
from functools import cached_property
from html import escape
from typing import Any, Self

from unanchor.errors import UnanchorError
from unanchor.recruitment.money import ZERO, from_cents, to_cents
from unanchor.recruitment.pricing import DEFAULT_CURRENCY, Tariff
from unanchor.recruitment.providers.calls import NotFound, Refused
from unanchor.recruitment.providers.prolific import client as prolific
from unanchor.recruitment.providers.recruiter import (
    Quote,
    ServiceRecords,
    Submission,
    SubmissionStatus,
    Transfer,
    derive,
    listing_text,
)
from unanchor.spelling import suggestion
from unanchor.store.launches import Launch
from unanchor.store.ledger import Payment
from unanchor.store.schema import Stage, State
from unanchor.store.study_store import Store

LEAST_HOURLY = {"GBP": Decimal(6), "USD": Decimal(8)}
COUNTRY_FILTER = "current-country-of-residence"
COUNTRY_LABELS = {
    "US": "United States",
    "GB": "United Kingdom",
    "UK": "United Kingdom",
    "IE": "Ireland",
    "CA": "Canada",
    "AU": "Australia",
    "NZ": "New Zealand",
}
# A status that is not named here reads as "working", for which nothing is paid or refilled.
STATUSES: dict[str, SubmissionStatus] = {
    "AWAITING REVIEW": "submitted",
    "APPROVED": "approved",
    "PARTIALLY APPROVED": "approved",
    "REJECTED": "rejected",
    "RETURNED": "left",
    "TIMED-OUT": "left",
    "SCREENED OUT": "left",
}
# For each way of ending: the code's type, and why we ask for the submission to be returned.
ENDINGS: dict[Stage, tuple[str, str | None]] = {
    "finished": ("COMPLETED", None),
    "declined": ("NO_CONSENT", "You did not consent to take part."),
    "screened_out": ("FAILED_ATTENTION_CHECK", "The comprehension check was not passed."),
    "withdrawn": ("OTHER", "You withdrew from the study."),
}
TRANSITIONS: dict[State, tuple[str, tuple[str, ...]]] = {
    "open": ("START", ("PAUSED", "AWAITING REVIEW")),
    "paused": ("PAUSE", ("ACTIVE", "PUBLISHING")),
    "stopped": ("STOP", ("ACTIVE", "PUBLISHING", "PAUSED")),
}


def completion_code(launch: Launch, stage: Stage) -> str:
    return "C" + derive(launch, "code", stage)[:7].upper()


def read_submission(row: dict[str, Any]) -> Submission:
    return Submission(row["id"], row["participant_id"], STATUSES.get(row["status"], "working"))


class ProlificRecruiter:
    reason_length = range(100, 5001)
    repeats_safely = False

    def __init__(self, store: Store, launch: Launch) -> None:
        self._store = store
        self._launch = launch
        self._terms = launch.terms
        self._reward = to_cents(launch.terms.reward or ZERO)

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
        self._filters()
        places = max(places, 1)
        total = from_cents(self._service.cost(self._reward, places))
        rate = total / from_cents(self._reward * places) - 1
        tariff = Tariff(currency, rate.quantize(Decimal("1e-12"), ROUND_DOWN))
        return Quote(tariff, balance, LEAST_HOURLY.get(currency, LEAST_HOURLY["USD"]), notes)

    def _filters(self) -> list[dict[str, Any]]:
        terms, filters = self._terms, []
        if terms.countries:
            choices = self._service.choices(COUNTRY_FILTER)
            by_label = {label.casefold(): choice for label, choice in choices.items()}
            labels = [COUNTRY_LABELS.get(name.upper(), name) for name in terms.countries]
            if unknown := [label for label in labels if label.casefold() not in by_label]:
                raise UnanchorError(
                    *(
                        f'recruitment.countries: Prolific has no "{label}". '
                        + suggestion(label, choices)
                        for label in unknown
                    )
                )
            chosen = sorted({by_label[label.casefold()] for label in labels})
            filters.append({"filter_id": COUNTRY_FILTER, "selected_values": chosen})
        if terms.approval_above is not None:
            filters.append(_range("approval_rate", terms.approval_above + 1, 100))
        if terms.approved_at_least:
            filters.append(_range("approval_numbers", terms.approved_at_least, 100_000))
        # A sandbox has never heard of the live studies.
        if terms.exclude_studies and not self._launch.sandbox:
            earlier = terms.exclude_studies
            filters.append({"filter_id": "previous_studies_blocklist", "selected_values": earlier})
        return filters

    def prepare(self) -> str:
        terms, (title, description) = self._terms, listing_text(self._store, self._launch)
        names = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
        query = "&".join(f"{name}={{{{%{name}%}}}}" for name in names)
        draft = {
            "name": title[:255],
            "internal_name": f"unanchor-{derive(self._launch, 'study')}",
            "description": escape(description, quote=False),
            "external_study_url": f"{terms.public_url}/join?{query}",
            "prolific_id_option": "url_parameters",
            "total_available_places": self._launch.places,
            "estimated_completion_time": math.ceil(terms.minutes or 1),
            "maximum_allowed_time": terms.allowed_minutes,
            "reward": self._reward,
            "device_compatibility": ["desktop", "tablet", "mobile"],
            "completion_codes": [
                {
                    "code": completion_code(self._launch, stage),
                    "code_type": kind,
                    "actions": [
                        {"action": "REQUEST_RETURN", "return_reason": reason}
                        if reason
                        else {"action": "MANUALLY_REVIEW"}
                    ],
                }
                for stage, (kind, reason) in ENDINGS.items()
            ],
            "filters": self._filters(),
        }
        project = {"project": terms.prolific_project} if terms.prolific_project else {}
        return str(self._service.create_draft(draft | project)["id"])

    def post(self) -> None:
        study_id = self._launch.reference
        if self._service.study(study_id)["total_available_places"] < self._launch.places:
            self._service.set_places(study_id, self._launch.places)
        self._service.transition(study_id, "PUBLISH", when=("UNPUBLISHED",))

    def set_state(self, state: State) -> None:
        action, when = TRANSITIONS[state]
        self._service.transition(self._launch.reference, action, when=when)

    def read_records(self) -> ServiceRecords:
        study = self._service.study(self._launch.reference)
        if study["status"] == "UNPUBLISHED":
            return ServiceRecords(is_offered=False)
        rows, posted = self._service.submissions(study["id"]), study["total_available_places"]
        submissions = [read_submission(row) for row in rows]
        # A study that was stopped on Prolific's site awaits review too, and must stay stopped.
        had_filled = sum(bool(row.get("completed_at")) for row in rows) >= posted
        free = max(0, posted - sum(each.status not in ("left", "rejected") for each in submissions))
        return ServiceRecords(
            submissions,
            posted,
            working=sum(each.status == "working" for each in submissions),
            free=free,
            is_offered=study["status"] in ("ACTIVE", "PUBLISHING"),
            is_stalled=study["status"] == "AWAITING REVIEW" and had_filled and free > 0,
        )

    def approve(self, submission: Submission) -> None:
        self._review(submission, "APPROVE", "APPROVED")

    def reject(self, submission: Submission, reason: str) -> None:
        self._review(submission, "REJECT", "REJECTED", message=reason, rejection_category="OTHER")

    def _review(self, submission: Submission, action: str, wanted: str, **fields: str) -> None:
        if (status := self._service.review(submission.id, action, **fields)) != wanted:
            raise Refused(f"Prolific left the submission {status.lower()}.")

    def ask_return(self, submission: Submission) -> None:
        self._service.request_return(submission.id, "Didn't finish the study")

    def has_bonus(self, submission: Submission, payment: Payment, alike: int) -> bool:
        shown = self._service.submission(submission.id).get("bonus_payments") or []
        return [round(cents) for cents in shown].count(payment.cents) > alike

    def prepare_bonus(self, submission: Submission, payment: Payment) -> Transfer:
        amount = from_cents(payment.cents)
        batch = self._service.set_up_bonus(self._launch.reference, submission.id, str(amount))
        if from_cents(batch["amount"]) != amount:
            raise Refused(f"Prolific read a bonus of {amount} as {from_cents(batch['amount'])}.")
        fee_cents = round(batch["total_amount"]) - payment.cents
        return Transfer(fee_cents, lambda: self._service.pay_bonus(batch["id"]))

    def compensate(self, worker_id: str, payment: Payment) -> str:
        raise Refused("Prolific pays only people who have a submission in the study.")


def _range(filter_id: str, lower: int, upper: int) -> dict[str, Any]:
    return {"filter_id": filter_id, "selected_range": {"lower": lower, "upper": upper}}
