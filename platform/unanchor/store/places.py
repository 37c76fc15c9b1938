"""Who holds which place. A place keeps its condition and list whoever holds it.

Anything here that writes runs inside `Store.exclusive`.
"""

import time
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, exists, func, select, update

from unanchor.store.schema import Mode, participants, places, presentations
from unanchor.store.upsert import Upsert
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
_VACANCIES = (
    select(places.c.number, places.c.block, places.c.condition, places.c.listed)
    .where(
        _IN_COHORT,
        places.c.held_since < bindparam("cutoff"),
        # The sum keeps the planner on the held_since index, which passes over settled places.
        places.c.number + 0 < bindparam("limit"),
        ~_HOLDER_IS_ACTIVE,
    )
    .order_by(places.c.held_since, places.c.number)
    .limit(bindparam("count"))
)
_OPENED = select(places.c.number + 1).where(_IN_COHORT).order_by(places.c.number.desc()).limit(1)
_HOLD = Upsert(places, places.c.keys(), changing=("holder", "held_since"))


def _cohort(snapshot: Snapshot, mode: Mode) -> dict[str, Any]:
    return {"of_mode": mode, "of_study": snapshot.fingerprint}


def find_vacancies(
    connection: Connection, snapshot: Snapshot, mode: Mode, limit: int, count: int
) -> list[Place]:
    """Up to `count` free or abandoned places among the first `limit`."""
    cutoff = time.time() - snapshot.settings.timeout_minutes * 60
    values = _cohort(snapshot, mode) | {"cutoff": cutoff, "limit": limit, "count": count}
    return [Place(*row) for row in connection.execute(_VACANCIES, values)]


def count_opened(connection: Connection, snapshot: Snapshot, mode: Mode) -> int:
    return connection.scalar(_OPENED, _cohort(snapshot, mode)) or 0


def has_room(connection: Connection, snapshot: Snapshot, mode: Mode, limit: int) -> bool:
    opened = count_opened(connection, snapshot, mode)
    return opened < limit or bool(find_vacancies(connection, snapshot, mode, limit, 1))


def hold_places(
    connection: Connection,
    snapshot: Snapshot,
    mode: Mode,
    given: Sequence[Place],
    holders: Sequence[int],
) -> None:
    """Open those that are new. Any beyond the last holder stay free."""
    cohort, now = {"mode": mode, "fingerprint": snapshot.fingerprint}, time.time()
    rows = [
        cohort | place._asdict() | {"holder": holder, "held_since": now if holder else _FREE}
        for place, holder in zip_longest(given, holders)
        if place.number is not None
    ]
    if rows:
        _HOLD.run(connection, rows)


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
