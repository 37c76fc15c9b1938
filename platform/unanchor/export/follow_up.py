"""Starting a main study from a pilot."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit
from tomlkit import TOMLDocument

from unanchor.export.typed_text import without_typed_text
from unanchor.recruitment.providers.registry import provider_named
from unanchor.results.log import Results
from unanchor.store.database import Connection
from unanchor.store.launches import read_launches
from unanchor.store.study_store import NotStarted, Store, open_store, read_study
from unanchor.store.workers import read_workers
from unanchor.study.folder import SETTINGS_FILE, StudyFolder, open_folder
from unanchor.study.items import load_study_items
from unanchor.study.keep_out import KEEP_OUT_FILE, KEEP_OUT_LIST, KeepOut, read_keep_out
from unanchor.study.scaffold import make_empty_folder
from unanchor.tables.text import read_text
from unanchor.tables.write import write_table
from unanchor.tasks.registry import task_type

PILOT_LOG = "pilot-decisions.csv"


def start_from_pilot(path: Path, pilot_path: Path) -> list[str]:
    """Copy the pilot's folder as it now reads, edits included. Returns what was carried over."""
    pilot = open_folder(pilot_path)
    document = tomlkit.parse(read_text(pilot_path / SETTINGS_FILE))
    files, keep_out = _files_of(pilot), read_keep_out(pilot_path)
    log = launch = None
    needs_scores = False
    with suppress(NotStarted), open_store(pilot_path) as store, store.read() as connection:
        # Someone who declined saw nothing of the task, and may take part in the next study.
        seen = {w.worker_hash for w in read_workers(connection, "live") if w.stage != "declined"}
        keep_out += [KeepOut(key=read_study(connection).id_key, hashes=seen)] * bool(seen)
        launch, log = read_launches(connection).get("live"), _decisions(store, connection)
        needs_scores = store.snapshot().provenance["scorer"]["kind"] in ("none", "pilot")

    make_empty_folder(path)
    for name in files:
        source = Path(os.path.abspath(pilot_path / name))  # noqa: PTH100 (links stay as they are)
        if not (Path(name).is_absolute() or ".." in Path(name).parts):
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, path / name)
        elif not Path(name).is_absolute():
            _repoint(document, name, Path(os.path.relpath(source, path.resolve())).as_posix())

    scorer = pilot.settings.scorer
    notes = ["It has the pilot's settings, items, texts and models."]
    if log is not None and len(log):
        write_table(log, path / PILOT_LOG)
        notes.append(f"The pilot's {len(log):,} decisions are in {PILOT_LOG}.")
        if "choice" not in log:
            task = task_type(pilot.settings.task)
            if task.uses_orderings or task.fit_to_pilot:
                _set(document, "training", "pilot", PILOT_LOG)
            if needs_scores and not (scorer.column or scorer.train or scorer.features):
                _set(document, "scorer", "pilot", PILOT_LOG)
                notes.append("They give the items their scores, so any ordering can be used.")
    if keep_out:
        (path / KEEP_OUT_FILE).write_bytes(KEEP_OUT_LIST.dump_json(keep_out))
        people = sum(len(earlier.hashes) for earlier in keep_out)
        notes.append(f"{people:,} earlier participants are kept out.")
    if launch and (service := provider_named(launch.recruiter).service):
        key = service.exclusion_key
        earlier = getattr(pilot.settings.recruitment, key)
        _set(document, "recruitment", key, [*earlier, launch.reference])
    if pilot.settings.recruitment.links:
        notes.append(f"The list of people, {pilot.settings.recruitment.links}, was not copied.")
    (path / SETTINGS_FILE).write_text(tomlkit.dumps(document), encoding="utf-8", newline="")
    return notes


def _decisions(store: Store, connection: Connection) -> pd.DataFrame:
    """Without comments: a study folder gets shared, and the pilot's erasures cannot reach it."""
    results = Results(store, connection, "live")
    tables = without_typed_text({"decisions": results.decisions()}, results.snapshots)
    return tables["decisions"].whole()


def _files_of(pilot: StudyFolder) -> list[str]:
    """Only what the study names, so that no export or other data of the pilot comes along."""
    settings = pilot.settings
    also = [settings.training.pilot or ""]
    if settings.items.image:
        also += [item.image or "" for item in load_study_items(pilot.path, settings).items]
    return [name for name in pilot.sources(also) if (pilot.path / name).is_file()]


def _spelling(table: Any, key: str) -> str:
    """study.toml's keys may be in any letter case."""
    return next((str(name) for name in table if name.strip().lower() == key), key)


def _set(document: TOMLDocument, section: str, key: str, value: object) -> None:
    table = document.setdefault(_spelling(document, section), tomlkit.table())
    table[_spelling(table, key)] = value


def _repoint(node: Any, old: str, new: str) -> None:
    """A file outside the pilot's folder stays where it is, so its relative path changes."""
    for key, value in list(node.items() if isinstance(node, dict) else enumerate(node)):
        if isinstance(value, dict | list):
            _repoint(value, old, new)
        elif isinstance(value, str) and old in (value.strip(), value.rpartition(":")[0]):
            node[key] = value.replace(old, new)
