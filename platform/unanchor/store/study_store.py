"""A study's database: its one study row, its snapshots, and the rule that it freezes."""

import json
import time
from contextlib import ExitStack
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Text,
    cast,
    delete,
    exists,
    insert,
    select,
    update,
)

from unanchor.errors import UnanchorError
from unanchor.store import location, schema, sqlite_files
from unanchor.store.database import Database
from unanchor.store.homes import Home
from unanchor.store.identity import Identity, new_keys
from unanchor.store.images import add_images, drop_images, stored_keys
from unanchor.store.orderings import read_replacements
from unanchor.store.terms import keep_outgoing_terms
from unanchor.store.transfer import sqlite_url
from unanchor.study.folder import StudyFolder, settings_path
from unanchor.study.keep_out import KEEP_OUT_LIST, KeepOut, hash_id, read_keep_out
from unanchor.study.settings.recruitment import RecruitmentSettings
from unanchor.study.snapshot import Snapshot


@dataclass(frozen=True)
class Intake:
    """The part of a study that decides whether a newcomer gets a place."""

    fingerprint: str
    frozen_at: float | None
    target: int
    state: schema.State


@dataclass(frozen=True)
class Study(Intake):
    uid: str
    folder_name: str
    homes: list[object] | None
    secret: str
    trial_key: str
    signing_key: str
    id_key: str
    recruitment: RecruitmentSettings
    created_at: float
    is_live_on_a_service: bool

    @property
    def has_open_link(self) -> bool:
        """Single-use links, or a live launch through a service, close it."""
        return not (self.recruitment.links or self.is_live_on_a_service)

    @property
    def home_mark(self) -> str:
        """Public, like `uid`. It tells this database from a restored or moved copy of it."""
        return hash_id(self.id_key, repr(self.homes))[:16]


_COLUMNS: dict[str, ColumnElement[Any]] = {
    **dict(schema.study.c.items()),
    **{name: cast(schema.study.c[name], Text) for name in ("homes", "recruitment")},
    "is_live_on_a_service": exists().where(schema.launches.c.mode == "live"),
}
_NAMES = [field.name for field in fields(Study)]
_STUDY = select(*(_COLUMNS[name] for name in _NAMES))
_INTAKE = select(*(_COLUMNS[field.name] for field in fields(Intake)))


@lru_cache(8)
def _study_from(*row: Any) -> Study:
    """Kept, since every arrival reads the row and it seldom changes."""
    values = dict(zip(_NAMES, row, strict=True))
    values["homes"] = json.loads(values["homes"] or "null")
    values["recruitment"] = RecruitmentSettings.model_validate_json(values["recruitment"])
    return Study(**values)


def _find_study(connection: Connection) -> Study | None:
    row = connection.execute(_STUDY).first()
    return _study_from(*row) if row else None


def read_study(connection: Connection) -> Study:
    if not (study := _find_study(connection)):
        raise UnanchorError("The database holds no study yet. Start it with `unanchor serve`.")
    return study


def read_intake(connection: Connection) -> Intake:
    return Intake(*connection.execute(_INTAKE).one())


def freeze(connection: Connection) -> None:
    """Fix the current snapshot for good. Call it inside `Store.exclusive`."""
    study = schema.study
    connection.execute(update(study).where(study.c.frozen_at.is_(None)), {"frozen_at": time.time()})


def record_action(connection: Connection, actor: str, action: str, detail: str = "") -> None:
    """Add to the audit trail. Name participants by pseudonym only: erasure leaves it alone."""
    row = {"at": time.time(), "actor": actor, "action": action, "detail": detail}
    connection.execute(insert(schema.audit), row)


