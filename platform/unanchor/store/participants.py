"""Finding, adding and updating participants."""

import json
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from unanchor.store.schema import Mode, Stage, participants
from unanchor.store.upsert import Upsert, Values


class Participant(NamedTuple):
    id: int
    mode: Mode
    recruiter: str
    worker_id: str | None
    submission_id: str | None
    batch_id: str | None
    pseudonym: str
    token: str
    owner_key: str
    completion_code: str
    fingerprint: str
    stage: Stage
    condition: str
    listed: list[str]
    steps: int
    pauses: int
    seed: int
    quiz_attempts: int
    withdrawn_at: float | None
    withdrawal_requested_at: float | None
    retracted: bool
    erased_at: float | None


COLUMNS = [participants.c[name] for name in Participant._fields]
_BY_TOKEN = select(*COLUMNS).where(participants.c.token == bindparam("token"))
_BY_HASH = select(*COLUMNS).where(
    participants.c.mode == bindparam("mode"),
    participants.c.worker_hash == bindparam("hash"),
    participants.c.stage != "declined",
)
_UPDATE = update(participants).where(participants.c.id == bindparam("who"))
_UNSTARTED: Values = {
    **dict.fromkeys(Participant._fields[1:]),
    **{"listed": [], "steps": 0, "pauses": 0, "quiz_attempts": 0, "retracted": False},
}
_FIELDS_OF = itemgetter(*Participant._fields[1:])
_NEWCOMER = (
    *_UNSTARTED,
    *("worker_hash", "place", "block", "consent_version", "consented_at", "ended_at"),
)
_SAVE = Upsert(
    participants,
    _NEWCOMER,
    key=("mode", "worker_hash"),
    changing=_NEWCOMER,
    returning=("token", "id"),
)
_UNMOVED = select(participants.c.id).where(
    participants.c.token.in_(bindparam("tokens")),  # erasing an id replaces the token
    participants.c.stage == bindparam("from_stage"),
    participants.c.quiz_attempts == bindparam("from_attempts"),
)
_MOVE = {
    wait: update(participants)
    .where(participants.c.id.in_(_UNMOVED.with_for_update(key_share=True, skip_locked=not wait)))
    .returning(participants.c.id)
    for wait in (True, False)
}


def find_by_token(connection: Connection, token: str) -> Participant | None:
    row = connection.execute(_BY_TOKEN, {"token": token}).first()
    return Participant(*row) if row else None


def find_by_id(connection: Connection, who: int) -> Participant:
    return Participant(*connection.execute(select(*COLUMNS).where(participants.c.id == who)).one())


def _find_by_hash(connection: Connection, mode: Mode, worker_hash: str) -> Participant | None:
    row = connection.execute(_BY_HASH, {"mode": mode, "hash": worker_hash}).first()
    return Participant(*row) if row else None


def find_enrolled(
    connection: Connection, mode: Mode, hashes: Iterable[str]
) -> dict[str, Participant]:
    """Those who have consented. Someone who declined may change their mind, so is not among them.

    It takes one statement if no hash is known, as in a crowd of newcomers.
    """
    each, mark = "json_array_elements_text(%s)", "%s"
    if connection.dialect.name == "sqlite":
        each, mark = "json_each(?)", "?"
    # The subquery makes PostgreSQL look each one up by key, even if it planned for an empty table.
    known = connection.exec_driver_sql(
        f"SELECT value FROM {each} WHERE "
        f"(SELECT id FROM participants WHERE mode = {mark} AND worker_hash = value) IS NOT NULL",
        (json.dumps([*hashes]), mode),
    )
    return {key: who for (key,) in known.all() if (who := _find_by_hash(connection, mode, key))}


def save_newcomers(connection: Connection, rows: Sequence[Values]) -> list[Participant]:
    """Each replaces any earlier row of the same person, which can only be a refusal."""
    rows = [{**_UNSTARTED, **row} for row in rows]
    ids = {saved.token: saved.id for saved in _SAVE.run(connection, rows)}
    return [Participant(ids[row["token"]], *_FIELDS_OF(row)) for row in rows]


def change_stage(
    connection: Connection,
    people: Sequence[Participant],
    stage: Stage,
    values: Mapping[str, Any],
    *,
    wait: bool,
) -> set[int]:
    """Who was still at the stage, and the quiz attempt, that all of `people` hold.

    Without `wait`, someone whose row another transaction holds is left out.
    """
    guard = {"from_stage": people[0].stage, "from_attempts": people[0].quiz_attempts}
    changes = {**values, "stage": stage, "tokens": [who.token for who in people]}
    return set(connection.scalars(_MOVE[wait], guard | changes))


def mark_retracted(connection: Connection, who: int, withdrawn_at: float) -> None:
    connection.execute(_UPDATE, {"who": who, "retracted": True, "withdrawn_at": withdrawn_at})


def mark_requested(connection: Connection, who: int, at: float) -> bool:
    """False if a request is already open, or there is nothing left to withdraw."""
    first = _UPDATE.where(
        participants.c.withdrawal_requested_at.is_(None), ~participants.c.retracted
    )
    return bool(connection.execute(first, {"who": who, "withdrawal_requested_at": at}).rowcount)


def clear_request(connection: Connection, who: int) -> None:
    connection.execute(_UPDATE, {"who": who, "withdrawal_requested_at": None})


def set_submission(
    connection: Connection, who: int, submission_id: str | None, batch_id: str | None
) -> None:
    connection.execute(_UPDATE, {"who": who, "submission_id": submission_id, "batch_id": batch_id})
