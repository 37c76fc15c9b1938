"""Putting a log's rows in order: positions, repeated rows, and where sequences begin."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unanchor.errors import UnanchorError
from unanchor.tables.numbers import present
from unanchor.tables.read import Table
from unanchor.tables.table import shorten

EPOCH_SECONDS = (8e8, 4e9)
SPREADSHEET_DAYS = (30_000, 70_000)
# Past this share, clashes are not slips: a column that tells sequences apart has been left out.
MOST_CLASHES = 0.2
CLASHES_NAMED = 5
# Times to the minute make separate decisions look like copies. The sign of that is rows which
# differ only in their decision: more than this many of them for each seeming copy.
ALIKE_BY_CHANCE = 0.02


class Positions(NamedTuple):
    values: "pd.Series[float]"
    are_seconds: bool


def read_positions(table: Table, column: str) -> Positions:
    """Numbers, times, or numbered labels such as Q1 to Q12."""
    cells = present(table.frame[column])
    first = cells.head(1)
    if first.str.fullmatch(r"[^\W\d]+[ #-]?[0-9]+").any():
        numbers = cells.str.extract(r"^\D*([0-9]+)$", expand=False)
        table.refuse(column, numbers.isna(), f'is not numbered as "{first.iloc[0]}" is.')
        if cells.str.rstrip("0123456789").nunique() == 1:
            return Positions(numbers.astype(float).reindex(table.frame.index), False)
    if first.str.fullmatch(r"[^\d\s]?[0-9., '\u00a0\u202f]*(?:[eE][+-]?[0-9]+)?").all() and not (
        first.str.fullmatch(r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{2,4}").any()
    ):
        values = table.numbers(column)
        if not _look_like_times(values.dropna()):
            return Positions(values, False)
    return Positions(as_seconds(table.times(column)), True)


def as_seconds(times: "pd.Series[pd.Timestamp]") -> "pd.Series[float]":
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _look_like_times(values: "pd.Series[float]") -> bool:
    if values.empty:
        return False
    if values.between(*SPREADSHEET_DAYS).all():
        return bool((values % 1 != 0).any())
    return any((values / unit).between(*EPOCH_SECONDS).all() for unit in (1, 1e3, 1e6, 1e9))


def drop_repeats(
    frame: pd.DataFrame, table: Table, decision_column: str, timed: bool, notes: list[str]
) -> pd.DataFrame:
    """Keep the first of the rows that claim one place in a sequence, and say what was dropped."""
    place = ["participant", "sequence", "position"]
    candidates = frame[frame.duplicated(place, keep=False)]
    exact = table.frame.loc[candidates.index].duplicated()
    repeats, candidates = exact.index[exact], candidates[~exact]
    if timed and "item" not in frame and len(repeats):
        others = table.frame.loc[candidates.index].drop(columns=decision_column)
        if others.duplicated().sum() > ALIKE_BY_CHANCE * len(repeats):
            notes.append(
                f"Kept rows that look like repeats ({len(repeats):,}): the times are too coarse "
                "to tell one decision from the next. With --item, real repeats are dropped."
            )
            return frame
    if timed:
        # Two items can fall in the same second, so only the same item makes a clash.
        known = candidates["item"] != "" if "item" in frame else np.zeros(len(candidates), bool)
        candidates = candidates[known]
        place += ["item"] * ("item" in frame)
    later = candidates.duplicated(place)
    conflicts = later & ~candidates.duplicated()
    # Rows of two sittings agree by chance, so those that agree count as clashes too.
    clashes = conflicts if timed else later
    if clashes.sum() > max(CLASHES_NAMED, MOST_CLASHES * (len(frame) - len(repeats))):
        raise UnanchorError(
            f"{table.path}: {later.sum():,} rows have the same participant and position as an "
            f"earlier row ({_name_clashes(candidates, clashes, place, 1)}). If positions start "
            "again in each session or block, name those columns with --sequence. If the rows are "
            "copies, delete them."
        )
    if count := len(repeats) + int((later & ~conflicts).sum()):
        notes.append(f"Dropped {count:,} {'row' if count == 1 else 'rows'} repeating another row.")
    if conflicts.any():
        notes.append(
            f"Conflicting rows, of which the first is kept and the later dropped "
            f"({conflicts.sum():,} in all): "
            f"{_name_clashes(candidates, conflicts, place, CLASHES_NAMED)}."
        )
    return frame.drop(repeats.union(later.index[later]))


def _name_clashes(
    rows: pd.DataFrame, conflicts: "pd.Series[bool]", place: list[str], most: int
) -> str:
    first_row = rows.index.to_series().groupby([rows[name] for name in place]).transform("first")
    return "; ".join(
        f'rows {first_row[row]} and {row}, participant "{shorten(rows["participant"][row])}"'
        for row in conflicts.index[conflicts][:most]
    )


def into_sequences(
    frame: pd.DataFrame, seconds: "pd.Series[float] | None", pause_minutes: float, notes: list[str]
) -> pd.DataFrame:
    """Sort the rows, number the sequences over the whole log, and count positions from 1.

    `seconds` is when each row was decided, if that is known.
    """
    declared = frame.groupby(["participant", "sequence"], sort=True).ngroup().to_numpy()
    order = np.lexsort((frame["position"].to_numpy(), declared))
    frame, starts = frame.iloc[order], np.diff(declared[order], prepend=-1) != 0
    gaps = np.diff(frame["position"].to_numpy(), prepend=np.nan)
    if ties := int(np.sum(~starts & (gaps == 0))):
        notes.append(
            f"{ties:,} decisions have the same time as the one before and keep the file's order. "
            "If that is not the order in which they were made, order effects will be missed."
        )
    waits = 0 if seconds is None else seconds[frame.index].diff().to_numpy()
    pauses = ~starts & (waits > 60 * pause_minutes)
    if pause_minutes and pauses.any():
        notes.append(
            f"A pause of over {pause_minutes:g} minutes began a new sequence "
            f"{pauses.sum():,} times (change that with --pause)."
        )
        starts |= pauses
    frame = frame.assign(sequence=np.cumsum(starts))
    return frame.assign(position=frame.groupby("sequence").cumcount() + 1)
