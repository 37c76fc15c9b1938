"""The stored rows that a study's results are made from."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, case, func, select

from unanchor.store.outcomes import STATUS
from unanchor.store.schema import Mode, participants, presentations, responses
from unanchor.store.steps import IS_ANSWER

_WHO = participants.c
_STEP = presentations.c
_REPLY = responses.c

_PERSON = {
    **dict(_WHO.items()),
    "status": STATUS,
    # Release 0.1.0 stored the moment at which a drop-out's id was erased as their end.
    "ended_at": case((STATUS != "left", _WHO.ended_at)),
}
PERSON_COLUMNS = frozenset(_PERSON)


class Rows(NamedTuple):
    names: list[str]
    values: list[tuple[Any, ...]]


def _fetch(connection: Connection, query: Select[Any]) -> Rows:
    result = connection.execute(query)
    return Rows(list(result.keys()), list(map(tuple, result.all())))


def tolerate_damaged_text(connection: Connection) -> None:
    """SQLite stores any bytes, and by default one bad text fails the whole query."""
    if connection.dialect.name == "sqlite":
        driver: Any = connection.connection.driver_connection
        driver.text_factory = lambda stored: stored.decode(errors="replace")


def fingerprints_used(connection: Connection, mode: Mode) -> list[str]:
    """Oldest first."""
    used = select(_WHO.fingerprint).where(_WHO.mode == mode).group_by(_WHO.fingerprint)
    return list(connection.scalars(used.order_by(func.min(_WHO.id))))


def items_shown(connection: Connection, mode: Mode) -> set[str]:
    shown = select(_STEP.item).join_from(presentations, participants).where(_WHO.mode == mode)
    return set(connection.scalars(shown.distinct()))


def count_by_status(connection: Connection) -> dict[tuple[Mode, str], int]:
    people = select(_WHO.mode, STATUS.label("status")).subquery()
    counts = select(people, func.count()).group_by(*people.c)
    return {(mode, status): count for mode, status, count in connection.execute(counts)}


def consented_ids(connection: Connection, mode: Mode) -> list[int]:
    consented = select(_WHO.id).where(_WHO.mode == mode, _WHO.stage != "declined")
    return list(connection.scalars(consented.order_by(_WHO.id)))


def people_rows(connection: Connection, ids: Collection[int], named: Mapping[str, str]) -> Rows:
    """`named` maps each name in the result to one of `PERSON_COLUMNS`."""
    query = select(*(_PERSON[column].label(name) for name, column in named.items()))
    return _fetch(connection, query.where(_WHO.id.in_(ids)).order_by(_WHO.id))


def step_rows(connection: Connection, ids: Collection[int]) -> Rows:
    query = select(presentations).where(_STEP.participant_id.in_(ids))
    return _fetch(connection, query.order_by(_STEP.participant_id, _STEP.position))


def reply_rows(connection: Connection, ids: Collection[int]) -> Rows:
    """Each person's quiz comes before their questionnaire."""
    order = (_REPLY.participant_id, _REPLY.section.desc(), _REPLY.attempt, _REPLY.name)
    query = select(responses).where(_REPLY.participant_id.in_(ids))
    return _fetch(connection, query.order_by(*order))


def count_decisions(connection: Connection, ids: Collection[int]) -> dict[int, int]:
    made = select(_STEP.participant_id, func.count()).where(IS_ANSWER)
    made = made.where(_STEP.participant_id.in_(ids)).group_by(_STEP.participant_id)
    return dict(connection.execute(made).all())
