"""The report and the export, each made in a process of its own.

In a server's process they would hold the interpreter's lock against the participants.
"""

import os
import subprocess
import sys
import threading
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from unanchor.errors import UnanchorError

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}

_REFUSED = 3
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_running = threading.BoundedSemaphore(2)


def make_report(path: Path, mode: str) -> IO[bytes]:
    return _run("report", str(path), mode)


def make_export(path: Path, mode: str, format: str, *, with_ids: bool, bundle: bool) -> IO[bytes]:
    """A zip of what `unanchor export` writes."""
    return _run("export", str(path), mode, format, "ids" * with_ids, "bundle" * bundle)


def _run(*arguments: str) -> IO[bytes]:
    """An open file, which vanishes when it is closed."""
    if not _running.acquire(blocking=False):
        raise UnanchorError("Two downloads are being prepared already. Try again in a moment.")
    try:
        output = TemporaryFile()  # noqa: SIM115 (the caller closes it)
        child = subprocess.run(
            # -P: a study's own random.py in the working directory must not be imported.
            [sys.executable, "-P", "-m", __name__, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | _ONE_THREAD | {"PYTHONUTF8": "1", "PYTHONWARNINGS": "ignore"},
        )
    finally:
        _running.release()
    if child.returncode:
        output.close()
        if child.returncode == _REFUSED:
            raise UnanchorError(child.stderr.strip())
        raise RuntimeError(f"the {arguments[0]} ended with {child.returncode}:\n{child.stderr}")
    output.seek(0)
    return output


def _write_report(path: str, mode: Any) -> None:
    from unanchor.analysis.report.page import render_report
    from unanchor.results.analysis import analyze_study

    sys.stdout.buffer.write(render_report(analyze_study(Path(path), mode)).encode())


def _write_export(path: str, mode: Any, format: Any, ids: str, bundle: str) -> None:
    from unanchor.export.files import export_study

    with (
        TemporaryDirectory() as out,
        zipfile.ZipFile(sys.stdout.buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        export = export_study(
            Path(path), Path(out), format=format, mode=mode, with_ids=bool(ids), bundle=bool(bundle)
        )
        for file in export.files:
            archive.write(file, file.relative_to(out))


def _main(job: str, *arguments: str) -> None:
    if sys.platform != "win32":
        os.nice(10)  # any lower a priority, and a busy server would never get round to it
    try:
        (_write_report if job == "report" else _write_export)(*arguments)
    except UnanchorError as error:
        print(error, file=sys.stderr)
        sys.exit(_REFUSED)


if __name__ == "__main__":
    _main(*sys.argv[1:])
