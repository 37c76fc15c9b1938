"""Arrivals from MTurk, which says how many people are working on a HIT but never who."""

import contextlib
import re
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from unanchor.errors import UnanchorError
from unanchor.flow.arrival import Arrival, Refusal
from unanchor.recruitment.providers.arrival_check import HandBack
from unanchor.recruitment.providers.call_limit import gate_of
from unanchor.recruitment.providers.calls import PARTICIPANT_WAITING
from unanchor.recruitment.providers.mturk import client as mturk
from unanchor.recruitment.providers.mturk.recruiter import submit_url
from unanchor.store.launches import Launch, find_batch
from unanchor.store.participants import Participant
from unanchor.store.study_store import Store
from unanchor.store.workers import read_holders, vacate

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
_ID = re.compile(r"[A-Z0-9]{1,64}")


class Headcount(NamedTuple):
    working: int
    taken: int
    """Those working, and those who have submitted."""


class MTurkArrivalCheck:
    def __init__(self, store: Store, launch: Launch) -> None:
        self._store = store
        self._launch = launch
        self._gate = gate_of(launch.key)

    @property
    def _service(self) -> mturk.MTurkService:
        return mturk.connect(self._launch.sandbox, PARTICIPANT_WAITING)

    def arrive(self, query: Mapping[str, str]) -> Arrival | None:
        hit_id, token = query.get("hitId", ""), query.get("batch", "")
        if not (_ID.fullmatch(hit_id) and token.isprintable()):
            return None
        with self._store.read() as connection:
            batch = find_batch(connection, hit_id, token)
        if not batch or batch.mode != self._launch.mode:
            return None
        worker_id, assignment_id = query.get("workerId", ""), query.get("assignmentId", "")
        if not (worker_id and assignment_id):
            raise Refusal("missing_id", 400)
        if not (_ID.fullmatch(worker_id) and _ID.fullmatch(assignment_id)):
            raise Refusal("bad_link", 400)
        return Arrival("mturk", batch.mode, worker_id, assignment_id, hit_id, guaranteed=True)

    def admit(self, arrival: Arrival) -> Arrival:
        return arrival

    def seat(self, arrival: Arrival) -> Arrival:
        """A HIT's people hold no more of our places than MTurk says are taken.

        Someone beyond that count may be the real one, so they are let in too: with a random
        condition and no place. Unless they submit, reconciling later excludes them.
        """
        mode, hit_id = arrival.mode, arrival.batch_id or ""
        count = self._count(hit_id)
        with self._store.exclusive() as connection:
            holders = read_holders(connection, mode, hit_id)
            # An assignment's id passes to the next worker only when the last has lost it.
            before = [each.id for each in holders if each.submission_id == arrival.submission_id]
            if count is None or (count.working and len(holders) - len(before) < count.taken):
                vacate(connection, before, finished_too=True)
                return arrival
        self._gate.miss()
        return replace(
            arrival, condition=secrets.choice(self._store.snapshot().settings.conditions)
        )

    def _count(self, hit_id: str) -> Headcount | None:
        """None if MTurk cannot be asked: the first few then get the benefit of the doubt."""

        def ask() -> Headcount:
            hit = self._service.hit(hit_id)
            taken = hit["MaxAssignments"] - hit.get("NumberOfAssignmentsAvailable", 0)
            return Headcount(hit.get("NumberOfAssignmentsPending", 0), taken)

        is_flooded = self._gate.is_flooded
        with contextlib.suppress(UnanchorError):
            if count := self._gate.share(hit_id, ask) if is_flooded else ask():
                return count
        self._gate.miss()
        return Headcount(0, 0) if is_flooded else None

    def admitted(self, participant: Participant) -> None:
        """Bar them from the other HITs. If this fails, our own record still refuses them."""
        if participant.worker_id and not self._gate.is_flooded:
            with contextlib.suppress(UnanchorError):
                self._service.grant(self._launch.reference, participant.worker_id)

    def hand_back(self, participant: Participant) -> HandBack:
        if participant.stage != "finished":
            return HandBack(None, note="give_back")
        url = submit_url(self._launch, self._store.study().recruitment.service_site)
        # MTurk refuses a form that holds nothing but the assignment's id.
        fields = {
            "assignmentId": participant.submission_id or "",
            "code": participant.completion_code,
        }
        return HandBack(participant.completion_code, url, fields)
