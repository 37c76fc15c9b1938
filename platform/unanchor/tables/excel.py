"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_cell_to_rowcol

from unanchor.errors import UnanchorError
from unanchor.tables.cells import cell_text
from unanchor.tables.grid import HEADER_SEARCH_ROWS, Grid, count_expected, grid_from_rows
from unanchor.tables.limits import MAX_WORKBOOK_CELLS, check_bytes, check_count

_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_TEXT_USE = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<""")
# Only cells with content: a formatted but empty one closes itself, and costs nothing.
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Z]{1,7})([0-9]{1,10})["'][^<>/]*>\s*<[^/]""")
_SCANNED_BYTES = 4_000_000


def read_excel(path: Path, content: bytes, expected: Sequence[str], max_columns: int) -> Grid:
    """The first visible sheet among those with the most expected columns."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _check_unpacked_size(path, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            about.name: book.get_sheet_by_name(about.name, load_merged_cells=False)
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        }
        matches = {name: _count_matches(sheet, expected) for name, sheet in sheets.items()}
        name = max(matches, key=matches.__getitem__, default="")
        grid = grid_from_rows(
            path, _rows(sheets[name]) if name else iter([]), expected, max_columns
        )
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UnanchorError(
            f"{path} cannot be read as an Excel workbook ({error}). If it has a password or is "
            "another kind of file, save it again as .xlsx."
        ) from None
    if others := [other for other, count in matches.items() if other != name and count >= 0]:
        grid.notes.append(f'{path}: only the sheet "{name}" is read, not {", ".join(others)}.')
    return grid


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.start is not None:
        for row in sheet.iter_rows():
            yield list(map(cell_text, row))


def _count_matches(sheet: CalamineSheet, expected: Sequence[str]) -> int:
    top = islice(_rows(sheet), HEADER_SEARCH_ROWS)
    return max((count_expected(row, expected) for row in top), default=-1)


def _check_unpacked_size(path: Path, archive: zipfile.ZipFile) -> None:
    """Refuse a workbook that is small on disk and huge in memory, before it is loaded.

    The loader makes a full rectangle out to the farthest cell, and copies a shared text into
    every cell that uses it. Reading a part also proves that its stated size is true.
    """
    size = sum(part.file_size for part in archive.infolist())
    check_bytes(path, size)
    area = 0
    lengths: list[int] = []
    uses: Counter[bytes] = Counter()
    for part in archive.infolist():
        xml = archive.read(part)
        if part.filename.lower().endswith("sharedstrings.xml"):
            lengths = list(map(len, _SHARED_TEXT.split(xml)[1:]))
            continue
        last_row, letters = 0, {b"A"}
        for start in range(0, len(xml), _SCANNED_BYTES):
            piece = xml[start : start + _SCANNED_BYTES + 200]
            uses.update(_SHARED_TEXT_USE.findall(piece))
            if cells := _FILLED_CELL.findall(piece):
                letters.update(letter for letter, _ in cells)
                last_row = max(last_row, *map(int, {row for _, row in cells}))
        width = 1 + max(xl_cell_to_rowcol(f"{letter.decode()}1")[1] for letter in letters)
        area += last_row * width
        check_count(path, area, MAX_WORKBOOK_CELLS, "cells")
    shared = sum(lengths[int(at)] * count for at, count in uses.items() if int(at) < len(lengths))
    check_bytes(path, shared)
