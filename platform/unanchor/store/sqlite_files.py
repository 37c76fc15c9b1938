"""Noticing what is done to a SQLite database's files behind SQLite's back.

Recent commits are in a log beside the file. While a study is served, the file's `user_version`
is above 0 and rises after each checkpoint. So a copy that lacks its log shows it, and so does a
file that an older copy has overwritten. The last connection to close sets it back to 0.
"""

import os
import sqlite3
import threading
from contextlib import closing, suppress
from io import FileIO
from pathlib import Path

_USER_VERSION_AT = 60
_CHECKPOINT_SECONDS = 2

# Closing any handle on the file would drop all of this process's SQLite locks on it.
_HANDLES: dict[tuple[int, int, int], FileIO] = {}


def log_of(file: Path) -> Path:
    return file.with_name(f"{file.name}-wal")


def rescue_of(file: Path) -> Path:
    """What the server held when the file was replaced. It is empty if nothing could be saved."""
    return file.with_name(f"{file.name}.rescued")


def replacement_message(file: Path) -> str:
    rescued = rescue_of(file)
    start = (
        f"{file}: was replaced or deleted while it was being served, perhaps by a sync client. "
        "Stop the server, and keep the study out of synced folders."
    )
    if not (rescued.exists() and rescued.stat().st_size):
        return (
            f"{start} It may be damaged or lack answers, so restore a backup. To use it as it is, "
            f"delete {rescued.name}."
        )
    return (
        f"{start} Every answer is in {rescued.name}: delete {file.name}, {file.name}-wal and "
        f"{file.name}-shm, and rename it to {file.name}."
    )


def _connect(file: Path, timeout: float = 0) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{file.absolute().as_uri()}?mode=rw",
        uri=True,
        timeout=timeout,
        isolation_level=None,
        check_same_thread=False,
    )


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _handle_key(file: Path) -> tuple[int, int, int]:
    found = file.stat()
    return os.getpid(), found.st_dev, found.st_ino


def lacks_its_log(file: Path) -> bool:
    """Ask before opening the database, which makes a new log."""
    if log_of(file).exists():
        return False
    with suppress(sqlite3.Error), closing(_connect(file)) as connection:
        return _version(connection) > 0
    return False


def _alone_with(file: Path) -> closing[sqlite3.Connection]:
    """Its first read fails if any other connection, however idle, has the database open."""
    connection = _connect(file)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return closing(connection)


def is_in_use(file: Path) -> bool:
    with suppress(sqlite3.OperationalError), _alone_with(file) as connection:
        _version(connection)
        return False
    return True


def mark_whole(file: Path) -> None:
    """Note that the file needs no log, if the connection that has just closed was the last."""
    if log_of(file).exists() or rescue_of(file).exists():
        return
    with suppress(sqlite3.Error, OSError):
        with _alone_with(file) as connection:
            if _version(connection):
                connection.execute("PRAGMA user_version = 0")
        if handle := _HANDLES.pop(_handle_key(file), None):
            handle.close()


class FileWatch:
    """Tells a server whether its commits still reach the files that the next start will open."""

    def __init__(self, file: Path) -> None:
        self._file, self._paths = file, (str(file), str(log_of(file)))
        self._lock = threading.Lock()
        self._fault: str | None = None
        # This connection keeps the real database open, even if its files are renamed or deleted.
        self._keeper = _connect(file, _CHECKPOINT_SECONDS)
        _version(self._keeper)
        self._folder = file.parent.stat()
        self._inodes = tuple(os.stat(path).st_ino for path in self._paths)  # noqa: PTH116
        if (key := _handle_key(file)) not in _HANDLES:
            _HANDLES[key] = FileIO(file)
        self._handle = _HANDLES[key]
        if not self._version_on_disk() and self._raise_version():
            with suppress(sqlite3.Error):
                self._keeper.execute("PRAGMA wal_checkpoint(FULL)")
        self._keeper.execute("PRAGMA busy_timeout = 0")
        self._seen = self._version_on_disk()
        self._written_at = 0

    def fault(self) -> str | None:
        """Why nothing may be acknowledged, if so. It usually costs two calls of `stat`."""
        with self._lock:
            if self._fault:
                return self._fault
            try:
                file, log = map(os.stat, self._paths)
            except (FileNotFoundError, NotADirectoryError):
                return self._lose_files()
            if (file.st_ino, log.st_ino) != self._inodes:
                return self._lose_files()
            if file.st_mtime_ns != self._written_at:
                if (version := self._version_on_disk()) < self._seen:
                    return self._give_up()
                self._seen = version
                if self._raise_version():
                    self._written_at = file.st_mtime_ns
            return None

    def close(self) -> None:
        self._keeper.close()

    def _version_on_disk(self) -> int:
        self._handle.seek(_USER_VERSION_AT)
        return int.from_bytes(self._handle.read(4))

    def _raise_version(self) -> bool:
        try:
            with self._keeper:
                self._keeper.execute("BEGIN IMMEDIATE")
                self._keeper.execute(f"PRAGMA user_version = {_version(self._keeper) + 1}")
        except sqlite3.Error:
            return False
        return True

    def _lose_files(self) -> str:
        folder = self._file.parent
        if not (folder.is_dir() and os.path.samestat(folder.stat(), self._folder)):
            return (
                f"{folder}: was moved or deleted while it was being served. Move it back, or "
                "stop the server and serve the study where it is now."
            )
        partial = self._file.with_name(f"{self._file.name}.rescuing-{os.getpid()}")
        try:
            partial.touch(mode=0o600)
            self._keeper.execute("VACUUM INTO ?", (str(partial),))
            with closing(_connect(partial)) as copy:
                copy.execute("PRAGMA user_version = 0")
                copy.execute("PRAGMA journal_mode = WAL")
            partial.replace(rescue_of(self._file))
        except (sqlite3.Error, OSError):
            partial.unlink(missing_ok=True)
        return self._give_up()

    def _give_up(self) -> str:
        with suppress(OSError):
            rescue_of(self._file).touch(mode=0o600)
        self._fault = replacement_message(self._file)
        return self._fault
