"""Who holds which place. A place keeps its condition and list whoever holds it.

Anything here that writes runs inside `Store.exclusive`.
"""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, exists, func, insert, select, update

from unanchor.store.schema import Mode, participants, places, presentations
from unanchor.study.snapshot import Snapshot

UNLIMITED = 2**31 - 1
_FREE = 0.0


class Place(NamedTuple):
    number: int | None
    block: int | None
    condition: str
    listed: list[str]


_IN_COHORT = (places.c.mode == bindparam("of_mode")) & (
    places.c.fingerprint == bindparam("of_study")
)
_HOLDER_IS_ACTIVE = exists().where(
    presentations.c.participant_id == places.c.holder,
    func.coalesce(presentations.c.answered_at, presentations.c.shown_at) >= bindparam("cutoff"),
)
_VACANCY = (
    select(places.c.number, places.c.block, places.c.condition, places.c.listed)
    .where(
        _IN_COHORT,
        places.c.held_since < bindparam("cutoff"),
        # The sum keeps the planner on the held_since index, which passes over settled places.
        places.c.number + 0 < bindparam("limit"),
        ~_HOLDER_IS_ACTIVE,
    )
    .order_by(places.c.held_since, places.c.number)
    .limit(1)
)
_OPENED = select(places.c.number + 1).where(_IN_COHORT).order_by(places.c.number.desc()).limit(1)
_OPEN = insert(places)
_HOLD = update(places).where(_IN_COHORT, places.c.number == bindparam("of_number"))


def _cohort(snapshot: Snapshot, mode: Mode) -> dict[str, Any]:
    return {"of_mode": mode, "of_study": snapshot.fingerprint}


def find_vacancy(
    connection: Connection, snapshot: Snapshot, mode: Mode, limit: int
) -> Place | None:
    """A free or abandoned place among the first `limit`."""
    cutoff = time.time() - snapshot.settings.timeout_minutes * 60
    values = _cohort(snapshot, mode) | {"cutoff": cutoff, "limit": limit}
    row = connection.execute(_VACANCY, values).first()
    return Place(*row) if row else None


def count_opened(connection: Connection, snapshot: Snapshot, mode: Mode) -> int:
    return connection.scalar(_OPENED, _cohort(snapshot, mode)) or 0


def has_room(connection: Connection, snapshot: Snapshot, mode: Mode, limit: int) -> bool:
    opened = count_opened(connection, snapshot, mode)
    return opened < limit or find_vacancy(connection, snapshot, mode, limit) is not None


def open_places(
    connection: Connection, snapshot: Snapshot, mode: Mode, new: Iterable[Place]
) -> None:
    shared = {"mode": mode, "fingerprint": snapshot.fingerprint, "held_since": _FREE}
    connection.execute(_OPEN, [shared | place._asdict() for place in new])


def hold_place(
    connection: Connection, snapshot: Snapshot, mode: Mode, number: int, participant_id: int
) -> None:
    values = {"of_number": number, "holder": participant_id, "held_since": time.time()}
    connection.execute(_HOLD, _cohort(snapshot, mode) | values)


_FINISHER = participants.alias("finisher")
_SETTLE = (
    update(places)
    .where(
        _FINISHER.c.id == bindparam("finisher_id"),
        _FINISHER.c.excluded_at.is_(None) | (places.c.holder == _FINISHER.c.id),
        places.c.mode == _FINISHER.c.mode,
        places.c.fingerprint == _FINISHER.c.fingerprint,
        places.c.number == _FINISHER.c.place,
        places.c.held_since.is_not(None),
    )
    .values(holder=_FINISHER.c.id, held_since=None)
)


def settle_place(connection: Connection, participant_id: int) -> None:
    """The first to finish in a place keeps it, even if it had meanwhile been given away."""
    connection.execute(_SETTLE, {"finisher_id": participant_id})


def release_place(connection: Connection, participant_id: int) -> None:
    """Offer this participant's place to the next arrival. They can still finish if they return."""
    connection.execute(
        update(places)
        .where(places.c.holder == participant_id)
        .values(holder=None, held_since=_FREE)
    )
    # Someone may have finished in the same place after it was settled; they fill it now.
    left = participants.alias("left_by")
    spare = connection.scalar(
        select(participants.c.id)
        .join(left, left.c.id == participant_id)
        .where(
            *(participants.c[key] == left.c[key] for key in ("mode", "fingerprint", "place")),
            participants.c.id != participant_id,
            participants.c.stage == "finished",
            participants.c.excluded_at.is_(None),
            participants.c.erased_at.is_(None),
            ~participants.c.retracted,
        )
    )
    if spare:
        settle_place(connection, spare)
