"""How much of a file is read before it is refused. docs/files.md states the same figures."""

from pathlib import Path

from unanchor.errors import UnanchorError

MEGABYTE = 1_000_000
MAX_TABLE_BYTES = 500 * MEGABYTE
"""Both on disk and once unpacked."""
MAX_TEXT_BYTES = 1 * MEGABYTE
MAX_JSON_LIST_BYTES = 50 * MEGABYTE
SAMPLED_BYTES = 100 * MEGABYTE
"""How much of a larger text file is read when only a sample of its rows is wanted."""
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_WIDE_COLUMNS = 10_000
"""For an export with one row per person."""
MAX_CELLS = 50_000_000
MAX_WORKBOOK_CELLS = 25_000_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 5_000_000


class TooLarge(UnanchorError):
    """The file is past a limit on its size."""


def check_bytes(path: Path, size: int, limit: int = MAX_TABLE_BYTES) -> None:
    if size > limit:
        raise TooLarge(
            f"{path} holds, or unpacks to, more than the limit of {limit // MEGABYTE} MB."
        )


def check_count(path: Path, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLarge(f"{path} has more than the limit of {limit:,} {what}, counting empty ones.")


def check_shape(path: Path, rows: int, columns: int, max_columns: int = MAX_COLUMNS) -> None:
    check_count(path, rows, MAX_ROWS, "rows")
    check_count(path, columns, max_columns, "columns")
    check_count(path, rows * columns, MAX_CELLS, "cells")
