"""Participants as recruitment sees them: how far they got, and whether they hold a place."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Float, bindparam, case, exists, func, select, update

from unanchor.store.schema import WORKING, Mode, Stage, participants, places, presentations
from unanchor.store.steps import STEPS_DONE


class Worker(NamedTuple):
    id: int
    worker_hash: str
    worker_id: str | None
    pseudonym: str
    recruiter: str
    submission_id: str | None
    batch_id: str | None
    stage: Stage
    place: int | None
    steps: int
    consented_at: float
    ended_at: float | None
    retracted: bool
    excluded_at: float | None
    erased_at: float | None
    withdrawn_at: float | None
    answered: int
    last_seen: float
    last_seen_in_time: float
    """Leaves out what someone unfinished did after the time limit, such as withdrawing next day."""
    holds_place: bool

    @property
    def is_working(self) -> bool:
        return self.stage in WORKING and self.worker_id is not None

    @property
    def is_usable(self) -> bool:
        """Counts towards the target. Someone excluded does so until their place is refilled."""
        is_struck_out = self.retracted or self.excluded_at
        return self.stage == "finished" and bool(self.holds_place or not is_struck_out)


_THEIRS = presentations.c.participant_id == participants.c.id
_LAST_SHOWN = select(func.max(presentations.c.shown_at)).where(_THEIRS)
_DEADLINE = participants.c.consented_at + bindparam("time_limit", type_=Float)
_ENDED_IN_TIME = (participants.c.stage == "finished") | (participants.c.ended_at <= _DEADLINE)
_WORKERS = select(
    *(participants.c[name] for name in Worker._fields[:-4]),
    select(STEPS_DONE).where(_THEIRS).scalar_subquery(),
    func.coalesce(
        participants.c.ended_at, _LAST_SHOWN.scalar_subquery(), participants.c.consented_at
    ),
    func.coalesce(
        case((_ENDED_IN_TIME, participants.c.ended_at)),
        _LAST_SHOWN.where(presentations.c.shown_at <= _DEADLINE).scalar_subquery(),
        participants.c.consented_at,
    ),
    exists().where(places.c.holder == participants.c.id),
).order_by(participants.c.id)


def read_workers(connection: Connection, mode: Mode, time_limit: float = math.inf) -> list[Worker]:
    """`time_limit` is in seconds."""
    query = _WORKERS.where(participants.c.mode == mode)
    rows = connection.execute(query, {"time_limit": time_limit})
    return [Worker._make(row) for row in rows]


def count_workers(connection: Connection, mode: Mode) -> int:
    return connection.execute(select(func.count()).where(participants.c.mode == mode)).scalar_one()


def has_workers(connection: Connection, mode: Mode) -> bool:
    return bool(connection.scalar(select(exists().where(participants.c.mode == mode))))


class Holder(NamedTuple):
    id: int
    submission_id: str | None


def read_holders(connection: Connection, mode: Mode, batch_id: str) -> list[Holder]:
    """Those of one HIT or Prolific study who hold a place."""
    query = (
        select(participants.c.id, participants.c.submission_id)
        .join(places, places.c.holder == participants.c.id)
        .where(places.c.mode == mode, participants.c.batch_id == batch_id)
    )
    return [Holder(*row) for row in connection.execute(query)]


def vacate(connection: Connection, participant_ids: Iterable[int], *, finished_too: bool) -> None:
    """Free the places of people whom a service no longer counts. They can still carry on."""
    free = update(places).values(holder=None, held_since=0)
    if not finished_too:
        free = free.where(places.c.held_since.is_not(None))
    for participant_id in participant_ids:
        connection.execute(free.where(places.c.holder == participant_id))
