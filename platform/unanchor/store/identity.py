"""Which folder may act for the study in a database.

The database names its home folders. Any other folder is a copy, which may read but not act. On a
shared database, a folder that says exactly what the database does is another server's.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import exists, select, update

from unanchor.errors import UnanchorError
from unanchor.store import schema
from unanchor.store.database import URL_VARIABLE, Connection, Database, DatabaseUnavailable
from unanchor.store.homes import POINTER_FILE, Home, Pointer, read_pointer, write_pointer
from unanchor.study.folder import SETTINGS_FILE, open_folder
from unanchor.study.settings.recruitment import RecruitmentSettings

KEYS = ("uid", "secret", "trial_key", "signing_key", "id_key")
IS_UNDER_WAY = schema.study.c.frozen_at.is_not(None) | exists().select_from(schema.launches)
_MOST_HOMES = 20


class Record(NamedTuple):
    uid: str
    folder_name: str
    homes: list[Home]
    """Empty in a database that has not been opened since release 0.1.0."""
    is_under_way: bool
    """It has been launched, if only in a rehearsal, or real people have come."""

    def is_at(self, here: Home) -> bool:
        return any(map(here.is_same_folder, self.homes))


def new_keys() -> dict[str, str]:
    return {name: secrets.token_hex(16) for name in KEYS}


def read_record(connection: Connection) -> Record | None:
    study = schema.study.c
    query = select(study.uid, study.folder_name, study.homes, IS_UNDER_WAY)
    if not (row := connection.execute(query).first()):
        return None
    return Record(row[0], row[1], [Home(*home) for home in row[2] or ()], bool(row[3]))


def set_homes(connection: Connection, homes: list[Home]) -> None:
    """The last one names the study."""
    values = {"homes": homes[-_MOST_HOMES:], "folder_name": Path(homes[-1].path).name}
    connection.execute(update(schema.study), values)


class Identity:
    def __init__(
        self,
        database: Database,
        folder: Path,
        stored_sources: Callable[[], dict[str, str]],
        *,
        is_shared: bool,
    ) -> None:
        self._database = database
        self._stored_sources = stored_sources
        self.folder = folder
        self.is_shared = is_shared
        """Whether the database is outside the folder."""
        self.is_serving = False

    def record(self) -> Record | None:
        with self._database.connect() as connection:
            return read_record(connection)

    def require_reader(self, *, claiming: bool = False) -> None:
        """Refuse a database that holds another folder's study."""
        record, pointer = self.record(), read_pointer(self.folder)
        if pointer and (not record or record.uid != pointer.study):
            holds = f'the study of folder "{record.folder_name}"' if record else "no study"
            raise UnanchorError(
                f"{URL_VARIABLE}: this database holds {holds}, while the study of {self.folder} "
                f"is in {pointer.database}. If that is gone, delete {self.folder / POINTER_FILE}."
            )
        if claiming or not record or self._recognise(record) or pointer or not self.is_shared:
            return
        if record.folder_name != self.folder.resolve().name or record.homes:
            self._refuse_differences(record)

    def require_home(self, *, to_serve: bool = False) -> None:
        """Refuse to let a copy spend or steer."""
        if not (record := self.record()) or self._recognise(record):
            return
        if not self.is_shared:
            if record.is_under_way:
                raise UnanchorError(
                    f"{self.folder}: is a copy of the study that was at {record.homes[-1].path}, "
                    "so it can be exported and analysed, but not served, steered or paid from.",
                    f"If the study has moved here, run `unanchor claim {self.folder} --moved`. "
                    f"If this is to be a new study, run `unanchor claim {self.folder} --new`.",
                )
            # This copy has nothing to lose or to do twice, so it only needs keys of its own.
            with self._database.exclusive() as connection:
                connection.execute(update(schema.study), new_keys())
                set_homes(connection, [Home.of(self.folder)])
            return
        pointer = read_pointer(self.folder)
        is_known = pointer and pointer.written_in.is_same_folder(Home.of(self.folder))
        is_draft = not record.is_under_way and record.folder_name == self.folder.resolve().name
        if not (is_draft and (is_known or not record.homes)):
            self._refuse_differences(record)
        if not record.homes:
            self.move_in()
        elif to_serve:
            self.leave_pointer(record)
        elif not (is_known or self.is_serving):
            raise self._not_its_folder(record, ", which has never served it")

    def original(self) -> str | None:
        """Where the study itself was, if this database is only a copy of it."""
        record = self.record()
        is_copy = record and record.homes and not record.is_at(Home.of(self.folder))
        return record.homes[-1].path if record and is_copy and not self.is_shared else None

    def move_in(self) -> None:
        """Make this folder the study's home; on a shared database, one of them."""
        here = Home.of(self.folder)
        with self._database.exclusive() as connection:
            record = read_record(connection)
            assert record
            others = [home for home in record.homes if not here.is_same_folder(home)]
            set_homes(connection, [*others, here] if self.is_shared else [here])
        self.leave_pointer(record)

    def leave_pointer(self, record: Record) -> None:
        if self.is_shared:
            pointer = Pointer(record.uid, self._database.name, Home.of(self.folder))
            write_pointer(self.folder, pointer)

    def _recognise(self, record: Record) -> bool:
        """Whether this is a home. If it has moved or been edited, the database is told."""
        here = Home.of(self.folder)
        is_first_to_open = not (record.homes or self.is_shared)
        if not (record.is_at(here) or is_first_to_open):
            return False
        if here in record.homes:
            self.leave_pointer(record)
        else:
            with suppress(DatabaseUnavailable):  # a full disk must not keep anyone from reading
                self.move_in()
        return True

    def _refuse_differences(self, record: Record) -> None:
        if record.folder_name != (name := self.folder.resolve().name):
            raise self._not_its_folder(record, f', which is named "{name}"')
        folder, study = open_folder(self.folder), schema.study.c
        with self._database.connect() as connection:
            target, terms = connection.execute(select(study.target, study.recruitment)).one()
        keys = ["participants"] * (folder.settings.participants > target)
        keys += [
            f"recruitment.{key}"
            for key, value in RecruitmentSettings.model_validate(terms)
            if value != getattr(folder.settings.recruitment, key)
        ]
        edits = [f"{SETTINGS_FILE}: {key}" for key in keys]
        if edits := edits + folder.edits_since(self._stored_sources()):
            raise self._not_its_folder(record, f", which differs in {', '.join(edits)}")

    def _not_its_folder(self, record: Record, which: str) -> UnanchorError:
        where = record.homes[-1].path if record.homes else record.folder_name
        return UnanchorError(
            f'{URL_VARIABLE}: this database holds the study of folder "{where}", not of '
            f"{self.folder}{which}. Give each study a database of its own.",
            f"If this is the same study, run `unanchor claim {self.folder} --moved`.",
        )
