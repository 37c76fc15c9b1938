"""From rows of cells, as a sheet or a CSV file has them, to named columns."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd
import pyarrow as pa

from unanchor.errors import UnanchorError
from unanchor.tables.limits import MAX_COLUMNS, check_shape

HEADER_SEARCH_ROWS = 30
BATCH_ROWS = 2_000
GORILLA_FOOTER = "END OF FILE"
MTURK_LAST_COLUMNS = ["Approve", "Reject"]
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)  # Quicker than looking up "str".


@dataclass
class Grid:
    """What each format's reader returns: columns of text, indexed by row number."""

    names: list[str]
    columns: list["pd.Series[str]"]
    semicolons: bool = False
    notes: list[str] = field(default_factory=list)
    types: dict[str, pa.DataType] = field(default_factory=dict)
    """By name, if the format declares them."""
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By name, the words for a column's codes."""
    escaped: bool = False
    """Whether an apostrophe before a formula is there only to keep it from running."""


class EmptyFile(UnanchorError):
    """The file has not even a header."""


@lru_cache(maxsize=10_000)
def header_key(name: str) -> str:
    """What is left of a column's name without letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff]", "", unicodedata.normalize("NFKC", name)).casefold()


def count_expected(row: Sequence[str], expected: Sequence[str]) -> int:
    return len(set(map(header_key, row)) & set(map(header_key, expected)) - {""})


def find_header(top: Sequence[Sequence[str]], expected: Sequence[str]) -> int | None:
    """The first row with the most expected names; failing that, the first as full as the data."""
    filled = {at: _count_filled(row) for at, row in enumerate(top) if _count_filled(row)}
    if not filled:
        return None
    usual = max(median_high(list(filled.values())[-5:]), min(2, max(filled.values())))
    return max(filled, key=lambda at: (count_expected(top[at], expected), filled[at] >= usual))


def grid_from_rows(
    path: Path, rows: Iterator[list[str]], expected: Sequence[str], max_columns: int = MAX_COLUMNS
) -> Grid:
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    at = find_header(top, expected)
    if at is None:
        raise EmptyFile(f"{path} is empty: there is no header in its first rows.")
    names, width = top[at], len(top[at])
    check_shape(path, 0, width, max_columns)
    body, first_row, last_row = chain(top[at + 1 :], rows), at + 2, at + 1
    pieces: list[list[pa.Array]] = [[] for _ in names]
    first_of_length: dict[int, int] = {}
    while batch := list(islice(body, BATCH_ROWS)):
        check_shape(path, last_row + len(batch), width, max_columns)
        if set(map(len, batch)) != {width}:
            for number, row in enumerate(batch, last_row + 1):
                if "".join(row).strip() in ("", GORILLA_FOOTER):
                    row.clear()
                elif "".join(row[width:]).strip():
                    raise _uneven(path, number, width, len(row))
                else:
                    first_of_length.setdefault(len(row), number)
                row[:] = row[:width] + [""] * (width - len(row))
        cells = pa.array(list(chain.from_iterable(batch)), pa.large_string())
        for n, column in enumerate(pieces):
            column.append(cells.take(np.arange(n, len(cells), width)))
        last_row += len(batch)
    index = pd.RangeIndex(first_row, last_row + 1)
    grid = Grid(names, [text_column(pieces.pop(0), index) for _ in names])
    # A row may leave out last columns that no row fills. MTurk leaves out any empty last cells.
    for length, number in first_of_length.items() if names[-2:] != MTURK_LAST_COLUMNS else ():
        left_out = zip(names[length:], grid.columns[length:], strict=True)
        if any(name.strip() and (column != "").any() for name, column in left_out):
            raise _uneven(path, number, width, length)
    if any(map(_count_filled, top[:at])):
        grid.notes.append(f"{path}: row {at + 1} is read as the header; what is above is skipped.")
    return grid


def text_column(chunks: Iterable[pa.Array], index: pd.Index) -> "pd.Series[str]":
    return pd.Series(pa.chunked_array(chunks, pa.large_string()), index=index, dtype=_TEXT)


def _count_filled(row: Sequence[str]) -> int:
    # R and pandas leave the first name blank, above their row labels.
    rest = sum(bool(cell.strip()) for cell in row[1:])
    return rest + 1 if rest or (row and row[0].strip()) else 0


def _uneven(path: Path, number: int, width: int, length: int) -> UnanchorError:
    advice = (
        "Put quotes around a value that holds the separator."
        if length > width
        else "A value is missing, or a line break has no quotes around it."
    )
    return UnanchorError(
        f"{path}, row {number}: the header has {width} columns and this row has {length}. {advice}"
    )
