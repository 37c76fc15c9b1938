"""Enrolling the people who have answered the consent page."""

import secrets
import time
from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from unanchor.flow.arrival import Arrival, Refusal
from unanchor.flow.assignment import find_places, outside_the_blocks
from unanchor.store.database import Connection
from unanchor.store.participants import Participant, find_enrolled, save_newcomers, set_submission
from unanchor.store.places import UNLIMITED, Place, has_room, hold_places
from unanchor.store.study_store import Intake, Store, freeze, read_intake
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import desk_of, task_of

# No letters that look like digits, and no digits alone for a spreadsheet to turn into a number.
_CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
_CODE_LENGTH = 8

Row = dict[str, Any]


class Application(NamedTuple):
    """An answer to the consent page."""

    snapshot: Snapshot
    """The one whose consent text they were shown."""
    arrival: Arrival
    consents: bool
    worker_hash: str
    owner_key: str


class StudyChanged(Exception):
    """The consent text that was shown is no longer the study's."""


def _place_limit(study: Intake, arrival: Arrival) -> int:
    if arrival.guaranteed or arrival.mode == "trial":
        return UNLIMITED
    if arrival.mode == "live" and study.state != "open":
        raise Refusal("paused" if study.state == "paused" else "closed")
    return study.target


def is_full(connection: Connection, study: Intake, snapshot: Snapshot, arrival: Arrival) -> bool:
    """Whether the target or the budget has been reached, for people who come this way."""
    is_free = desk_of(snapshot) or has_room(connection, snapshot, arrival.mode, study.target)
    return not (is_free and arrival.can_afford(connection, 1))


def check_room(study: Intake, arrival: Arrival, *, is_full: bool) -> None:
    """Refuse before the consent page what `enrol` would refuse after it."""
    if _place_limit(study, arrival) != UNLIMITED and is_full:
        raise Refusal("full")


def enrol(store: Store, applications: Sequence[Application]) -> list[Participant]:
    """Record all of these answers, or none. Someone already enrolled is returned unchanged."""
    runs = [list(alike) for _, alike in groupby(applications, _case)]
    cases = [(run[0], [_answer_row(each) for each in run]) for run in runs]
    with store.exclusive() as connection:
        study = read_intake(connection)
        return [who for case, rows in cases for who in _enrol_alike(connection, study, case, rows)]


def _case(application: Application) -> Hashable:
    """All that decides whether someone gets a place, and of which kind."""
    snapshot, arrival, consents, *_ = application
    way_in = arrival.mode, arrival.guaranteed, arrival.condition, arrival.can_afford
    return snapshot.fingerprint, consents, way_in


def _enrol_alike(
    connection: Connection, study: Intake, case: Application, rows: Sequence[Row]
) -> list[Participant]:
    hashes = [row["worker_hash"] for row in rows]
    people = find_enrolled(connection, case.arrival.mode, hashes)
    new: dict[str, Row] = {}
    for key, row in zip(hashes, rows, strict=True):
        if key not in people:
            new.setdefault(key, row)
    if new:
        people.update(zip(new, _add(connection, study, case, [*new.values()]), strict=True))
    return [people[key] for key in hashes]


def _add(
    connection: Connection, study: Intake, case: Application, rows: list[Row]
) -> list[Participant]:
    snapshot, arrival, consents, *_ = case
    if study.fingerprint != snapshot.fingerprint:
        raise StudyChanged
    now = time.time()  # under the lock, since it decides which terms of pay are theirs
    for row in rows:
        row |= {"consented_at": now, "ended_at": None if consents else now}
    if not consents:
        return save_newcomers(connection, rows)
    places = _assign(connection, study, snapshot, arrival, [row["seed"] for row in rows])
    for row, place in zip(rows, places, strict=False):
        row |= _place_row(snapshot, place)
    people = save_newcomers(connection, rows)
    hold_places(connection, snapshot, arrival.mode, places, [who.id for who in people])
    if arrival.mode == "live" and not study.frozen_at:
        freeze(connection)
    return people


def _answer_row(application: Application) -> Row:
    snapshot, arrival, consents, worker_hash, owner_key = application
    return {
        "mode": arrival.mode,
        "recruiter": arrival.recruiter,
        "worker_id": arrival.worker_id if consents or arrival.submission_id else None,
        "worker_hash": worker_hash,
        "submission_id": arrival.submission_id,
        "batch_id": arrival.batch_id,
        "pseudonym": f"p{secrets.token_hex(6)}",
        "token": secrets.token_urlsafe(18),
        "owner_key": owner_key,
        "completion_code": _completion_code(),
        # Small enough for a spreadsheet to hold exactly.
        "seed": secrets.randbits(48),
        "fingerprint": snapshot.fingerprint,
        "consent_version": snapshot.consent_version,
        "stage": "instructions" if consents else "declined",
    }


def _completion_code() -> str:
    """From one draw, since each is a call into the system."""
    base = len(_CODE_LETTERS)
    number = secrets.randbelow(base**_CODE_LENGTH)
    return "".join(_CODE_LETTERS[number // base**digit % base] for digit in range(_CODE_LENGTH))


def _place_row(snapshot: Snapshot, place: Place) -> Row:
    number, block, condition, listed = place
    row = {"place": number, "block": block, "condition": condition, "listed": listed}
    if listed:
        task = task_of(snapshot)
        row["steps"] = task.count_steps(condition, listed)
        row["pauses"] = task.count_pauses(condition, listed)
    return row


def _assign(
    connection: Connection, study: Intake, snapshot: Snapshot, arrival: Arrival, seeds: list[int]
) -> list[Place]:
    """A place for each seed, followed by any that are left of a new block."""
    count = len(seeds)
    if desk_of(snapshot):
        _place_limit(study, arrival)  # a pause or a stop still turns newcomers away
        places = [Place(None, None, snapshot.settings.conditions[0], [])] * count
    elif arrival.condition:
        return [outside_the_blocks(snapshot, arrival.condition, seed) for seed in seeds]
    else:
        limit = _place_limit(study, arrival)
        places = find_places(connection, snapshot, arrival.mode, limit, count)
    if not (places and arrival.can_afford(connection, count)):
        raise Refusal("full")
    return places


def rebind(store: Store, participant: Participant, arrival: Arrival) -> Participant:
    """Move someone who came back under a new, verified submission to that submission."""
    with store.write() as connection:
        set_submission(connection, participant.id, arrival.submission_id, arrival.batch_id)
    return participant._replace(submission_id=arrival.submission_id, batch_id=arrival.batch_id)
