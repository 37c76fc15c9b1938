"""The one reader for every table: items, corpora, logs and lists."""

from collections.abc import Sequence
from pathlib import Path

from unanchor.errors import UnanchorError
from unanchor.tables.delimited import read_delimited
from unanchor.tables.excel import read_excel
from unanchor.tables.grid import EmptyFile, Grid
from unanchor.tables.json_lines import read_json_lines
from unanchor.tables.limits import (
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_TABLE_BYTES,
    MEGABYTE,
    SAMPLED_BYTES,
    check_count,
)
from unanchor.tables.parquet import read_parquet
from unanchor.tables.statistical import read_statistical
from unanchor.tables.table import Table
from unanchor.tables.text import read_bytes, read_first_lines

__all__ = ["Table", "read_table"]

EXCEL = (".xlsx", ".xlsm", ".xls")
JSON = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet", ".pq")
STATISTICAL = (".dta", ".sav", ".zsav")
R_DATA = (".rds", ".rdata", ".rda")
ENDINGS = (".csv", ".tsv", *EXCEL, *JSON, *PARQUET, *STATISTICAL)


def format_of(path: Path) -> str:
    """The ending that names the format, below any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_text(path: Path) -> bool:
    return format_of(path) not in EXCEL + PARQUET + STATISTICAL


def read_table(
    path: Path | str,
    *,
    expected: Sequence[str] = (),
    sampling: bool = False,
    max_bytes: int = MAX_TABLE_BYTES,
) -> Table:
    """Read a table in the format that its name ends with; any other name is CSV or TSV.

    `expected` names columns that may be there, to find the header below a title and the right
    sheet. With `sampling`, only the start of a huge text file is read, and a note says so.
    """
    return Table.from_grid(Path(path), read_grid(Path(path), expected, sampling, max_bytes))


def read_grid(
    path: Path,
    expected: Sequence[str],
    sampling: bool = False,
    max_bytes: int = MAX_TABLE_BYTES,
    max_columns: int = MAX_COLUMNS,
) -> Grid:
    ending = format_of(path)
    if ending in R_DATA:
        raise UnanchorError(f'{path} is in R\'s own format. Save it with write.csv(x, "x.csv").')
    if sampling and is_text(path):
        content, cut = read_first_lines(path, SAMPLED_BYTES)
    else:
        content, cut = read_bytes(path, max_bytes), False
    if not content:
        raise EmptyFile(f"{path} is empty.")
    if is_text(path):
        check_count(path, content.count(b"\n"), MAX_ROWS, "lines")
    if ending in EXCEL:
        grid = read_excel(path, content, expected, max_columns)
    elif ending in PARQUET:
        grid = read_parquet(path, content)
    elif ending in STATISTICAL:
        grid = read_statistical(path, content, ending == ".dta", max_columns)
    elif ending in JSON:
        grid = read_json_lines(path, content)
    else:
        grid = read_delimited(path, content, expected, cut, max_columns)
    if not grid.names:
        raise EmptyFile(f"{path} is empty.")
    if cut:
        grid.notes.append(f"{path}: only its first {SAMPLED_BYTES // MEGABYTE} MB are used.")
    return grid
