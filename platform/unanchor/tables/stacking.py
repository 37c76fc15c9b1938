"""Several files as one table."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from unanchor.tables.grid import Grid, header_key
from unanchor.tables.limits import MAX_WIDE_COLUMNS, check_shape
from unanchor.tables.table import Table


def stack(path: Path, grids: dict[Path, Grid]) -> Table:
    """Columns are matched by name, and are blank where a file lacks them."""
    names: dict[tuple[str, int], str] = {}
    files: list[dict[tuple[str, int], pd.Series[str]]] = []
    for grid in grids.values():
        uses: Counter[str] = Counter()
        files.append({})
        for name, column in zip(grid.names, grid.columns, strict=True):
            uses[key := header_key(name)] += 1
            names.setdefault((key, uses[key]), name)
            files[-1][key, uses[key]] = column
    rows = [grid.columns[0].index for grid in grids.values()]
    index = pd.RangeIndex(1, sum(map(len, rows)) + 1)
    check_shape(path, len(index), len(names), MAX_WIDE_COLUMNS)
    blanks = [pd.Series("", own, dtype="str") for own in rows]
    columns = []
    for known_as in names:
        parts = [file.get(known_as, blank) for file, blank in zip(files, blanks, strict=True)]
        columns.append(pd.concat(parts, ignore_index=True).set_axis(index))
    whole = Grid(
        list(names.values()),
        columns,
        semicolons=any(grid.semicolons for grid in grids.values()),
        notes=[note for grid in grids.values() for note in grid.notes],
        labels={name: words for grid in grids.values() for name, words in grid.labels.items()},
        escaped=any(grid.escaped for grid in grids.values()),
    )
    origins = pd.DataFrame(
        {
            "file": pd.Index(map(str, grids)).repeat([len(own) for own in rows]),
            "row": np.concatenate(rows),
        },
        index,
    )
    return replace(Table.from_grid(path, whole), origins=origins)
