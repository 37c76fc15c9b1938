"""From files, a folder or a frame to one table."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from unanchor.analysis.log.columns import Source
from unanchor.analysis.log.phrases import quoted
from unanchor.errors import UnanchorError
from unanchor.tables.grid import EmptyFile, Grid
from unanchor.tables.limits import MAX_COLUMNS
from unanchor.tables.read import ENDINGS, Table, format_of, read_grid
from unanchor.tables.stacking import stack

# Two people's files can be alike by chance only if they are shorter than this.
FEWEST_ROWS_OF_A_COPY = 20


def as_table(
    source: Source, name: str, expected: Sequence[str], max_columns: int = MAX_COLUMNS
) -> Table:
    """`name` is what messages call a frame."""
    if isinstance(source, pd.DataFrame):
        return Table.from_frame(source, name)
    if isinstance(source, Table):
        return source
    paths = [Path(source)] if isinstance(source, str | Path) else list(map(Path, source))
    if not paths:
        raise UnanchorError(f"No file is given for {name}.")
    if len(paths) == 1 and not paths[0].is_dir():
        return Table.from_grid(paths[0], read_grid(paths[0], expected, max_columns=max_columns))

    grids: dict[Path, Grid] = {}
    skipped: dict[str, list[str]] = {}
    digests = set()
    for file in dict.fromkeys(file for path in paths for file in _tables_in(path)):
        try:
            grid = read_grid(file, expected, max_columns=max_columns)
        except EmptyFile:
            skipped.setdefault("empty", []).append(file.name)
            continue
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").digest()
        if digest in digests and len(grid.columns[0]) >= FEWEST_ROWS_OF_A_COPY:
            skipped.setdefault("copies of others", []).append(file.name)
        else:
            grids[file] = grid
            digests.add(digest)
    folder = paths[0] if len(paths) == 1 else Path(os.path.commonpath(map(Path.resolve, paths)))
    if not grids:
        raise UnanchorError(f"{folder} holds no decisions yet.")
    table = stack(folder, grids)
    table.notes += [
        f"Skipped files that are {why}, among them {quoted(n)}." for why, n in skipped.items()
    ]
    return table


def _tables_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if logs := sorted(path.glob("decisions.*")):
        raise UnanchorError(f"{path} is no study folder. For an export, name its log: {logs[0]}")
    # Hidden files, and Excel's locks, are no data.
    for pattern in ("[!.~]*", "[!._]*/[!.~]*"):
        if files := [f for f in path.glob(pattern) if format_of(f) in ENDINGS and f.is_file()]:
            return sorted(files)
    raise UnanchorError(
        f"{path} is no study folder, and holds no file that ends in {', '.join(ENDINGS)}."
    )


def file_names(table: Table) -> "pd.Series[str]":
    """Each row's file, as it is called within the source."""
    if table.origins is None:
        return pd.Series(table.path.name, table.frame.index, dtype="str")
    files = table.origins["file"][table.frame.index]
    paths = {name: Path(name) for name in files.unique()}
    names_differ = len({path.name for path in paths.values()}) == len(paths)
    return files.map({name: p.name if names_differ else name for name, p in paths.items()})


def with_file_column(table: Table) -> tuple[Table, str]:
    column = "source file" if table.find("file") else "file"
    return table.with_cells({column: file_names(table)}), column
