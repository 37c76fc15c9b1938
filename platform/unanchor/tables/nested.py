"""Values inside cells that hold JSON, named with dots: `response.Q0`."""

import ast
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from unanchor.tables.cells import cell_text
from unanchor.tables.grid import header_key
from unanchor.tables.numbers import present
from unanchor.tables.table import Table

_SEARCHED_CELLS = 200
# Label Studio writes several choices as an object, and one as plain text.
_OBJECT = r"""\[?{\s*["'](?!choices")"""


def parsed(cell: str) -> Any:
    """A list or object in JSON, or as Python prints it (PsychoPy does); else the cell itself."""
    if cell.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                return parse(cell)
    return cell


def plain(value: Any) -> str:
    """The one value that lists and objects are wrapped around. Several are joined by bars."""
    while isinstance(value, list | dict) and len(value) <= 1:
        value = next(iter(value.values() if isinstance(value, dict) else value), None)
    if isinstance(value, list):
        return "|".join(map(cell_text, value))
    return cell_text(value).strip()


def unwrapped(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Objects stay as they are unless every cell answers the same one question."""
    if (are_objects := cells.str.match(_OBJECT)).any():
        others = present(cells[~are_objects])
        if len(keys_in(cells, "")) > 1 or not others.str.fullmatch(r"\[]|{}").all():
            return _each_nested(cells[~are_objects], plain).reindex(cells.index).fillna(cells)
    return _each_nested(cells, plain).fillna(cells)


def keys_in(cells: "pd.Series[str]", column: str) -> list[str]:
    """The dotted names of what the first objects among these cells hold."""
    objects = cells[cells.str.match(_OBJECT)].drop_duplicates().head(_SEARCHED_CELLS)
    return list(dict.fromkeys(name for cell in objects for name in _names(column, parsed(cell))))


def nested_column(table: Table, name: str) -> "pd.Series[str] | None":
    """None if no cell holds such a value."""
    parts = name.split(".")
    for length in range(len(parts) - 1, 0, -1):
        if column := table.find(".".join(parts[:length])):
            cells = _each_nested(table.frame[column], partial(_inside, keys=parts[length:]))
            if (cells := cells.fillna("")).ne("").any():
                return cells
    return None


def _each_nested(cells: "pd.Series[str]", read: Callable[[Any], str]) -> "pd.Series[str]":
    distinct = cells[cells.str.startswith(("[", "{"))].unique().tolist()
    if not distinct:
        return pd.Series(None, cells.index, dtype="str")
    return cells.map({cell: read(parsed(cell)) for cell in distinct}).astype("str")


def _inside(value: Any, keys: list[str]) -> str:
    if not keys:
        return plain(value)
    if isinstance(value, list):
        if keys[0].isdecimal():
            return _inside(value[int(keys[0])], keys[1:]) if int(keys[0]) < len(value) else ""
        return "|".join(filter(None, (_inside(entry, keys) for entry in value)))
    if isinstance(value, dict):
        by_key = {header_key(str(key)): entry for key, entry in value.items()}
        for length in range(1, len(keys) + 1):  # A key may itself hold dots.
            if (key := header_key(".".join(keys[:length]))) in by_key:
                return _inside(by_key[key], keys[length:])
    # Older jsPsych nests JSON as text.
    return (
        _inside(inner, keys) if isinstance(value, str) and (inner := parsed(value)) != value else ""
    )


def _names(prefix: str, value: Any) -> Iterator[str]:
    if isinstance(value, list) and value:
        yield from _names(prefix, value[0])
    elif isinstance(value, dict) and prefix.count(".") < 5:
        for key, entry in value.items():
            yield from _names(f"{prefix}.{key}", entry)
    else:
        yield prefix
