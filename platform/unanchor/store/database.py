"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import (
    ArgumentError,
    DatabaseError,
    DBAPIError,
    InterfaceError,
    OperationalError,
)

from unanchor.errors import UnanchorError
from unanchor.store import migrations, sqlite_files
from unanchor.store.folder_lock import FolderLock

__all__ = [
    "CONNECTIONS",
    "URL_VARIABLE",
    "Connection",
    "Database",
    "DatabaseUnavailable",
    "parse_url",
]

URL_VARIABLE = "UNANCHOR_DATABASE_URL"
CONNECTIONS = 16
_STUDY_LOCK = 0x756E616E63686F72
LOCK_SECONDS = 10
"""The longest wait for one lock, after which the database counts as unavailable."""
_BEGIN_SQLITE = "BEGIN IMMEDIATE"
# Writes go by key. A plan made while a launch's tables were empty would scan them as they grow.
_BEGIN_WRITE = "BEGIN; SET LOCAL enable_seqscan = off"
# Everyone who arrives or finishes waits for the holder of the study's lock, so the holder gives up
# early on a row that is held, and loses the lock if its process is suspended.
_BEGIN_EXCLUSIVE = (
    f"BEGIN; SELECT pg_advisory_xact_lock({_STUDY_LOCK}); SET LOCAL lock_timeout = '2s'; "
    "SET LOCAL idle_in_transaction_session_timeout = '60s'"
)


class DatabaseUnavailable(UnanchorError):
    """The database is down, full, locked or damaged. Whatever was being written was not."""


def parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    # The value is not repeated, since it may hold a password.
    raise UnanchorError(f"{URL_VARIABLE}: should look like postgresql://user:password@host/name.")


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")


def _prepare_postgres(connection: Any, _record: object) -> None:
    # A host that loses power mid-transaction would otherwise hold its locks for two hours.
    connection.execute(
        "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; "
        "SET tcp_keepalives_count = 3; SET tcp_user_timeout = 25000; SET jit = off; "
        f"SET lock_timeout = '{LOCK_SECONDS}s'"
    )


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = create_engine(
            url,
            isolation_level="AUTOCOMMIT",  # we say when a transaction begins
            pool_size=CONNECTIONS,
            max_overflow=4,  # beyond that threads wait, and PostgreSQL keeps room for others
            pool_use_lifo=True,
            hide_parameters=True,  # they hold tokens and worker ids
            connect_args={"timeout": LOCK_SECONDS} if self.is_sqlite else {"connect_timeout": 5},
        )
        # Writers who must go one at a time queue here. In the database they would each hold a
        # connection, and SQLite would have them sleep between tries.
        self._turn = threading.Lock()
        self._workers_turn: FolderLock | None = None
        event.listen(
            self.engine, "connect", _prepare_sqlite if self.is_sqlite else _prepare_postgres
        )
        self._watch: sqlite_files.FileWatch | None = None
        self.read_only_folder: Path | None = None
        """Set on a scratch copy, in which a write would be lost."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    @property
    def name(self) -> str:
        """For messages: never the password."""
        return str(self.url.database if self.is_sqlite else self.url.set(query={}))

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """No transaction: for single statements, each of which sees the latest commit."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            # PostgreSQL's further lines quote the row, with its token and worker id.
            cause = str(error.orig).partition("\n")[0]
            if type(error) not in (OperationalError, InterfaceError, DatabaseError):
                raise RuntimeError(f"{cause}, in: {error.statement}") from None
            raise DatabaseUnavailable(f"{self.name}: {cause}") from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One unchanging view of the database, which holds up no writer."""
        with self.connect() as connection:
            level = "" if self.is_sqlite else " ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql(f"BEGIN{level}")
            yield connection
            connection.commit()  # after a rollback, psycopg would prepare every statement anew

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that is durable when the block ends. Do not nest them."""
        return self._writing(
            _BEGIN_SQLITE if self.is_sqlite else _BEGIN_WRITE, alone=self.is_sqlite
        )

    def write_once(self) -> AbstractContextManager[Connection]:
        """For a single statement, which commits itself: one trip to the database, not three."""
        return self._writing(None, alone=self.is_sqlite)

    def exclusive(self) -> AbstractContextManager[Connection]:
        """A write that runs alone among exclusive ones, on every host. Keep it short."""
        return self._writing(_BEGIN_SQLITE if self.is_sqlite else _BEGIN_EXCLUSIVE, alone=True)

    @contextmanager
    def _taking_turn(self) -> Iterator[None]:
        if not self._turn.acquire(timeout=LOCK_SECONDS):
            raise DatabaseUnavailable(f"{self.name}: database is locked")
        try:
            with self._workers_turn or nullcontext():
                yield
        finally:
            self._turn.release()

    @contextmanager
    def _writing(self, begin: str | None, *, alone: bool) -> Iterator[Connection]:
        self.require_writable()
        with self._taking_turn() if alone else nullcontext(), self.connect() as connection:
            if begin:
                connection.exec_driver_sql(begin)
            yield connection
            connection.commit()
            self.confirm_files()

    def require_writable(self) -> None:
        if self.read_only_folder:
            raise DatabaseUnavailable(f"{self.read_only_folder}: is read-only.")
        self.confirm_files()

    def watch_files(self) -> None:
        """From now on, a write fails if SQLite's files have been moved or replaced."""
        if self.is_sqlite and not self._watch:
            self._watch = sqlite_files.FileWatch(Path(self.name))
            # A new connection would open whatever has the name now.
            event.listen(self.engine, "do_connect", lambda *_: self.confirm_files())

    def queue_with_other_workers(self) -> None:
        """For a server's processes, whose writes would otherwise starve each other's in a rush."""
        if self.is_sqlite and sys.platform != "win32":
            self._workers_turn = FolderLock(Path(self.name).parent)

    def confirm_files(self) -> None:
        if self._watch and (fault := self._watch.fault()):
            raise DatabaseUnavailable(fault)

    def migrate(self) -> None:
        with self.read() as connection:
            revision = migrations.current_revision(connection)
        if revision == migrations.REVISIONS[-1]:
            return
        if revision and revision not in migrations.REVISIONS:
            raise UnanchorError(
                f"{self.name}: written by a newer release of Unanchor (format {revision}), and "
                "left untouched. Upgrade Unanchor to open it."
            )
        if self.is_sqlite:
            with self.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.exclusive() as connection:
            migrations.upgrade(connection)
        if revision:
            self.shrink_log()

    def shrink_log(self) -> None:
        """After writing images: SQLite's log stays as large as the largest transaction."""
        if self.is_sqlite:
            with self.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        if watch := self._watch:
            self._watch = None
            watch.fault()  # the last chance to rescue a database that was replaced
            watch.close()
        self.engine.dispose()
