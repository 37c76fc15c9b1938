"""Prolific's studies and submissions, and what a participant can do with them."""

import re
import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from unanchor.recruitment.sandbox.common import DAY, MINUTE, ApiError, Clock, NotAllowed

ACADEMIC_FEE_PERCENT = 33.3
HOLDS_A_PLACE = ("ACTIVE", "AWAITING REVIEW", "PROCESSING", "APPROVED")
# Deliberately not the ids that Prolific is said to use: a client has to look them up.
COUNTRIES = dict(
    enumerate(
        (
            "Ireland",
            "Germany",
            "United States",
            "Canada",
            "United Kingdom",
            "Australia",
            "New Zealand",
            "France",
            "Netherlands",
            "Spain",
            "Italy",
            "South Africa",
        )
    )
)


class Habits(BaseModel):
    """What Prolific does only at times, or where reports of it differ."""

    model_config = ConfigDict(extra="forbid")

    when_a_place_frees: Literal["PAUSED", "ACTIVE"] = "PAUSED"
    """What becomes of a study that had filled."""
    processing_seconds: int = Field(default=0, ge=0)
    bonus_seconds: int = Field(default=10, ge=0)
    """Until an accepted bonus shows on the submission. On Prolific it is some minutes."""
    lost_bonuses: int = Field(default=0, ge=0)
    """This many of the next bonus orders are accepted, and never paid."""
    allows_complete: bool = True
    workspace_fee_percent: float = Field(default=ACADEMIC_FEE_PERCENT, ge=0, le=100)
    """The calculator does not know of it, and always gives the academic fee."""
    token: str | None = None
    """The only one that is accepted, if set."""


def new_id() -> str:
    return secrets.token_hex(12)


def charges(cents: int, percent: float) -> tuple[int, int]:
    """The fee, and 20% VAT on that fee."""
    fee = (cents * round(percent * 10) + 500) // 1000
    return fee, (fee * 20 + 50) // 100


@dataclass
class Submission:
    id: str
    participant: str
    study: "Study"
    started: float
    status: str = "ACTIVE"
    completed: float | None = None
    code: str | None = None
    return_requested: float | None = None
    review: tuple[float, str] | None = None
    """While it is PROCESSING: when that ends, and in which status."""
    bonuses: list[tuple[float, int]] = field(default_factory=list)


@dataclass
class Study:
    id: str
    request: dict[str, Any]
    status: str = "UNPUBLISHED"
    is_stopped: bool = False
    submissions: dict[str, Submission] = field(default_factory=dict)
    """By participant, each of whom may take part once."""

    def count(self, *statuses: str) -> int:
        return sum(each.status in statuses for each in self.submissions.values())

    @property
    def places(self) -> int:
        return int(self.request["total_available_places"])

    @property
    def free(self) -> int:
        return self.places - self.count(*HOLDS_A_PLACE)

    def actions(self, code: str, actor: str) -> set[str] | None:
        """None if this actor has no such code."""
        for each in self.request["completion_codes"]:
            if (each["code"], each["actor"]) == (code, actor):
                return {action["action"] for action in each["actions"]}
        return None


