"""A study's database: its one study row, its snapshots, and the rule that it freezes."""

import os
import secrets
import time
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, delete, exists, insert, select, update

from unanchor.errors import UnanchorError
from unanchor.store import schema
from unanchor.store.database import URL_VARIABLE, Database, parse_url
from unanchor.study.folder import StudyFolder, settings_path
from unanchor.study.keep_out import KEEP_OUT_LIST, KeepOut, read_keep_out
from unanchor.study.settings.recruitment import RecruitmentSettings
from unanchor.study.snapshot import Snapshot

DATABASE_FILE = "study.db"


@dataclass(frozen=True)
class Study:
    uid: str
    folder_name: str
    secret: str
    trial_key: str
    signing_key: str
    id_key: str
    fingerprint: str
    frozen_at: float | None
    target: int
    state: schema.State
    recruitment: RecruitmentSettings
    created_at: float


_STUDY = select(*(schema.study.c[field.name] for field in fields(Study)))


def _find_study(connection: Connection) -> Study | None:
    if not (row := connection.execute(_STUDY).first()):
        return None
    values = row._asdict()
    values["recruitment"] = RecruitmentSettings.model_validate(row.recruitment)
    return Study(**values)


def read_study(connection: Connection) -> Study:
    if not (study := _find_study(connection)):
        raise UnanchorError("The database holds no study yet. Start it with `unanchor serve`.")
    return study


def freeze(connection: Connection) -> None:
    """Fix the current snapshot for good. Call it inside `Store.exclusive`."""
    study = schema.study
    connection.execute(update(study).where(study.c.frozen_at.is_(None)), {"frozen_at": time.time()})


def record_action(connection: Connection, actor: str, action: str, detail: str = "") -> None:
    """Add to the audit trail. Name participants by pseudonym only: erasure leaves it alone."""
    row = {"at": time.time(), "actor": actor, "action": action, "detail": detail}
    connection.execute(insert(schema.audit), row)


class Store(Database):
    def __init__(self, url: URL) -> None:
        super().__init__(url)
        self._snapshots: dict[str, Snapshot] = {}
        self._keep_out: list[KeepOut] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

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
            table = schema.snapshots
            with self.connect() as connection:
                content = connection.execute(
                    select(table.c.content).where(table.c.fingerprint == fingerprint)
                ).scalar_one()
            self._snapshots[fingerprint] = Snapshot.from_bytes(fingerprint, content)
        return self._snapshots[fingerprint]

    def keeps_out(self, worker_id: str) -> bool:
        """Whether this person took part in a study that this one was started from."""
        if self._keep_out is None:
            with self.connect() as connection:
                content = connection.execute(select(schema.study.c.keep_out)).scalar_one()
            self._keep_out = KEEP_OUT_LIST.validate_json(content)
        return any(earlier.holds(worker_id) for earlier in self._keep_out)

    def frozen_snapshot(self, folder: StudyFolder) -> Snapshot | None:
        """The snapshot, if the study has frozen; an edit made since then is refused."""
        study = self.find_study()
        if not (study and study.frozen_at):
            return None
        snapshot = self.snapshot(study.fingerprint)
        if edits := folder.edits_since(snapshot.sources):
            raise UnanchorError(
                f"{folder.path}: this study is frozen, because real people have been invited, "
                f"yet these have changed since: {', '.join(edits)}. Undo the edit; or start a new "
                f"study with `unanchor new NEW_DIR --from {folder.path}`; or carry on without the "
                f"edit by `unanchor serve {folder.path} --as-frozen`."
            )
        return snapshot

    def save(self, folder: StudyFolder, snapshot: Snapshot) -> None:
        """Make this the snapshot that newcomers get, with the folder's other settings."""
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
            if study:
                connection.execute(update(schema.study), values)
            else:
                names = ("uid", "secret", "trial_key", "signing_key", "id_key")
                keys = {name: secrets.token_hex(16) for name in names}
                start = {"id": 1, "state": "open", "created_at": time.time()}
                name = {"folder_name": folder.path.resolve().name}
                connection.execute(insert(schema.study), values | keys | start | name)
            _drop_unused_snapshots(connection)
        self._snapshots[snapshot.fingerprint] = snapshot
        self._keep_out = None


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
    connection.execute(unused)


def database_url(path: Path) -> URL:
    if shared := os.environ.get(URL_VARIABLE):
        return parse_url(shared)
    return URL.create("sqlite", database=str(path.resolve() / DATABASE_FILE))


def open_store(path: Path, *, create: bool = False) -> Store:
    """The database of the study in `path`, migrated to this release."""
    settings_path(path)
    store = Store(database_url(path))
    if store.is_sqlite and not (file := Path(store.name)).exists():
        if not create:
            raise NotStarted(path)
        file.touch(mode=0o600)
    try:
        store.migrate()
        study = store.find_study()
        if not (study or create):
            raise NotStarted(path)
        if study and os.environ.get(URL_VARIABLE) and study.folder_name != path.resolve().name:
            raise UnanchorError(
                f'{URL_VARIABLE}: this database holds the study of folder "{study.folder_name}", '
                f'not "{path.resolve().name}". Give each study a database of its own.'
            )
    except BaseException:
        store.close()
        raise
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