class Store(Database):
    identity: Identity
    """Set by `open_store`, which knows the folder."""

    def __init__(self, url: URL) -> None:
        super().__init__(url)
        self._snapshots: dict[str, Snapshot] = {}
        self._keep_out: list[KeepOut] | None = None
        self.on_close = ExitStack()

    def close(self) -> None:
        super().close()
        self.on_close.close()

    def begin_serving(self) -> None:
        if not self.identity.is_shared:
            self.identity.require_home()
        self.identity.is_serving = True
        self.require_writable()
        self.watch_files()
        self._earlier_studies()  # read now, since `keeps_out` is asked on the event loop

    def study(self) -> Study:
        with self.connect() as connection:
            return read_study(connection)

    def find_study(self) -> Study | None:
        with self.connect() as connection:
            return _find_study(connection)

    def snapshot(self, fingerprint: str | None = None) -> Snapshot:
        """The snapshot with that fingerprint, or the one that newcomers get."""
        fingerprint = fingerprint or self.study().fingerprint
        if fingerprint not in self._snapshots:
            snapshot = self.stored_snapshot(fingerprint)
            with self.connect() as connection:
                replaced = read_replacements(connection)
            self._snapshots[fingerprint] = snapshot.with_replacements(replaced)
        return self._snapshots[fingerprint]

    def stored_snapshot(self, fingerprint: str) -> Snapshot:
        """Without the orderings that have been replaced."""
        table = schema.snapshots.c
        with self.connect() as connection:
            content = connection.execute(
                select(table.content).where(table.fingerprint == fingerprint)
            ).scalar_one()
        return Snapshot.from_bytes(fingerprint, content)

    def mended_snapshot(self, fingerprint: str) -> Snapshot:
        """As `snapshot`, with any ordering that has been replaced since it was read."""
        snapshot = self.snapshot(fingerprint)
        with self.connect() as connection:
            if further := read_replacements(connection, len(snapshot.replacements)):
                snapshot = self._snapshots[fingerprint] = snapshot.with_replacements(further)
        return snapshot

    def keeps_out(self, worker_id: str) -> bool:
        """Whether this person took part in a study that this one was started from."""
        return any(earlier.holds(worker_id) for earlier in self._earlier_studies())

    def _earlier_studies(self) -> list[KeepOut]:
        if self._keep_out is None:
            with self.connect() as connection:
                content = connection.execute(select(schema.study.c.keep_out)).scalar_one()
            self._keep_out = KEEP_OUT_LIST.validate_json(content)
        return self._keep_out

    def frozen_snapshot(self, folder: StudyFolder) -> Snapshot | None:
        """The snapshot, if the study has frozen; an edit made since then is refused."""
        study = self.find_study()
        if not (study and study.frozen_at):
            return None
        snapshot = self.snapshot(study.fingerprint)
        if edits := folder.edits_since(snapshot.sources):
            mend = ""
            if any(edit.endswith(".py") for edit in edits):
                mend = " A corrected ordering goes in, on record, with `unanchor mend`."
            raise UnanchorError(
                f"{folder.path}: this study is frozen, because real people have been invited, "
                f"yet these have changed since: {', '.join(edits)}. Undo the edit; or start a new "
                f"study with `unanchor new NEW_DIR --from {folder.path}`; or carry on without the "
                f"edit by `unanchor serve {folder.path} --as-frozen`. If only you have taken "
                f"part, see `unanchor unfreeze {folder.path}`.{mend}"
            )
        return snapshot

    def save(self, folder: StudyFolder, snapshot: Snapshot) -> None:
        """Make this the snapshot that newcomers get, with the folder's other settings."""
        self.identity.require_home(to_serve=True)
        values = {
            "fingerprint": snapshot.fingerprint,
            "target": folder.settings.participants,
            "recruitment": folder.settings.recruitment.model_dump(mode="json"),
            "keep_out": KEEP_OUT_LIST.dump_json(read_keep_out(folder.path)),
        }
        with self.exclusive() as connection:
            study = _find_study(connection)
            if study and study.frozen_at:
                if study.fingerprint != snapshot.fingerprint:
                    raise UnanchorError(f"{folder.path}: the study froze just now. Try again.")
                values["target"] = max(study.target, folder.settings.participants)
            _keep_snapshot(connection, snapshot)
            added = add_images(connection, snapshot, folder.path)
            if study:
                keep_outgoing_terms(connection, folder.settings.recruitment)
                connection.execute(update(schema.study), values)
            else:
                start = {"id": 1, "state": "open", "created_at": time.time()}
                name = {"folder_name": folder.path.resolve().name, "homes": [Home.of(folder.path)]}
                connection.execute(insert(schema.study), values | new_keys() | start | name)
            _drop_unused_snapshots(connection)
        if added:
            self.shrink_log()
        if not study:
            self.identity.move_in()
        self._snapshots[snapshot.fingerprint] = snapshot
        self._keep_out = None


