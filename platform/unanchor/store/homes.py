"""Telling a study's own folder from a copy of it, and which database a folder belongs to."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from unanchor.errors import UnanchorError
from unanchor.study.folder import settings_path

DATABASE_FILE = "study.db"
POINTER_FILE = f"{DATABASE_FILE}.json"


class Home(NamedTuple):
    """What the file system knows of a folder, and no copy takes along."""

    path: str
    device: int
    inode: int
    settings_changed: int
    """The time of study.toml's last change of status, which not even `cp -a` can keep."""

    @classmethod
    def of(cls, folder: Path, *, unpacked: Path | None = None) -> Self:
        """`unpacked` holds the files until they are moved in."""
        changed, found = settings_path(unpacked or folder).stat().st_ctime_ns, folder.stat()
        return cls(str(folder.resolve()), found.st_dev, found.st_ino, changed)

    def is_same_folder(self, other: "Home") -> bool:
        """A move changes the path. Mounting again may change the device, or even the inodes."""
        if self.path != other.path:
            return (self.device, self.inode) == (other.device, other.inode)
        return self.inode == other.inode or self.settings_changed == other.settings_changed


class Pointer(NamedTuple):
    """Left in a folder whose study is kept in a database elsewhere."""

    study: str
    database: str
    written_in: Home


def read_pointer(folder: Path) -> Pointer | None:
    path = folder / POINTER_FILE
    try:
        pointer = Pointer(**json.loads(path.read_bytes()))
        return pointer._replace(written_in=Home(*pointer.written_in))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise UnanchorError(f"{path}: is damaged. Delete it, and it is written again.") from None


def write_pointer(folder: Path, pointer: Pointer) -> None:
    # Several servers may start from one folder, and it may be read-only.
    with suppress(OSError):
        if read_pointer(folder) != pointer:
            partial = folder / f".{POINTER_FILE}.{os.getpid()}"
            partial.write_text(json.dumps(pointer._asdict(), indent=2) + "\n", encoding="utf-8")
            partial.replace(folder / POINTER_FILE)
