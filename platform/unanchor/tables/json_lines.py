"""JSON Lines: one object a line. A file that is one JSON list of objects is read too."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from unanchor.errors import UnanchorError
from unanchor.tables.cells import cell_text
from unanchor.tables.grid import BATCH_ROWS, Grid, text_column
from unanchor.tables.limits import MAX_JSON_LIST_BYTES, check_bytes, check_shape
from unanchor.tables.text import bounded_lines, decoded


def read_json_lines(path: Path, content: bytes) -> Grid:
    columns: dict[str, list[pa.Array]] = {}
    count = 0
    records = _records(path, content)
    while batch := list(islice(records, BATCH_ROWS)):
        names = dict.fromkeys(chain(columns, *batch))
        check_shape(path, count + len(batch), len(names))
        for name in names:
            if name not in columns:
                columns[name] = [pa.repeat(pa.scalar("", pa.large_string()), count)]
            cells = [cell_text(record.get(name)) for record in batch]
            columns[name].append(pa.array(cells, pa.large_string()))
        count += len(batch)
    index = pd.RangeIndex(1, count + 1)
    return Grid(
        list(map(cell_text, columns)), [text_column(chunks, index) for chunks in columns.values()]
    )


def _records(path: Path, content: bytes) -> Iterator[dict[str, Any]]:
    with decoded(path, content) as text:
        # A list, which jsPsych may put under "trials".
        is_whole = re.match(r'\s*(\[|{\s*"trials"\s*:\s*\[)', text.read(1000))
        text.seek(0)
        if is_whole:
            check_bytes(path, len(content), MAX_JSON_LIST_BYTES)
            whole = _parse(path, text.read(), 1)
            values = iter(whole if isinstance(whole, list) else whole["trials"])
        else:
            lines = enumerate(bounded_lines(path, text), 1)
            values = (_parse(path, line, n) if line.strip() else {} for n, line in lines)
        for number, value in enumerate(values, 1):
            if not isinstance(value, dict):
                raise UnanchorError(
                    f'{path}, row {number}: expected an object such as {{"text": "..."}}.'
                )
            yield value


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        line, cause = first_line + error.lineno - 1, f"{error.msg}, at character {error.colno}"
    except (ValueError, RecursionError):
        line, cause = first_line, "a number is too long, or values are nested too deeply"
    raise UnanchorError(f"{path}, line {line}: this is not one whole JSON value ({cause}).")
