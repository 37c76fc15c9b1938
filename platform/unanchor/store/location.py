"""Finding a study's database, and refusing files that cannot be the whole of it."""

import os
import shutil
from pathlib import Path

from sqlalchemy import URL, Connection, inspect, select

from unanchor.errors import UnanchorError
from unanchor.store import schema, sqlite_files
from unanchor.store.database import URL_VARIABLE, Database, DatabaseUnavailable, parse_url
from unanchor.store.homes import DATABASE_FILE, POINTER_FILE, read_pointer
from unanchor.store.identity import IS_UNDER_WAY
from unanchor.store.transfer import sqlite_url


def own_url(folder: Path) -> URL:
    return sqlite_url(folder.resolve() / DATABASE_FILE)


def database_url(folder: Path) -> URL:
    return parse_url(shared) if (shared := os.environ.get(URL_VARIABLE)) else own_url(folder)


def refuse_if_kept_elsewhere(folder: Path) -> None:
    if pointer := read_pointer(folder):
        raise UnanchorError(
            f"{folder}: its study is in {pointer.database}, but {URL_VARIABLE} is not set. Set it "
            f"as the server has it. If that database is gone, delete {folder / POINTER_FILE}."
        )


def refuse_if_kept_inside(folder: Path, shared_uid: str | None) -> None:
    """A study that is under way in the folder must not be passed over for another database."""
    if read_pointer(folder) or not (folder / DATABASE_FILE).exists():
        return
    with Database(own_url(folder)) as own, own.connect() as connection:
        uid = _uid_if_under_way(connection)
    if uid not in (None, shared_uid):
        raise UnanchorError(
            f"{folder}: its study is in {DATABASE_FILE}, not where {URL_VARIABLE} points. Unset "
            "that. To move the study there, back it up without the variable and restore it with "
            f"it. If {DATABASE_FILE} is only an old try, move it out of the folder."
        )


def _uid_if_under_way(connection: Connection) -> str | None:
    if not inspect(connection).has_table(schema.launches.name):
        return None
    uid: str | None = connection.scalar(select(schema.study.c.uid).where(IS_UNDER_WAY))
    return uid


def refuse_if_replaced(file: Path) -> None:
    if sqlite_files.rescue_of(file).exists():
        raise DatabaseUnavailable(sqlite_files.replacement_message(file))


def missing_log(file: Path) -> UnanchorError:
    log = sqlite_files.log_of(file).name
    return UnanchorError(
        f"{file}: was copied while it was being served, without {log}, which holds the latest "
        "answers. Use `unanchor backup` on the original, or copy it once the server has stopped. "
        f"If you know that this file is whole, create an empty {log} beside it."
    )


def is_read_only(file: Path) -> bool:
    return not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))


def copy_aside(file: Path, scratch: Path) -> Path:
    """SQLite has to write beside a database even to read it, and so does a migration."""
    written = file.stat().st_mtime_ns
    for each in (file, sqlite_files.log_of(file)):
        if each.exists():
            shutil.copyfile(each, scratch / each.name)
    if file.stat().st_mtime_ns != written:
        raise UnanchorError(f"{file}: changed while it was being read. Try again.")
    return scratch / file.name
