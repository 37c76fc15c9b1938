"""Saying what a copied study folder is: the study itself, moved, or a new one."""

import os
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import func, select

from unanchor.errors import UnanchorError
from unanchor.store import schema, sqlite_files
from unanchor.store.backup import back_up
from unanchor.store.database import URL_VARIABLE, Database, DatabaseUnavailable
from unanchor.store.homes import DATABASE_FILE, POINTER_FILE, Home, read_pointer
from unanchor.store.identity import Record, read_record, set_homes
from unanchor.store.location import database_url
from unanchor.store.study_store import NotStarted, open_store, record_action
from unanchor.store.transfer import sqlite_url

_GROWING = {
    "participants": schema.participants.c.id,
    "answers": schema.presentations.c.answered_at,
    "payments": schema.payments.c.status,
}


def claim_as_moved(folder: Path) -> str:
    """From now on this folder acts for the study. An original on this machine no longer does."""
    with open_store(folder, claiming=True) as store:
        identity, here = store.identity, Home.of(folder)
        if not (record := identity.record()):
            raise NotStarted(folder)
        if record.is_at(here) or not (record.homes or identity.is_shared):
            return f"{folder} is the study's own folder already."
        store.require_writable()
        if identity.is_shared:
            identity.move_in()
            return f"{folder} now acts for the study in {store.name}."
        former = _retire(Path(record.homes[-1].path), store, record, here)
        identity.move_in()
        with store.write() as connection:
            # As after any restore, bonuses that the original sent may not show yet.
            record_action(connection, "command", "restore", "the folder was moved")
    if former:
        return f"{folder} is now the study's own folder, and {former} counts as a copy."
    return f"{folder} is now the study's own folder. Never serve or pay from the old one again."


def _retire(
    former: Path, copy: Database, record: Record, successor: Home, *passed: Path
) -> Path | None:
    """Make the study's folder a copy, following any earlier moves. Returns it, if it is found."""
    file = former / DATABASE_FILE
    if former in (Path(successor.path), *passed) or not file.is_file():
        return None
    with Database(sqlite_url(file)) as original:
        try:
            with original.connect() as connection:
                theirs = read_record(connection)
            sizes = _sizes(original)
        except DatabaseUnavailable:
            return None  # damage is a good reason to move to a copy
        original.close()
        if not (theirs and theirs.uid == record.uid and theirs.homes):
            return None
        if not theirs.is_at(Home.of(former)):
            return _retire(Path(theirs.homes[-1].path), copy, record, successor, former, *passed)
        if sqlite_files.is_in_use(file):
            raise UnanchorError(f"{former}: is still being served. Stop it, and copy it again.")
        if ahead := [what for what, size in _sizes(copy).items() if sizes[what] > size]:
            raise UnanchorError(
                f"{former}: has {' and '.join(ahead)} that this copy lacks. Copy it again."
            )
        with original.exclusive() as connection:
            set_homes(connection, [successor])
    return former


def _sizes(database: Database) -> dict[str, int]:
    with database.read() as connection:
        return {
            what: connection.execute(select(func.count(column))).scalar_one()
            for what, column in _GROWING.items()
        }


def claim_as_new(folder: Path) -> str:
    """Keep the folder's settings, items and texts, and start with nobody."""
    if pointer := read_pointer(folder):
        if os.environ.get(URL_VARIABLE):
            with suppress(DatabaseUnavailable), Database(database_url(folder)) as shared:
                shared.migrate()
                _refuse_the_original(shared, folder)
        (folder / POINTER_FILE).unlink()
        return (
            f"{folder} is now a new study. {pointer.database} stays the original's, so unset "
            f"{URL_VARIABLE} or give it an empty database."
        )
    with open_store(folder, claiming=True) as store:
        if store.identity.is_shared:
            raise UnanchorError(f"{URL_VARIABLE}: for a new study, name an empty database.")
        store.require_writable()
        _refuse_the_original(store, folder)
    # If --new was given by mistake, this may be the only copy of people's work.
    kept = folder / f"{DATABASE_FILE}.copied-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    back_up(folder, kept)
    for ending in ("", "-wal", "-shm"):
        (folder / f"{DATABASE_FILE}{ending}").unlink(missing_ok=True)
    return (
        f"{folder} is now a new study, with nobody in it. What was copied along is in the backup "
        f"{kept}, with participants' ids. Delete it if the original still has them."
    )


def _refuse_the_original(database: Database, folder: Path) -> None:
    with database.connect() as connection:
        record = read_record(connection)
    if record and (record.is_at(Home.of(folder)) or not record.homes):
        raise UnanchorError(
            f"{folder}: is the study's own folder, not a copy. For another study like it, run "
            f"`unanchor new NEW_DIR --from {folder}`."
        )
