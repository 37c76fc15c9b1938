"""Storing answers: a whole group of them in two statements, whatever its size.

Every statement, and every row of an `executemany`, makes the thread queue again for the
interpreter's lock while it holds the database's.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Integer, Select, Text, bindparam, cast, func, select
from sqlalchemy.types import JSON

from unanchor.responses.answer import Answer
from unanchor.store.schema import participants, presentations
from unanchor.store.steps import Signals, Values

_STEP, _WHO = presentations.c, participants.c
_NAMES = _STEP.keys()
_INSERT = f"INSERT INTO presentations ({', '.join(_NAMES)})"
_OR_ANSWER = "ON CONFLICT (participant_id, position) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in ("answered_at", *Answer._fields, *Signals._fields)
)
_FROM_JSON = f"SELECT {', '.join(_NAMES)} FROM json_populate_recordset(NULL::presentations, %s)"
_ONE_ROW = f"({', '.join('?' * len(_NAMES))})"


@cache
def _open_steps(is_sqlite: bool, wait: bool) -> Select[Any]:
    given = bindparam("positions", type_=Text)
    each = func.json_each(given) if is_sqlite else func.json_each_text(cast(given, JSON))
    wanted = each.table_valued("key", "value").c
    is_open = (
        select(_WHO.id)
        .join(presentations)
        .where(
            _WHO.id == cast(wanted.key, Integer),
            _WHO.stage == "task",
            _WHO.worker_id.is_not(None),
            _STEP.position == cast(wanted.value, Integer),
            _STEP.answered_at.is_(None),
        )
        .with_for_update(key_share=True, skip_locked=not wait)
    )
    return select(func.aggregate_strings(wanted.key, ",")).where(is_open.exists())


def lock_open_steps(
    connection: Connection, positions: Mapping[int, int], *, wait: bool
) -> set[int]:
    """Those of these people who are at that position of the task, and have yet to answer.

    They stay so until the transaction ends, since a withdrawal, an erasure or another answer
    needs the same row. Without `wait`, someone whose row another transaction holds is left out.
    """
    query = _open_steps(connection.dialect.name == "sqlite", wait)
    found = connection.scalar(query, {"positions": json.dumps(positions)})
    return set(map(int, found.split(","))) if found else set()


def save_steps(connection: Connection, rows: Sequence[Values]) -> None:
    """Add the rows that are new. A row that is there already takes only the answer.

    Written as text, because SQLAlchemy compiles a statement of many rows anew every time.
    """
    if connection.dialect.name == "sqlite":
        source = f"VALUES {', '.join([_ONE_ROW] * len(rows))}"
        values = tuple(value for row in rows for value in map(row.get, _NAMES))
    else:
        source, values = _FROM_JSON, (json.dumps(rows),)
    connection.exec_driver_sql(f"{_INSERT} {source} {_OR_ANSWER}", values)
