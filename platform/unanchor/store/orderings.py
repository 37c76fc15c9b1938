"""When orderings failed, and what a researcher put in their place."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select

from unanchor.store.schema import Mode, participants, presentations, replacements
from unanchor.study.snapshot import Replacement

_STEP, _WHO = presentations.c, participants.c
_REPLACEMENTS = (
    select(*(replacements.c[name] for name in Replacement._fields))
    .order_by(replacements.c.id)
    .offset(bindparam("known"))
)


class Faults(NamedTuple):
    """Of one condition."""

    condition: str
    choices: int
    people: int
    last_at: float
    last_cause: str


def read_faults(connection: Connection, mode: Mode) -> list[Faults]:
    people = select(_WHO.condition).where(_WHO.id == _STEP.participant_id, _WHO.mode == mode)
    # No join, so that both databases start from the index of faults.
    failed = (
        select(people.scalar_subquery().label("condition"), _STEP.participant_id, _STEP.shown_at)
        .add_columns(_STEP.fault)
        .where(_STEP.fault.is_not(None))
        .subquery()
    ).c
    totals = select(
        failed.condition,
        func.count(),
        func.count(failed.participant_id.distinct()),
        func.max(failed.shown_at),
    ).where(failed.condition.is_not(None))
    found = []
    for row in connection.execute(totals.group_by(failed.condition).order_by(failed.condition)):
        causes = select(failed.fault).where(failed.condition == row.condition)
        cause = connection.execute(causes.order_by(failed.shown_at.desc()).limit(1)).scalar_one()
        found.append(Faults(row[0], row[1], row[2], row[3], cause))
    return found


def read_replacements(connection: Connection, known: int = 0) -> list[Replacement]:
    """Oldest first, without the first `known`."""
    return [Replacement(*row) for row in connection.execute(_REPLACEMENTS, {"known": known})]


def add_replacement(connection: Connection, replacement: Replacement) -> None:
    connection.execute(insert(replacements), replacement._asdict())