def succeed_snapshot(connection: Connection, snapshot: Snapshot, root: Path) -> None:
    """Move a frozen study, with its live participants, to a snapshot that has other items.

    The old one stays until the next `save`, for the requests that are under way.
    """
    _keep_snapshot(connection, snapshot)
    add_images(connection, snapshot, root)
    live = update(schema.participants).where(schema.participants.c.mode == "live")
    for rows in (update(schema.study), live):
        connection.execute(rows.values(fingerprint=snapshot.fingerprint))


def _keep_snapshot(connection: Connection, snapshot: Snapshot) -> None:
    table = schema.snapshots
    if not connection.scalar(select(exists().where(table.c.fingerprint == snapshot.fingerprint))):
        connection.execute(
            insert(table).values(
                fingerprint=snapshot.fingerprint,
                content=snapshot.to_bytes(),
                created_at=time.time(),
            )
        )


def _drop_unused_snapshots(connection: Connection) -> None:
    unused = delete(schema.snapshots)
    for table in (schema.study, schema.participants, schema.places):
        unused = unused.where(schema.snapshots.c.fingerprint.not_in(select(table.c.fingerprint)))
    if connection.execute(unused).rowcount and (keys := stored_keys(connection)):
        for kept in connection.execute(select(schema.snapshots)).all():
            keys -= {*Snapshot.from_bytes(kept.fingerprint, kept.content).image_keys.values()}
        drop_images(connection, keys)


def open_store(path: Path, *, create: bool = False, claiming: bool = False) -> Store:
    """The database of the study in `path`, migrated to this release. A copy opens too."""
    settings_path(path)
    url = location.database_url(path)
    is_shared = url != location.own_url(path)
    if not is_shared:
        location.refuse_if_kept_elsewhere(path)
    with ExitStack() as on_failure:
        store = on_failure.enter_context(Store(url))
        file, lacks_log = Path(store.name), False
        if store.is_sqlite:
            location.refuse_if_replaced(file)
            if not file.exists():
                if not create:
                    raise NotStarted(path)
                file.touch(mode=0o600)
            if location.is_read_only(file):
                store = on_failure.enter_context(_scratch_copy(file))
            lacks_log = sqlite_files.lacks_its_log(Path(store.name))
        store.migrate()
        if store.url != url:
            store.read_only_folder = path
        store.identity = Identity(
            store, path, lambda: store.snapshot().sources, is_shared=is_shared
        )
        record = store.identity.record()
        # At home, the log is gone because another program has moved it into the file.
        if lacks_log and record and not (is_shared or record.is_at(Home.of(path))):
            raise location.missing_log(file)
        if is_shared:
            location.refuse_if_kept_inside(path, record.uid if record else None)
        store.identity.require_reader(claiming=claiming)
        if not (record or create):
            raise NotStarted(path)
        if store.is_sqlite:
            store.on_close.callback(sqlite_files.mark_whole, Path(store.name))
        on_failure.pop_all()
    return store


def _scratch_copy(file: Path) -> Store:
    scratch = TemporaryDirectory(prefix="unanchor-")
    store = Store(sqlite_url(location.copy_aside(file, Path(scratch.name))))
    store.on_close.callback(scratch.cleanup)
    return store


class NotStarted(UnanchorError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: nobody has taken part yet. Start with `unanchor serve {path}`.")


def frozen_snapshot(folder: StudyFolder) -> Snapshot | None:
    """As `Store.frozen_snapshot`, for commands that must not create a database."""
    try:
        with open_store(folder.path) as store:
            return store.frozen_snapshot(folder)
    except NotStarted:
        return None


def refuse_if_frozen(folder: StudyFolder) -> None:
    if frozen_snapshot(folder):
        raise UnanchorError(
            f"{folder.path}: this study is frozen, because real people have been invited. "
            f"Start a new one with `unanchor new NEW_DIR --from {folder.path}`."
        )
