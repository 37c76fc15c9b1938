"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import clevercsv

from unanchor.errors import UnanchorError
from unanchor.tables.grid import Grid, grid_from_rows
from unanchor.tables.limits import MAX_CELL_CHARACTERS, check_count
from unanchor.tables.text import bounded_lines, decoded

SEPARATORS = [",", ";", "\t", "|"]
ONE_COLUMN = "\x1f"
SNIFFED_CHARACTERS = 3_000
SNIFFED_ROWS = 15


csv.field_size_limit(MAX_CELL_CHARACTERS)


def read_delimited(
    path: Path, content: bytes, expected: Sequence[str], cut: bool, max_columns: int
) -> Grid:
    """`cut` says that the content is only the start of the file, so may end inside a value."""
    with decoded(path, content) as text:
        start = text.read(SNIFFED_CHARACTERS)
        if "\0" in start:
            raise UnanchorError(
                f"{path} holds a NUL byte, so is damaged or not text. Save it again."
            )
        dialect = clevercsv.Sniffer().sniff(_first_rows(start), SEPARATORS)
        separator = (dialect and dialect.delimiter) or ONE_COLUMN
        text.seek(0)
        rows = _rows(path, bounded_lines(path, text), separator, cut, max_columns)
        grid = grid_from_rows(path, rows, expected, max_columns)
    grid.escaped, grid.semicolons = True, separator == ";"
    return grid


def _first_rows(start: str) -> str:
    """Whole rows, and few, so that the header counts. What is in quotes separates nothing."""
    rows = re.split("\n+", re.sub('"[^"]*"?', "x", start).lstrip("\n"))
    return "\n".join(rows[:-1][:SNIFFED_ROWS] or rows)


def _rows(
    path: Path, lines: Iterable[str], separator: str, cut: bool, max_columns: int
) -> Iterator[list[str]]:
    # Strict, because otherwise an unclosed quote swallows the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    last_good_line = 0
    try:
        for row in reader:
            if len(row) > max_columns:
                check_count(path, len(row), max_columns, "columns")
            yield row
            last_good_line = reader.line_num
    except csv.Error as error:
        if cut and "end of data" in str(error):
            return
        cause = (
            f"a value is over the limit of {MAX_CELL_CHARACTERS:,} characters, or its opening "
            "quote is never closed."
            if "field limit" in str(error)
            else 'a quote (") is not closed, or text follows the closing quote. Inside a quoted '
            'value, write each quote twice ("").'
        )
        raise UnanchorError(f"{path}, line {last_good_line + 1}: {cause}") from None
