"""What participants were shown, and what they answered."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, func, insert, select

from unanchor.store.schema import ANSWERING, PAUSES, presentations, responses
from unanchor.store.upsert import Values


class Signals(NamedTuple):
    """What the page's script reports with an answer."""

    response_ms: int | None = None
    away_ms: int | None = None
    copied: int | None = None
    driven: int | None = None
    restarted: int | None = None
    browser: int | None = None


_STEP = presentations.c
IS_ANSWER = _STEP.kind.in_(ANSWERING) & _STEP.answered_at.is_not(None)
STEPS_DONE = func.count(_STEP.answered_at).filter(_STEP.kind.not_in((*PAUSES, "correct", "spare")))
ANSWER_COLUMNS = (_STEP.decision, _STEP.rating, _STEP.choice)
_STEP_FIELDS = (_STEP.kind, _STEP.item, _STEP.probability, _STEP.version)
_SHOWN = (
    select(*_STEP_FIELDS, _STEP.shown_at, _STEP.answered_at, _STEP.browser, *ANSWER_COLUMNS)
    .where(_STEP.participant_id == bindparam("who"), _STEP.position > bindparam("after"))
    .order_by(_STEP.position)
)


def read_shown(connection: Connection, who: int, after: int) -> Sequence[Row[*tuple[Any, ...]]]:
    """Those after that position, in order. Only the last can be unanswered."""
    return connection.execute(_SHOWN, {"who": who, "after": after}).all()


def save_replies(
    connection: Connection, who: int, section: str, attempt: int, replies: Iterable[Values]
) -> None:
    now = time.time()
    shared = {"participant_id": who, "section": section, "attempt": attempt, "answered_at": now}
    connection.execute(insert(responses), [{**reply, **shared} for reply in replies])
