"""Taking an edited items file into a frozen study, for the task types that allow it."""

import time
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import NamedTuple

from unanchor.errors import UnanchorError
from unanchor.spelling import some_of
from unanchor.store.log_rows import items_shown
from unanchor.store.study_store import Store, read_study, record_action, succeed_snapshot
from unanchor.study.folder import StudyFolder
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import task_type

Builder = Callable[[StudyFolder], Snapshot]


class Amendment(NamedTuple):
    frozen: Snapshot
    amended: Snapshot
    summary: str
    rewritten: list[str]
    """The ids of the items that it changes or removes."""


def find_amendment(store: Store, folder: StudyFolder, builder: Builder) -> Amendment | None:
    """None unless the items, and nothing else, have been edited since such a study froze."""
    if not ((study := store.find_study()) and study.frozen_at):
        return None
    current = store.snapshot(study.fingerprint)
    if not task_type(current.settings.task).takes_late_items:
        return None
    edits = {*folder.edits_since(current.sources)}
    if not edits or edits - {current.settings.items.file, *current.images}:
        return None
    with store.connect() as connection:
        seen = items_shown(connection, "live")
    amendment = _compare(store.stored_snapshot(study.fingerprint), builder(folder), seen)
    _refuse_if_seen(folder, amendment, seen)
    return amendment


def _compare(frozen: Snapshot, built: Snapshot, seen: Collection[str]) -> Amendment:
    old, new = frozen.items_by_id, built.items_by_id
    changed = [
        name
        for name, item in old.items()
        if name in new
        and (item, frozen.images.get(item.image or ""))
        != (new[name], built.images.get(item.image or ""))
    ]
    removed = [name for name in old if name not in new]
    kinds = {
        "added": [name for name in new if name not in old],
        "changed": changed,
        "removed": removed,
    }
    summary = "; ".join(f"{kind} {some_of(ids)}" for kind, ids in kinds.items() if ids)
    when = f"{datetime.fromtimestamp(time.time(), UTC):%Y-%m-%d %H:%M} UTC"
    note = f"On {when}, after the study froze, the items were edited: {summary}."
    files = {frozen.settings.items.file, *built.images}
    # The rest stays as it was frozen, even if this release would build it differently.
    amended = Snapshot.of(
        settings=frozen.settings,
        texts=frozen.texts,
        wording=frozen.wording,
        models=frozen.models,
        items=built.items,
        images=built.images,
        scores=built.scores | {name: frozen.scores[name] for name in new.keys() & seen},
        provenance=frozen.provenance,
        notes=frozen.notes + [note] * bool(summary),
        sources={
            name: digest for name, digest in frozen.sources.items() if name not in frozen.images
        }
        | {name: built.sources[name] for name in files},
    )
    return Amendment(frozen, amended, summary or "no item differs", changed + removed)


def _refuse_if_seen(folder: StudyFolder, amendment: Amendment, seen: Collection[str]) -> None:
    if read := [name for name in amendment.rewritten if name in seen]:
        settings = folder.settings.items
        advice = "" if settings.id else " Without items.id, new rows belong at the end."
        raise UnanchorError(
            f"{folder.path / settings.file}: the study is frozen, and what has been read cannot "
            f"change or go: {some_of(read)}. Undo that; a new version can be added under a new id."
            f"{advice} `unanchor serve {folder.path} --as-frozen` carries on without any edit."
        )


def amend(store: Store, folder: StudyFolder, builder: Builder, actor: str) -> str | None:
    """What was taken in, if anything. Servers that are running use it from their next request."""
    if not (amendment := find_amendment(store, folder, builder)):
        return None
    store.identity.require_home()
    with store.exclusive() as connection:
        if read_study(connection).fingerprint != amendment.frozen.fingerprint:
            raise UnanchorError(f"{folder.path}: the items were edited just now. Try again.")
        _refuse_if_seen(folder, amendment, items_shown(connection, "live"))
        succeed_snapshot(connection, amendment.amended, folder.path)
        versions = f"{amendment.frozen.fingerprint} is now {amendment.amended.fingerprint}"
        record_action(connection, actor, "edit items", f"{amendment.summary} ({versions})")
    return amendment.summary
