"""Writing a study's results to a folder: the tables, their codebook and a manifest."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import pandas as pd

from unanchor import __version__
from unanchor.errors import UnanchorError
from unanchor.export.codebook import codebook
from unanchor.results.log import Results, open_results
from unanchor.store.schema import Mode
from unanchor.study.snapshot import Snapshot
from unanchor.tables.write import write_batches

Format = Literal["csv", "xlsx", "parquet"]

MANIFEST = "manifest.json"
CODEBOOK = "codebook.csv"


class Export(NamedTuple):
    files: list[Path]
    rows: dict[str, int]
    """By file name; the manifest has none."""
    notes: list[str]


def export_study(
    path: Path,
    out: Path,
    *,
    format: Format = "csv",
    mode: Mode = "live",
    with_ids: bool = False,
    bundle: bool = False,
    overwrite: bool = False,
) -> Export:
    """The files appear in `out` only once all of them are complete."""
    if bundle and with_ids:
        raise UnanchorError("A bundle is for publishing, so it never holds ids. Drop --with-ids.")
    if bundle and format != "csv":
        raise UnanchorError("A bundle's scripts read CSV. Drop --format.")
    with open_results(path, mode) as results:
        if bundle:
            from unanchor.export.bundle import make_bundle  # scipy

            tables, others = make_bundle(path, results)
        else:
            tables, others = results.tables(with_ids=with_ids), {}
        contents = {f"{name}.{format}": table.batches for name, table in tables.items()}
        contents[CODEBOOK] = iter([codebook((name, t.columns) for name, t in tables.items())])
        files = [out / name for name in (*contents, MANIFEST, *others)]
        if bundle:
            _refuse_strangers(out, files)
        _refuse_to_replace(path, results, files, overwrite)
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".export-", dir=out) as draft:
            written = {name: _write(rows, Path(draft, name)) for name, rows in contents.items()}
            for name, content in others.items():
                Path(draft, name).parent.mkdir(parents=True, exist_ok=True)
                Path(draft, name).write_bytes(content)
            digests = {
                name: {"sha256": hashlib.sha256(others[name]).hexdigest()} for name in others
            }
            notes = _notes(results, with_ids)
            manifest = _manifest(results, with_ids) | {"notes": notes, "files": written | digests}
            text = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
            Path(draft, MANIFEST).write_text(text, encoding="utf-8")
            for file in files:
                file.parent.mkdir(parents=True, exist_ok=True)
                Path(draft, file.relative_to(out)).replace(file)
    return Export(files, {name: about["rows"] for name, about in written.items()}, notes)


def _refuse_strangers(out: Path, files: list[Path]) -> None:
    """The folder gets published whole, and a file left in it could hold ids."""
    expected = set(files)
    for file in out.rglob("*"):
        is_hidden = file.relative_to(out).parts[0].startswith(".")
        if file.is_file() and not is_hidden and file not in expected:
            raise UnanchorError(
                f"{file} is no part of the bundle, and would be published with it. Export to an "
                "empty folder."
            )


def _refuse_to_replace(path: Path, results: Results, files: list[Path], overwrite: bool) -> None:
    design = results.snapshots[-1].settings
    inputs = {(path / name).resolve() for name in (design.items.file, design.scorer.train) if name}
    for file in files:
        if file.resolve() in inputs:
            raise UnanchorError(
                f"{file} is one of the study's own files. Export to another folder."
            )
    if not overwrite and (there := [file.name for file in files if file.exists()]):
        raise UnanchorError(
            f"{files[0].parent} already holds {', '.join(there[:8])}. Export to another folder, or "
            "add --overwrite."
        )


def _write(batches: Iterator[pd.DataFrame], file: Path) -> dict[str, Any]:
    rows = write_batches(batches, file)
    with file.open("rb") as content:
        return {"rows": rows, "sha256": hashlib.file_digest(content, "sha256").hexdigest()}


def _notes(results: Results, with_ids: bool) -> list[str]:
    notes = results.notes
    modes = {mode for mode, stage in results.counts if stage != "declined"}
    if results.mode not in modes:
        others = "".join(f" For {mode} runs, add --mode {mode}." for mode in sorted(modes))
        notes.append(f"There are no {results.mode} participants yet.{others}")
    elif results.mode != "live":
        notes.append(f"These are {results.mode} runs, not real data.")
    if len(results.snapshots) > 1:
        notes.append("The study was edited between these runs; see the fingerprint column.")
    if with_ids:
        notes.append("The participants table identifies people. Do not share it.")
    return notes


def _manifest(results: Results, with_ids: bool) -> dict[str, Any]:
    *earlier, latest = results.snapshots
    counts = {
        stage: count for (mode, stage), count in results.counts.items() if mode == results.mode
    }
    return {
        "unanchor_version": __version__,
        "exported_at": _moment(datetime.now(UTC).timestamp()),
        "mode": results.mode,
        "with_ids": with_ids,
        "frozen_at": results.study.frozen_at and _moment(results.study.frozen_at),
        "participants_wanted": results.study.target,
        "participants_by_outcome": Counter(results.outcomes.values()),
        "participants_by_status": counts,
        **_describe(latest),
        "earlier_versions": [_describe(snapshot) for snapshot in earlier],
    }


def _describe(snapshot: Snapshot) -> dict[str, Any]:
    return {
        "title": snapshot.settings.title,
        "fingerprint": snapshot.fingerprint,
        "built_by_version": snapshot.provenance["version"],
        "seed": snapshot.seed,
        "scorer": snapshot.provenance["scorer"],
        "models": snapshot.provenance["models"],
        "model_sha256": {
            name: hashlib.sha256(content).hexdigest() for name, content in snapshot.models.items()
        },
        "study_notes": snapshot.notes,
        "settings": snapshot.settings.model_dump(mode="json"),
        "consent_version": snapshot.consent_version,
        "texts": snapshot.texts,
    }


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
