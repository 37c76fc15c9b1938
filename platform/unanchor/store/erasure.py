"""Removing ids and answers from the tables, and then from the files that hold the tables.

The keyed hash of an id stays: it keeps its owner from taking part again, and the ledger whole.
"""

import re
import secrets
import time
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, select, update
from sqlalchemy.exc import OperationalError

from unanchor.store.database import Database
from unanchor.store.places import release_place
from unanchor.store.roster import is_among, pseudonym_of
from unanchor.store.schema import audit, participants, presentations, responses, reviewers

_WHO = participants.c
_CHECKPOINT_TRIES = 20


def remove_ids(connection: Connection, ids: Collection[int]) -> None:
    """Call it inside `Store.exclusive`. Without an id nobody could be paid, so nobody goes on."""
    if not ids:
        return
    _remove_from_reasons(connection, ids)
    # A recruiter's records hold the completion code, so it is an id too.
    blank = {"worker_id": None, "submission_id": None, "completion_code": ""}
    connection.execute(
        update(participants).where(_WHO.id == bindparam("who")),
        [blank | {"who": who, "token": secrets.token_urlsafe(18)} for who in ids],
    )


def _remove_from_reasons(connection: Connection, ids: Collection[int]) -> None:
    """Put these people's pseudonyms for their ids, in anyone's reason for exclusion."""
    people = select(_WHO.pseudonym, _WHO.worker_id, _WHO.submission_id, _WHO.completion_code)
    pseudonyms = {
        name: pseudonym
        for pseudonym, *names in connection.execute(people.where(is_among(_WHO.id, ids)))
        for name in filter(None, names)
    }
    longest_first = sorted(pseudonyms, key=len, reverse=True)
    for column, holds_reason in (
        (_WHO.exclusion_reason, _WHO.exclusion_reason.is_not(None)),
        (audit.c.detail, audit.c.action == "exclude"),
    ):
        for typed in connection.scalars(select(column).where(holds_reason).distinct()).all():
            reason, lowered = typed, typed.lower()
            for name in (name for name in longest_first if name.lower() in lowered):
                # As a whole word only, or the id "a" would be found everywhere.
                whole = rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])"
                reason = re.sub(whole, pseudonyms[name], reason, flags=re.IGNORECASE)
            if reason != typed:
                rows = update(column.table).where(holds_reason, column == typed)
                connection.execute(rows.values({column: reason}))


def remove_answers(connection: Connection, who: int) -> None:
    """Call it after `remove_ids`, in the same transaction."""
    connection.execute(delete(responses).where(responses.c.participant_id == who))
    connection.execute(delete(reviewers).where(reviewers.c.participant_id == who))
    # On PostgreSQL, an answer that was being saved may add a row while the first pass waits.
    while connection.execute(
        delete(presentations).where(presentations.c.participant_id == who)
    ).rowcount:
        pass
    # Someone who declined gave nothing but their id, and may still change their mind.
    connection.execute(
        update(participants)
        .where(_WHO.id == who, _WHO.stage != "declined", _WHO.erased_at.is_(None))
        .values(erased_at=time.time(), retracted=True, exclusion_reason=None, ended_at=None)
    )
    pseudonym = pseudonym_of(connection, who)
    reasons = update(audit).where(audit.c.action == "exclude", audit.c.detail.startswith(pseudonym))
    connection.execute(reasons.values(detail=pseudonym))
    release_place(connection, who)


def scrub(database: Database) -> bool:
    """Rewrite the files without the old copies of rows. False if it has to be tried again.

    SQLite's secure_delete would not do: every earlier update of a row left a copy in free space.
    """
    try:
        with database.engine.connect() as connection:
            connection.detach()  # its short timeouts must not pass into the pool
            if database.is_sqlite:
                return _scrub_sqlite(connection)
            # Participants queue behind a lock that is being waited for, so give up soon.
            connection.exec_driver_sql("SET lock_timeout = '1s'")
            for table in (participants, responses, presentations, reviewers, audit):
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {table.name}")
            return True
    except OperationalError:
        return False


def _scrub_sqlite(connection: Connection) -> bool:
    connection.exec_driver_sql("VACUUM")
    # A checkpoint holds up writers while it waits for readers, so it waits in short turns.
    connection.exec_driver_sql("PRAGMA busy_timeout = 50")
    for _ in range(_CHECKPOINT_TRIES):
        if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
            return True
        time.sleep(0.1)
    return False
