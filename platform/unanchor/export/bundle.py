"""What `export --bundle` adds, so that a reviewer can check a study, and what it takes out."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import pandas as pd
import tomlkit

from unanchor import __version__
from unanchor.analysis.account import StudyAccount
from unanchor.errors import UnanchorError
from unanchor.export.documents import render, template_bytes
from unanchor.export.lags import with_lags
from unanchor.export.typed_text import without_typed_text
from unanchor.results.analysis import log_of_results
from unanchor.results.log import Results, ResultTable
from unanchor.store.database import Connection
from unanchor.store.images import read_image
from unanchor.store.outcomes import asking_to_withdraw
from unanchor.study.preregistration import RECORD_FILE, read_preregistrations
from unanchor.study.snapshot import Snapshot
from unanchor.tables.column import Column

SCRIPTS = ("analyse.py", "analyse.R")
_CONDITIONS = [
    Column("condition", "text", "The condition's name."),
    Column("ordering", "text", "What chose the order of its items."),
    Column("reference", "integer", "1 for the condition that the others are compared with."),
    Column("random_order", "integer", "1 if its items came in a uniformly random order."),
]


class Bundle(NamedTuple):
    tables: dict[str, ResultTable]
    files: dict[str, bytes]
    """By their path in the bundle."""


def make_bundle(root: Path, results: Results) -> Bundle:
    if asking := asking_to_withdraw(results.connection, results.mode):
        raise UnanchorError(
            "What is published cannot be taken back. First decide in the dashboard on the "
            f"requests to withdraw of: {', '.join(asking.values())}."
        )
    log, snapshot = log_of_results(root, results), results.snapshots[-1]
    assert log.study
    tables = results.tables()
    tables["decisions"] = with_lags(tables["decisions"].columns, log)
    tables["conditions"] = _conditions(snapshot, log.study)
    files = dict(_materials(snapshot, results.connection)) | dict(_preregistration(root))
    readme = render(
        "README.md",
        title=snapshot.settings.title,
        label=log.label,
        study=log.study,
        version=__version__,
        has_corrections=f"first_{log.answer}" in log.frame,
        has_weights=bool(snapshot.models),
    )
    files |= {name: template_bytes(name) for name in SCRIPTS} | {"README.md": readme.encode()}
    return Bundle(without_typed_text(tables, results.snapshots), files)


def _conditions(snapshot: Snapshot, study: StudyAccount) -> ResultTable:
    rows = [
        (name, ordering, int(name == study.reference), int(name in study.in_random_order))
        for name, ordering in snapshot.settings.orderings.items()
    ]
    frame = pd.DataFrame(rows, columns=[column.name for column in _CONDITIONS])
    return ResultTable(_CONDITIONS, iter([frame]))


def _materials(snapshot: Snapshot, connection: Connection) -> Iterator[tuple[str, bytes]]:
    """From the database, as participants met them. [recruitment] holds codes, and is not there."""
    design = snapshot.settings.model_dump(mode="json", exclude_none=True)
    yield "materials/settings.toml", tomlkit.dumps(design | {"wording": snapshot.wording}).encode()
    for name, text in snapshot.texts.items():
        yield f"materials/{_inside(name)}.md", text.encode()
    for name, key in snapshot.image_keys.items():
        image = read_image(connection, key)
        assert image
        yield f"materials/images/{_inside(name)}", image.content
    for name, content in snapshot.models.items():
        # A study's own ordering is stored as "file.py:Class".
        yield f"weights/{_inside(name.rpartition(':')[0] or name)}", content


def _preregistration(root: Path) -> Iterator[tuple[str, bytes]]:
    for name in (*(version.document for version in read_preregistrations(root)), RECORD_FILE):
        if (root / name).is_file():
            yield name, (root / name).read_bytes()


def _inside(name: str) -> str:
    """A path that stays within its folder, on any system."""
    parts = PurePosixPath(name.replace("\\", "/").replace(":", "_").lstrip("/")).parts
    return "/".join("_up" if part == ".." else part for part in parts)
