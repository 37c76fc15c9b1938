"""Storing answers: a whole group of them in a few statements, whatever its size."""

import json
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from unanchor.responses.answer import Answer
from unanchor.store.database import Database
from unanchor.store.schema import presentations
from unanchor.store.steps import Signals
from unanchor.store.upsert import Upsert, Values

Positions = Mapping[int, int]
"""The position that is being answered, by participants.id."""

_SAVE = Upsert(
    presentations,
    presentations.c.keys(),
    changing=("answered_at", *Answer._fields, *Signals._fields),
)


def _finding_open(is_sqlite: bool, wait: bool) -> str:
    """Selects one JSON array of ids. The subquery makes PostgreSQL look each person up by key."""
    gather, each, lock = "json_group_array", "json_each(?)", ""
    if not is_sqlite:
        gather, each = "jsonb_agg", "json_each_text(%s)"
        lock = "FOR NO KEY UPDATE" if wait else "FOR NO KEY UPDATE SKIP LOCKED"
    return f"""
        SELECT CAST({gather}(CAST(wanted.key AS INTEGER)) AS TEXT) AS ids FROM {each} AS wanted
        WHERE EXISTS (
            SELECT 1 FROM participants AS who
            JOIN presentations AS step ON step.participant_id = who.id
            WHERE who.id = CAST(wanted.key AS INTEGER)
            AND who.stage = 'task' AND who.worker_id IS NOT NULL
            AND step.position = CAST(wanted.value AS INTEGER) AND step.answered_at IS NULL
            {lock}
        )"""


def _read_ids(connection: Connection, statement: str, *values: object) -> set[int]:
    found = connection.exec_driver_sql(statement, tuple(map(json.dumps, values))).scalar()
    return set(json.loads(found or "[]"))


def lock_open_steps(connection: Connection, positions: Positions) -> set[int]:
    """Those of these people who are at that position of the task, and have yet to answer.

    They stay so until the transaction ends, since a withdrawal, an erasure or another answer
    needs the same row.
    """
    statement = _finding_open(connection.dialect.name == "sqlite", wait=True)
    return _read_ids(connection, statement, positions)


def save_steps(connection: Connection, rows: Sequence[Values]) -> None:
    """Add the rows that are new. A row that is there already takes only the answer."""
    _SAVE.run(connection, rows)


def commit_open_steps(
    database: Database, positions: Positions, rows: Sequence[Values], *, wait: bool
) -> set[int]:
    """Durably save the rows of those whose step is open, and return who they are.

    Without `wait`, someone whose row another transaction holds is left out.
    """
    if database.is_sqlite:
        with database.write() as connection:
            if found := lock_open_steps(connection, positions):
                save_steps(connection, [row for row in rows if row["participant_id"] in found])
        return found
    # The same as one statement, which commits itself: one round trip in place of four.
    saving = _SAVE.for_postgres("(SELECT ids::jsonb FROM found) @> to_jsonb(participant_id)")
    statement = (
        f"WITH found AS MATERIALIZED ({_finding_open(False, wait)}), "
        f"saved AS ({saving}) SELECT ids FROM found"
    )
    with database.connect() as connection:
        return _read_ids(connection, statement, positions, rows)