class ProlificMarket:
    def __init__(self, clock: Clock, funds: int) -> None:
        self.clock = clock
        self.funds = funds
        self.spent = 0
        self.habits = Habits()
        self.workspace = new_id()
        self.studies: dict[str, Study] = {}
        self.submissions: dict[str, Submission] = {}
        self.bonus_batches: dict[str, list[tuple[Submission, int]]] = {}
        self.payments: list[tuple[str, str, int]] = []

    def pass_time(self) -> None:
        now = self.clock.now()
        for each in self.submissions.values():
            if each.status == "ACTIVE":
                if now > each.started + each.study.request["maximum_allowed_time"] * MINUTE:
                    each.status = "TIMED-OUT"
            elif each.status == "AWAITING REVIEW" and now > (each.completed or now) + 21 * DAY:
                self.decide(each, "APPROVED")
            elif each.review and now >= each.review[0]:
                self.decide(each, each.review[1])
        for study in self.studies.values():
            self.settle(study)

    def settle(self, study: Study) -> None:
        """The changes of status that Prolific makes by itself."""
        unreviewed = study.count("AWAITING REVIEW", "PROCESSING")
        is_closed = study.status in ("AWAITING REVIEW", "COMPLETED")
        is_full = study.free <= 0 and not study.count("ACTIVE")
        if study.is_stopped or (is_full and (is_closed or study.status == "ACTIVE")):
            study.status = "AWAITING REVIEW" if unreviewed else "COMPLETED"
        elif is_closed:
            study.status = self.habits.when_a_place_frees

    def charges(self, cents: int) -> tuple[int, int]:
        return charges(cents, self.habits.workspace_fee_percent)

    def with_charges(self, cents: int) -> int:
        return cents + sum(self.charges(cents))

    def balance(self) -> int:
        held = 0
        for study in self.studies.values():
            unpaid = study.count("ACTIVE", "AWAITING REVIEW", "PROCESSING")
            unpaid += max(0, study.free) if study.status in ("ACTIVE", "PAUSED") else 0
            held += self.with_charges(unpaid * study.request["reward"])
        return self.funds - self.spent - held

    def require_funds(self, cents: int) -> None:
        if self.with_charges(cents) > self.balance():
            raise ApiError("Your workspace has insufficient funds.")

    def review(self, submission: Submission, result: str) -> None:
        if delay := self.habits.processing_seconds:
            submission.status, submission.review = "PROCESSING", (self.clock.now() + delay, result)
        else:
            self.decide(submission, result)

    def decide(self, submission: Submission, result: str) -> None:
        submission.status, submission.review = result, None
        if result == "APPROVED":
            self.pay(submission, "reward", submission.study.request["reward"])

    def pay(self, submission: Submission, kind: str, cents: int) -> None:
        self.spent += self.with_charges(cents)
        self.payments.append((submission.participant, kind, cents))
        if kind == "bonus":
            submission.bonuses.append((self.clock.now() + self.habits.bonus_seconds, cents))

    def qualifies(self, participant: str, study: Study) -> bool:
        """Everyone meets the country and approval filters, but block lists are kept."""
        return not any(
            participant in self.studies[earlier].submissions
            for each in study.request["filters"]
            if each["filter_id"] == "previous_studies_blocklist"
            for earlier in each["selected_values"]
        )

    def start(self, study: Study, participant: str) -> Submission:
        if not re.fullmatch("[0-9a-f]{24}", participant):
            raise NotAllowed("A participant id is 24 characters of 0-9 and a-f.")
        if participant in study.submissions:
            raise NotAllowed("You have already taken part in this study.")
        if not self.qualifies(participant, study):
            raise NotAllowed("You are not eligible for this study.")
        if study.status != "ACTIVE" or study.free <= 0:
            raise NotAllowed("This study has no free places.")
        at_once = study.request["submissions_config"]["max_concurrent_submissions"]
        if 0 < at_once <= study.count("ACTIVE"):
            raise NotAllowed("This study takes only a few people at a time. Try again soon.")
        submission = Submission(new_id(), participant, study, self.clock.now())
        study.submissions[participant] = self.submissions[submission.id] = submission
        return submission

    def complete(self, submission: Submission, code: str) -> None:
        # Someone who timed out can still complete while nobody has taken their place.
        late = submission.status == "TIMED-OUT" and submission.study.free > 0
        if submission.status != "ACTIVE" and not late:
            raise NotAllowed(f"This submission is {submission.status.lower()}.")
        self.hand_in(submission, code, "participant")

    def hand_in(self, submission: Submission, code: str, actor: str) -> None:
        submission.status, submission.code = "AWAITING REVIEW", code or "NOCODE"
        submission.completed = self.clock.now()
        self.settle(submission.study)
        actions = submission.study.actions(code, actor) or set()
        if "REQUEST_RETURN" in actions:
            submission.return_requested = self.clock.now()
        if "AUTOMATICALLY_APPROVE" in actions:
            self.review(submission, "APPROVED")

    def give_back(self, submission: Submission) -> None:
        if submission.status not in ("ACTIVE", "AWAITING REVIEW"):
            raise NotAllowed(f"This submission is {submission.status.lower()}.")
        submission.status = "RETURNED"

    def task_url(self, submission: Submission) -> str:
        return self._fill_in(submission.study, submission.participant, submission.id)

    def preview_url(self, study: Study) -> str:
        """The researcher's preview: made-up ids, of which the session's is no submission."""
        return self._fill_in(study, new_id(), "0" + secrets.token_hex(6)[1:])

    def _fill_in(self, study: Study, participant: str, session: str) -> str:
        url: str = study.request["external_study_url"]
        ids = {"PROLIFIC_PID": participant, "STUDY_ID": study.id, "SESSION_ID": session}
        for name, value in ids.items():
            url = url.replace(f"{{{{%{name}%}}}}", value)
        return url
