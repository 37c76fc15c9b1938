"""A panel's reviewers, and the files that they were shown.

Anything here that writes runs inside `Store.exclusive`.
"""

import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from unanchor.responses.answer import Answer
from unanchor.store.schema import (
    Ending,
    Mode,
    Rest,
    Stage,
    StepKind,
    further_reviews,
    participants,
    presentations,
    reviewers,
)

_WHO, _OWN, _STEP = participants.c, reviewers.c, presentations.c


class Reviewer(NamedTuple):
    id: int
    pseudonym: str
    worker_id: str | None
    stage: Stage
    steps: int
    retracted: bool
    excluded_at: float | None
    revision: int | None
    """New whenever one of their steps changes. None until they reach the files."""
    seen_at: float
    sitting: int
    rest: Rest | None
    called_at: float | None
    handed_on_at: float | None

    @property
    def counts(self) -> bool:
        """Whether their reviews do."""
        return not (self.retracted or self.excluded_at)

    @property
    def can_work(self) -> bool:
        has_gone = self.stage in ("declined", "screened_out", "withdrawn") or self.handed_on_at
        return self.counts and self.worker_id is not None and not has_gone


class Shown(NamedTuple):
    position: int
    kind: StepKind
    item: str
    sitting: int
    ending: Ending | None
    shown_at: float
    answered_at: float | None
    browser: int | None
    decision: int | None
    rating: float | None
    choice: str | None


_IF_NEW = {
    "seen_at": func.coalesce(_OWN.seen_at, _WHO.consented_at),
    "sitting": func.coalesce(_OWN.sitting, 1),
}
_REVIEWERS = (
    select(*({**_WHO, **_OWN, **_IF_NEW}[name] for name in Reviewer._fields))
    .select_from(participants.outerjoin(reviewers))
    .where(_WHO.mode == bindparam("mode"), _WHO.fingerprint == bindparam("fingerprint"))
    .order_by(_WHO.id)
)
_SHOWN = (
    select(*(_STEP[name] for name in Shown._fields))
    .where(_STEP.participant_id == bindparam("who"))
    .order_by(_STEP.position)
)
_THAT_STEP = (_STEP.participant_id == bindparam("who")) & (_STEP.position == bindparam("at"))
_CHANGE_STEP = update(presentations).where(_THAT_STEP)
_CHANGE_REVIEWER = update(reviewers).where(_OWN.participant_id == bindparam("who"))
_SET_STEPS = update(participants).where(_WHO.id == bindparam("who"))
_FURTHER = select(further_reviews.c.item, further_reviews.c.wanted).where(
    further_reviews.c.mode == bindparam("mode")
)


def read_reviewers(connection: Connection, mode: Mode, fingerprint: str) -> list[Reviewer]:
    """Everyone who answered the consent page."""
    rows = connection.execute(_REVIEWERS, {"mode": mode, "fingerprint": fingerprint})
    return list(map(Reviewer._make, rows))


def read_steps(connection: Connection, who: int) -> list[Shown]:
    return list(map(Shown._make, connection.execute(_SHOWN, {"who": who}).all()))


def read_answer(connection: Connection, who: int, position: int) -> Answer:
    query = select(*(_STEP[name] for name in Answer._fields)).where(_THAT_STEP)
    return Answer(*connection.execute(query, {"who": who, "at": position}).one())


def _new_revision() -> int:
    # A counter would repeat its values after a rollback or a restore.
    return secrets.randbits(62)


def change_reviewer(connection: Connection, who: Reviewer, **values: Any) -> None:
    if not connection.execute(_CHANGE_REVIEWER, {"who": who.id, **values}).rowcount:
        first = {"revision": _new_revision(), "seen_at": who.seen_at, "sitting": who.sitting}
        connection.execute(insert(reviewers), {"participant_id": who.id, **first, **values})


def add_step(connection: Connection, who: Reviewer, **values: Any) -> None:
    connection.execute(insert(presentations), {"participant_id": who.id, **values})
    change_reviewer(connection, who, revision=_new_revision())


def change_step(connection: Connection, who: Reviewer, position: int, **values: Any) -> None:
    connection.execute(_CHANGE_STEP, {"who": who.id, "at": position, **values})
    change_reviewer(connection, who, revision=_new_revision())


def set_share(connection: Connection, who: int, files: int) -> None:
    connection.execute(_SET_STEPS, {"who": who, "steps": files})


def read_further_reviews(connection: Connection, mode: Mode) -> dict[str, int]:
    """How many reviews in all, for the files of which the chair wants more than usual."""
    return dict(connection.execute(_FURTHER, {"mode": mode}).all())


def save_further_reviews(connection: Connection, mode: Mode, wanted: Mapping[str, int]) -> None:
    """In place of what was wanted before."""
    connection.execute(delete(further_reviews).where(further_reviews.c.mode == mode))
    if rows := [{"mode": mode, "item": item, "wanted": count} for item, count in wanted.items()]:
        connection.execute(insert(further_reviews), rows)
