"""Storing answers: a whole group of them in one statement, whatever its size."""

import json
from collections.abc import Sequence

from sqlalchemy import Connection

from unanchor.responses.answer import Answer
from unanchor.store.schema import presentations
from unanchor.store.steps import Signals
from unanchor.store.upsert import Upsert, Values

_SAVE = Upsert(
    presentations,
    presentations.c.keys(),
    changing=("answered_at", *Answer._fields, *Signals._fields),
)


def _all_open(is_sqlite: bool, count: int, wait: bool) -> str:
    """Whether so many of the steps in a JSON object, of positions by token, are open.

    They stay so until the transaction ends, since a withdrawal, an erasure or another answer needs
    the same row. The subquery makes PostgreSQL look each person up by key. An id would not do for
    the token, since SQLite gives out again those of a rehearsal that has been cleared.
    """
    each, lock = "json_each(?)", ""
    if not is_sqlite:
        each = "json_each_text(%s)"
        lock = "FOR NO KEY UPDATE" if wait else "FOR NO KEY UPDATE SKIP LOCKED"
    return f"""(
        SELECT count(*) FROM {each} AS wanted
        WHERE EXISTS (
            SELECT 1 FROM participants AS who
            JOIN presentations AS step ON step.participant_id = who.id
            WHERE who.token = wanted.key AND who.stage = 'task' AND who.worker_id IS NOT NULL
            AND step.position = CAST(wanted.value AS INTEGER) AND step.answered_at IS NULL
            {lock}
        )) = {count}"""


def save_steps(connection: Connection, rows: Sequence[Values]) -> None:
    """Add the rows that are new. A row that is there already takes only the answer."""
    _SAVE.run(connection, rows)


def save_if_open(
    connection: Connection, rows: Sequence[Values], steps: Sequence[tuple[str, int]], *, wait: bool
) -> bool:
    """As `save_steps`, if each of `steps`, a token and a position, has yet to be answered.

    Otherwise nothing is saved. Nor is it if a token comes twice or, without `wait`, if another
    transaction holds someone's row.
    """
    all_open = _all_open(connection.dialect.name == "sqlite", len(steps), wait)
    return bool(_SAVE.run(connection, rows, all_open, json.dumps(dict(steps))).rowcount)
