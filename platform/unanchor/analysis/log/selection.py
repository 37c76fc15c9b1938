"""Leaving out the rows that are not to be analysed, and saying why."""

from dataclasses import replace
from itertools import groupby

import pandas as pd

from unanchor.analysis.log.columns import Filter
from unanchor.analysis.log.phrases import quoted, rows
from unanchor.analysis.log.roles import no_column
from unanchor.analysis.log.values import matching
from unanchor.errors import UnanchorError
from unanchor.tables.read import Table

ANY_VALUE = "*"


def without(table: Table, unwanted: "pd.Series[bool]", why: str, notes: list[str]) -> Table:
    """`why` completes "Dropped 3 rows"."""
    if not unwanted.any():
        return table
    if unwanted.all():
        raise UnanchorError(f"{table.path}: no row is left after dropping those {why}.")
    first = table.row_name(unwanted.index[unwanted][0])
    notes.append(f"Dropped {rows(unwanted.sum())} {why} (the first is row {first}).")
    return replace(table, frame=table.frame[~unwanted])


def without_blanks(table: Table, column: str, blank: "pd.Series[bool]", notes: list[str]) -> Table:
    return without(table, blank, f'with a blank "{column}"', notes)


def filtered(table: Table, filters: list[Filter], notes: list[str]) -> Table:
    """A value that no row has is refused, as it is more likely a slip than meant."""
    whole = table
    for each in filters:
        if not whole.find(each.column):
            raise UnanchorError(no_column(whole, each.column))
    by_column = sorted((whole.require(each.column), each.equal, each.value) for each in filters)
    for (column, equal), group in groupby(by_column, lambda each: each[:2]):
        values = [value for *_, value in group]
        if equal and ANY_VALUE in values:
            continue
        for value in filter(None, values):
            if not matching(whole, column, [value]).any():
                found = quoted(whole.words(column).value_counts().index, 10)
                raise UnanchorError(f'{whole.path}: no "{column}" is "{value}". There are {found}.')
        named = " or ".join(f'"{value}"' if value else "blank" for value in values)
        why = f'whose "{column}" is {"not " * equal}{named}'
        table = without(table, matching(table, column, values) != equal, why, notes)
    return table


def without_copied_files(
    table: Table, people: "pd.Series[str]", file_column: str, notes: list[str]
) -> Table:
    """Drop a person's rows in one file if another file of theirs begins with the same rows."""
    files = table.frame[file_column]
    shared = files.groupby(people).transform("nunique") > 1
    if not shared.any():
        return table
    groups = [people[shared], files[shared]]
    cells = table.frame[shared].drop(columns=file_column)
    marks = pd.util.hash_pandas_object(
        cells.assign(n=cells.groupby(groups).cumcount()), index=False
    )
    so_far = marks.groupby(groups).cumsum()
    size = marks.groupby(groups).transform("size")
    seen = so_far[size.sort_values(ascending=False, kind="stable").index].duplicated()
    copied = seen.groupby(groups).transform("all").reindex(files.index, fill_value=False)
    return without(table, copied, "that another file holds too", notes)
