"""Looking up participants, and the audit trail, for a researcher."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    bindparam,
    case,
    func,
    or_,
    select,
)

from unanchor.store.outcomes import ASKS_TO_WITHDRAW, outcome_of
from unanchor.store.overview import FILLS_PLACE, steps_answered
from unanchor.store.schema import Mode, audit, participants, places, presentations, responses
from unanchor.store.study_store import Study
from unanchor.study.keep_out import hash_id
from unanchor.study.snapshot import Snapshot

PAGE_SIZE = 50

_WHO = participants.c
# Whoever held these could answer in the participant's name.
_CREDENTIALS = ("token", "owner_key", "listed")

Record = Row[*tuple[Any, ...]]
"""A stored row, with its columns as attributes."""


class Page(NamedTuple):
    rows: Sequence[Record]
    number: int
    total: int

    @property
    def last(self) -> int:
        return max(1, -(-self.total // PAGE_SIZE))

    @property
    def start(self) -> int:
        return (self.number - 1) * PAGE_SIZE


def _page(connection: Connection, query: Select[Any], number: int) -> Page:
    counting = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    page = Page((), 1, connection.execute(counting).scalar_one())
    page = page._replace(number=min(max(number, 1), page.last))
    return page._replace(rows=connection.execute(query.offset(page.start).limit(PAGE_SIZE)).all())


def _people(snapshot: Snapshot) -> Select[Any]:
    return select(
        *(column for column in _WHO if column.name not in _CREDENTIALS),
        outcome_of(snapshot).label("outcome"),
        steps_answered().label("answered"),
        FILLS_PLACE.label("fills_place"),
        ASKS_TO_WITHDRAW.label("asks_to_withdraw"),
        case((_WHO.ended_at >= _WHO.consented_at, _WHO.ended_at - _WHO.consented_at)).label(
            "seconds"
        ),
    )


def list_people(
    connection: Connection,
    study: Study,
    snapshot: Snapshot,
    mode: Mode,
    *,
    search: str = "",
    status: str = "",
    condition: str = "",
    among: Collection[int] | None = None,
    page: int = 1,
) -> Page:
    """Newest first."""
    query = _people(snapshot).where(_WHO.mode == mode)
    if search:
        columns = (_WHO.pseudonym, _WHO.worker_id, _WHO.submission_id, _WHO.completion_code)
        parts = (column.icontains(search, autoescape=True) for column in columns)
        # Through its hash, a whole id finds its owner even after it has been erased.
        query = query.where(or_(*parts, _WHO.worker_hash == hash_id(study.id_key, search)))
    if status:
        query = query.where(outcome_of(snapshot) == status)
    if condition:
        query = query.where(_WHO.condition == condition)
    if among is not None:
        query = query.where(is_among(_WHO.id, among))
    return _page(connection, query.order_by(_WHO.id.desc()), page)


def is_among(column: ColumnElement[int], ids: Collection[int]) -> ColumnElement[bool]:
    """As `in_`, for more ids than a statement may have parameters."""
    return column.in_(bindparam(None, list(ids), expanding=True, literal_execute=True))


def find_person(connection: Connection, snapshot: Snapshot, pseudonym: str) -> Record | None:
    return connection.execute(_people(snapshot).where(_WHO.pseudonym == pseudonym)).first()


def pseudonym_of(connection: Connection, who: int) -> str:
    pseudonym: str = connection.execute(select(_WHO.pseudonym).where(_WHO.id == who)).scalar_one()
    return pseudonym


def find_named(connection: Connection, study: Study, name: str) -> Sequence[Record]:
    """Whoever has this pseudonym, or else this recruiter's id, which may be in several modes."""
    people = select(_WHO.id, _WHO.mode, _WHO.pseudonym)
    # A pseudonym goes first, since anyone can type one into the open link as their id.
    return (
        connection.execute(people.where(_WHO.pseudonym == name.strip().lower())).all()
        or connection.execute(people.where(_WHO.worker_hash == hash_id(study.id_key, name))).all()
    )


def holder_of_place(connection: Connection, who: Record) -> str | None:
    """The pseudonym of whoever now holds the place that this person was given."""
    same = (places.c.mode == who.mode, places.c.fingerprint == who.fingerprint)
    holder = select(_WHO.pseudonym).join(places, places.c.holder == _WHO.id)
    pseudonym: str | None = connection.scalar(holder.where(*same, places.c.number == who.place))
    return pseudonym


def steps_of(connection: Connection, who: int) -> Sequence[Record]:
    shown = select(presentations).where(presentations.c.participant_id == who)
    return connection.execute(shown.order_by(presentations.c.position)).all()


def replies_of(connection: Connection, who: int) -> Sequence[Record]:
    given = select(responses).where(responses.c.participant_id == who)
    return connection.execute(given.order_by(responses.c.attempt)).all()


def list_actions(connection: Connection, *, by_visitors: bool, page: int) -> Page:
    """Researchers' actions, or else failed sign-ins. Newest first."""
    chosen = audit.c.actor == "visitor" if by_visitors else audit.c.actor != "visitor"
    return _page(connection, select(audit).where(chosen).order_by(audit.c.id.desc()), page)
