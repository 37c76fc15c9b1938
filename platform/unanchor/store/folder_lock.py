"""A queue for the processes that serve one SQLite file.

SQLite has a waiting writer sleep and try again, ever more rarely. The kernel wakes it at once. This
lock protects nothing: SQLite's own still do, and commands go without it.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


class FolderLock:
    """Held by one process at a time, and freed if it dies. Its threads must take turns too."""

    def __init__(self, folder: Path) -> None:
        # Not the database: closing a handle of that would drop SQLite's locks.
        self._handle = os.open(folder, os.O_RDONLY)

    def __enter__(self) -> None:
        self._set(fcntl.LOCK_EX)

    def __exit__(self, *_error: object) -> None:
        self._set(fcntl.LOCK_UN)

    def _set(self, state: int) -> None:
        with suppress(OSError):  # some file systems cannot lock a folder
            fcntl.flock(self._handle, state)
