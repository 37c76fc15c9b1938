"""Backups: a zip of the study folder, with the database as one SQLite file whatever served it."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select

from unanchor.errors import UnanchorError
from unanchor.spelling import count
from unanchor.store import schema
from unanchor.store.database import DatabaseUnavailable
from unanchor.store.homes import DATABASE_FILE, Home, Pointer, write_pointer
from unanchor.store.identity import set_homes
from unanchor.store.location import database_url, own_url
from unanchor.store.steps import IS_ANSWER
from unanchor.store.study_store import Store, open_store, record_action
from unanchor.store.transfer import copy_rows, copy_to_file, sqlite_url
from unanchor.study.folder import SETTINGS_FILE
from unanchor.study.settings.reading import read_settings

_MARK = b"Unanchor backup"
_DATABASE_ENDINGS = ("", "-wal", "-shm", "-journal", ".lock", ".json")


@dataclass(frozen=True)
class Contents:
    files: int
    participants: int
    decisions: int
    """Of the live study, like `participants`; trial and sandbox rows are copied but not counted."""
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        counts = {"participant": self.participants, "decision": self.decisions, "file": self.files}
        return ", ".join(count(n, noun) for noun, n in counts.items())


def _count(store: Store) -> tuple[int, int]:
    people = select(schema.participants.c.id).where(
        schema.participants.c.mode == "live", schema.participants.c.stage != "declined"
    )
    shown = schema.presentations.c
    with store.read() as connection:
        return (
            connection.execute(select(func.count()).select_from(people.subquery())).scalar_one(),
            connection.execute(
                select(func.count()).where(IS_ANSWER, shown.participant_id.in_(people))
            ).scalar_one(),
        )


def _is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == _MARK
    return False


def _study_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Hidden files are caches, tools' folders or credentials. Links are followed, but not round."""
    above = (*above, folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__pycache__")) and path.name != ".gitignore":
            continue
        if path.is_dir():
            if not any(earlier.is_relative_to(path.resolve()) for earlier in above):
                yield from _study_files(path, above)
        elif path.is_file():
            yield path


def _left_out(folder: Path, copied: list[Path]) -> tuple[str, ...]:
    settings, _problems = read_settings(folder / SETTINGS_FILE)
    names = (settings.items.file, settings.scorer.train) if settings else ()
    held = {path.resolve() for path in copied}
    return tuple(
        f"{name} is not in the backup, being hidden or outside {folder}. Keep a copy of it too."
        for name in names
        if name and (folder / name).exists() and (folder / name).resolve() not in held
    )


def back_up(folder: Path, out: Path) -> Contents:
    """Write `out`, which appears only once it is whole and which only its owner can read."""
    if out.exists():
        raise UnanchorError(f"{out}: already exists. Choose another name.")
    with open_store(folder) as store:
        # Never open the live files: closing one would drop this process's SQLite locks.
        live = [folder / DATABASE_FILE, *([Path(store.name)] if store.is_sqlite else [])]
        skip = {f"{path.resolve()}{ending}" for path in live for ending in _DATABASE_ENDINGS}
        files = [p for p in _study_files(folder) if not (str(p.resolve()) in skip or _is_backup(p))]
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".backup-", dir=out.parent) as scratch:
            database, packed = Path(scratch, DATABASE_FILE), Path(scratch, "packed")
            copy_to_file(store, database)
            with Store(sqlite_url(database)) as copy:
                _check(copy, f"{store.name}: the database is damaged")
                counts = _count(copy)
            _pack(packed, {p.relative_to(folder): p for p in files} | {DATABASE_FILE: database})
            packed.rename(out)
        # Erasure does not reach backups, so the trail says that one exists. A full disk is the
        # very time to take one, though, and must not make it look failed.
        with suppress(DatabaseUnavailable), store.write() as connection:
            record_action(connection, "command", "backup", out.name)
    return Contents(len(files), *counts, _left_out(folder, files))


def _pack(out: Path, members: dict[Path | str, Path]) -> None:
    out.touch(mode=0o600)
    with out.open("wb") as file:
        with zipfile.ZipFile(
            file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.comment = _MARK
            for name, path in members.items():
                archive.write(path, name)
        file.flush()
        os.fsync(file.fileno())


def _check(store: Store, complaint: str) -> None:
    with store.read() as connection:
        if (verdict := connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()) != "ok":
            raise UnanchorError(f"{complaint} ({verdict}).")


def restore(backup: Path, folder: Path) -> Contents:
    """Make a study folder, and fill its database. A refusal leaves nothing behind."""
    if not _is_backup(backup):
        raise UnanchorError(f"{backup}: is not a whole file made by `unanchor backup`.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UnanchorError(f"{folder}: already exists and is not empty. Choose another folder.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".restore-", dir=folder) as scratch:
            files = _unpack(backup, Path(scratch))
            counts = _restore_database(backup, Path(scratch, DATABASE_FILE), folder)
            for path in Path(scratch).iterdir():
                path.rename(folder / path.name)
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise
    return Contents(files, *counts)


def _unpack(backup: Path, folder: Path) -> int:
    with zipfile.ZipFile(backup) as archive:
        # zipfile stops at each member's declared size, and keeps every name inside the folder.
        size = sum(member.file_size for member in archive.infolist())
        if size > shutil.disk_usage(folder).free:
            raise UnanchorError(f"{backup}: unpacks to {size / 1e6:,.0f} MB, more than is free.")
        if not {SETTINGS_FILE, DATABASE_FILE} <= set(archive.namelist()):
            raise UnanchorError(f"{backup}: lacks {SETTINGS_FILE} or {DATABASE_FILE}.")
        (folder / DATABASE_FILE).touch(mode=0o600)
        try:
            archive.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise UnanchorError(f"{backup}: is damaged ({error}).") from None
        return len(archive.namelist()) - 1


def _restore_database(backup: Path, file: Path, folder: Path) -> tuple[int, int]:
    with Store(sqlite_url(file)) as copy:
        try:
            copy.migrate()
            _check(copy, f"{backup}: is damaged")
            if not copy.find_study():
                raise UnanchorError(f"{backup}: holds no study.")
        except UnanchorError as error:
            causes = (cause.replace(copy.name, str(backup)) for cause in error.problems)
            raise UnanchorError(*causes) from None
        home = Home.of(folder, unpacked=file.parent)
        with copy.exclusive() as connection:
            set_homes(connection, [home])
            record_action(connection, "command", "restore", backup.name)
        counts = _count(copy)
        url = database_url(folder)
        if url == own_url(folder):
            return counts
        with Store(url) as target:
            if target.is_sqlite:
                Path(target.name).touch(mode=0o600)
            copy_rows(copy, target)
            write_pointer(folder, Pointer(copy.study().uid, target.name, home))
    file.unlink()
    return counts
