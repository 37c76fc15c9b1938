"""Arrivals from Prolific, each checked against its submission."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace

from unanchor.errors import UnanchorError
from unanchor.flow.arrival import Arrival, Refusal
from unanchor.recruitment.providers.arrival_check import HandBack
from unanchor.recruitment.providers.call_limit import gate_of
from unanchor.recruitment.providers.calls import PARTICIPANT_WAITING, NotFound, WrongCredentials
from unanchor.recruitment.providers.prolific import client as prolific
from unanchor.recruitment.providers.prolific.listing import completion_code
from unanchor.recruitment.providers.prolific.recruiter import (
    STATUSES,
    read_submission,
)
from unanchor.store.launches import Launch
from unanchor.store.participants import Participant
from unanchor.store.places import has_room
from unanchor.store.study_store import Store
from unanchor.store.workers import read_holders, vacate
from unanchor.study.settings.recruitment import RecruitmentSettings

_ID = re.compile(r"[A-Za-z0-9]{1,64}")
_REAL_SESSION = re.compile(r"[0-9a-f]{24}")
_PREVIEW_SESSION = re.compile(r"0[0-9a-z]{8,15}")
_log = logging.getLogger("unanchor")


def is_preview(query: Mapping[str, str]) -> bool:
    """The researcher's preview has a short, made-up session. It must not enrol anyone."""
    return "STUDY_ID" in query and bool(_PREVIEW_SESSION.fullmatch(query.get("SESSION_ID", "")))


def find_workspace(terms: RecruitmentSettings) -> str:
    return prolific.connect(None, PARTICIPANT_WAITING).workspace(terms.prolific_project)


class ProlificArrivalCheck:
    def __init__(self, store: Store, launch: Launch) -> None:
        self._store = store
        self._launch = launch
        self._gate = gate_of(launch.key)

    @property
    def _service(self) -> prolific.ProlificService:
        return prolific.connect(self._launch.sandbox, PARTICIPANT_WAITING)

    def arrive(self, query: Mapping[str, str]) -> Arrival | None:
        launch = self._launch
        if query.get("STUDY_ID") != launch.reference:
            return None
        worker_id, submission_id = query.get("PROLIFIC_PID", ""), query.get("SESSION_ID", "")
        if not (worker_id and submission_id):
            raise Refusal("missing_id", 400)
        if not (_ID.fullmatch(worker_id) and _ID.fullmatch(submission_id)):
            raise Refusal("bad_link", 400)
        return Arrival("prolific", launch.mode, worker_id, submission_id, launch.reference)

    def admit(self, arrival: Arrival) -> Arrival:
        claim = (arrival.worker_id, arrival.submission_id)
        if claim not in self._gate.confirmed:
            try:
                if not self._gate.is_flooded:
                    self._check_one(arrival)
                elif claim not in (self._gate.share("active", self._active) or ()):
                    raise Refusal("unconfirmed", 403)
            except UnanchorError as error:
                self._gate.miss()
                # Other errors may quote an id, which the log must not hold.
                cause = error if isinstance(error, WrongCredentials) else type(error).__name__
                _log.warning("Could not check an arrival with Prolific: %s", cause)
                raise Refusal("unconfirmed", 503) from None
            self._gate.confirmed.add(claim)
        return replace(arrival, guaranteed=True, verified=True)

    def _check_one(self, arrival: Arrival) -> None:
        try:
            found = self._service.submission(arrival.submission_id or "")
        except NotFound:
            self._gate.miss()
            if not _REAL_SESSION.fullmatch(arrival.submission_id or ""):
                raise Refusal("preview") from None
            raise Refusal("unconfirmed", 403) from None
        if (found["participant"], found["study_id"]) != (arrival.worker_id, arrival.batch_id):
            self._gate.miss()
            raise Refusal("bad_link", 403)
        if STATUSES.get(found["status"]) in ("left", "rejected"):
            self._gate.miss()
            raise Refusal("lapsed", 403)

    def _active(self) -> set[tuple[str, str | None]]:
        rows = self._service.submissions(self._launch.reference, status="ACTIVE")
        return {(row["participant_id"], row["id"]) for row in rows}

    def seat(self, arrival: Arrival) -> Arrival:
        """If we are full and Prolific is not, someone has left: this newcomer replaces them."""
        launch, snapshot = self._launch, self._store.snapshot()
        with self._store.read() as connection:
            if has_room(connection, snapshot, launch.mode, launch.target):
                return arrival
        try:
            submissions = map(read_submission, self._service.submissions(launch.reference))
        except UnanchorError:
            return arrival  # they get a place beyond the target
        left = {each.id for each in submissions if each.status == "left"}
        with self._store.exclusive() as connection:
            holders = read_holders(connection, launch.mode, launch.reference)
            gone = [holder.id for holder in holders if holder.submission_id in left]
            vacate(connection, gone, finished_too=False)
        return arrival

    def admitted(self, participant: Participant) -> None:
        """Prolific itself lets each person in only once."""

    def hand_back(self, participant: Participant) -> HandBack:
        site = self._store.study().recruitment.service_site or prolific.LIVE_SITE
        code = completion_code(self._launch, participant.stage)
        url = f"{self._launch.sandbox or site}/submissions/complete?cc={code}"
        if self._launch.sandbox:
            # Prolific knows who is signed in. In the sandbox one browser plays many workers.
            url += f"&submission={participant.submission_id}"
        return HandBack(code, url, note=None if participant.stage == "finished" else "give_back")
