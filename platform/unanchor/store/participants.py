"""Finding, adding and updating participants."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from unanchor.store.schema import Mode, Stage, participants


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
    participants.c.mode == bindparam("mode"), participants.c.worker_hash == bindparam("hash")
)
_INSERT = insert(participants).returning(*COLUMNS)
_UPDATE = update(participants).where(participants.c.id == bindparam("who"))
_MOVE = _UPDATE.where(
    participants.c.token == bindparam("with_token"),  # erasing an id replaces the token
    participants.c.stage == bindparam("from_stage"),
    participants.c.quiz_attempts == bindparam("from_attempts"),
)


def find_by_token(connection: Connection, token: str) -> Participant | None:
    row = connection.execute(_BY_TOKEN, {"token": token}).first()
    return Participant(*row) if row else None


def find_by_id(connection: Connection, who: int) -> Participant:
    return Participant(*connection.execute(select(*COLUMNS).where(participants.c.id == who)).one())


def find_by_hash(connection: Connection, mode: Mode, worker_hash: str) -> Participant | None:
    row = connection.execute(_BY_HASH, {"mode": mode, "hash": worker_hash}).first()
    return Participant(*row) if row else None


def save_participant(
    connection: Connection, row: Mapping[str, Any], *, replacing: Participant | None
) -> Participant:
    if replacing:
        saved = connection.execute(_UPDATE.returning(*COLUMNS), {**row, "who": replacing.id})
    else:
        saved = connection.execute(_INSERT, row)
    return Participant(*saved.one())


def change_stage(
    connection: Connection, who: Participant, stage: Stage, values: Mapping[str, Any]
) -> bool:
    """False if they are no longer at the stage, and the quiz attempt, that `who` holds."""
    guard = {"who": who.id, "from_stage": who.stage, "from_attempts": who.quiz_attempts}
    changes = {**values, "stage": stage, "with_token": who.token}
    return bool(connection.execute(_MOVE, guard | changes).rowcount)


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
