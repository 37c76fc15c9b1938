"""Enrolling someone who has answered the consent page."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from unanchor.flow.assignment import find_place, outside_the_blocks
from unanchor.store.database import Connection
from unanchor.store.participants import Participant, find_by_hash, save_participant, set_submission
from unanchor.store.places import UNLIMITED, Place, has_room, hold_place
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store, Study, freeze, read_study
from unanchor.study.keep_out import hash_id
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import desk_of, task_of

# No letters that look like digits, and no digits alone for a spreadsheet to turn into a number.
_CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"


@dataclass(frozen=True)
class Arrival:
    recruiter: str
    mode: Mode
    worker_id: str
    submission_id: str | None = None
    """Known only to this person and their recruiter, so it proves who is resuming."""
    batch_id: str | None = None
    guaranteed: bool = False
    """A service has admitted them, so they are never turned away as full, paused or stopped."""
    verified: bool = False
    """The service has confirmed that this submission is this worker's."""
    condition: str | None = None
    """Given in advance to someone who takes no place: a trial, or an unconfirmed MTurk id."""
    is_affordable: Callable[[Connection], bool] = lambda connection: True
    """Asked in the transaction that gives them a place, so that two cannot share the last money."""


class Refusal(Exception):
    """A visitor is turned away. `reason` is a key of the study's wording."""

    def __init__(self, reason: str, status: int = 200) -> None:
        super().__init__(reason)
        self.reason = reason
        self.status = status


class StudyChanged(Exception):
    """The consent text that was shown is no longer the study's."""


def _place_limit(study: Study, arrival: Arrival) -> int:
    if arrival.guaranteed or arrival.mode == "trial":
        return UNLIMITED
    if arrival.mode == "live" and study.state != "open":
        raise Refusal("paused" if study.state == "paused" else "closed")
    return study.target


def check_room(store: Store, study: Study, arrival: Arrival) -> None:
    """Refuse before the consent page what `enrol` would refuse after it."""
    snapshot = store.snapshot(study.fingerprint)
    with store.connect() as connection:
        limit = _place_limit(study, arrival)
        is_free = desk_of(snapshot) or has_room(connection, snapshot, arrival.mode, limit)
        if not (is_free and arrival.is_affordable(connection)):
            raise Refusal("full")


def enrol(
    store: Store, snapshot: Snapshot, arrival: Arrival, owner_key: str, *, consents: bool
) -> Participant:
    """Record the answer to the consent page. Someone already enrolled is returned unchanged."""
    with store.exclusive() as connection:
        study = read_study(connection)
        worker_hash = hash_id(study.id_key, arrival.worker_id)
        known = find_by_hash(connection, arrival.mode, worker_hash)
        if known and known.stage != "declined":
            return known
        if study.fingerprint != snapshot.fingerprint:
            raise StudyChanged
        row = _identity(snapshot, arrival)
        row |= {"worker_hash": worker_hash, "owner_key": owner_key}
        place = None
        if consents:
            place = _assign(connection, study, snapshot, arrival, row["seed"])
            row |= {
                "stage": "instructions",
                "condition": place.condition,
                "place": place.number,
                "block": place.block,
                "listed": place.listed,
                **_length(snapshot, place),
                "ended_at": None,
            }
        else:
            row |= {"stage": "declined", "listed": [], "steps": 0, "ended_at": row["consented_at"]}
            if not arrival.submission_id:
                row["worker_id"] = None

        # Someone who declined may change their mind.
        participant = save_participant(connection, row, replacing=known)
        if place and place.number is not None:
            hold_place(connection, snapshot, arrival.mode, place.number, participant.id)
        if consents and arrival.mode == "live" and not study.frozen_at:
            freeze(connection)
    return participant


def _length(snapshot: Snapshot, place: Place) -> dict[str, int]:
    if not place.listed:
        return {"steps": 0}
    task = task_of(snapshot)
    return {
        "steps": task.count_steps(place.condition, place.listed),
        "pauses": task.count_pauses(place.condition, place.listed),
    }


def _identity(snapshot: Snapshot, arrival: Arrival) -> dict[str, Any]:
    return {
        "mode": arrival.mode,
        "recruiter": arrival.recruiter,
        "worker_id": arrival.worker_id,
        "submission_id": arrival.submission_id,
        "batch_id": arrival.batch_id,
        "pseudonym": f"p{secrets.token_hex(6)}",
        "token": secrets.token_urlsafe(18),
        "completion_code": "".join(secrets.choice(_CODE_LETTERS) for _ in range(8)),
        # Small enough for a spreadsheet to hold exactly.
        "seed": secrets.randbits(48),
        "fingerprint": snapshot.fingerprint,
        "consent_version": snapshot.consent_version,
        "consented_at": time.time(),
    }


def _assign(
    connection: Connection, study: Study, snapshot: Snapshot, arrival: Arrival, seed: int
) -> Place:
    place: Place | None
    if desk_of(snapshot):
        _place_limit(study, arrival)  # a pause or a stop still turns newcomers away
        place = Place(None, None, snapshot.settings.conditions[0], [])
    elif arrival.condition:
        return outside_the_blocks(snapshot, arrival.condition, seed)
    else:
        place = find_place(connection, snapshot, arrival.mode, _place_limit(study, arrival))
    if not (place and arrival.is_affordable(connection)):
        raise Refusal("full")
    return place


def rebind(store: Store, participant: Participant, arrival: Arrival) -> Participant:
    """Move someone who came back under a new, verified submission to that submission."""
    with store.write() as connection:
        set_submission(connection, participant.id, arrival.submission_id, arrival.batch_id)
    return participant._replace(submission_id=arrival.submission_id, batch_id=arrival.batch_id)
