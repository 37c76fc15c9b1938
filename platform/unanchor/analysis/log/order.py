"""Putting a log's rows in order: repeated rows, and where sequences begin."""

import numpy as np
import pandas as pd

from unanchor.analysis.log.phrases import rows
from unanchor.errors import UnanchorError
from unanchor.tables.read import Table
from unanchor.tables.table import shorten

# Past this share, clashes are not slips: a column that tells sequences apart has been left out.
MOST_CLASHES = 0.2
CLASHES_NAMED = 5
# Times to the minute make separate decisions look like copies. The sign of that is rows which
# differ only in their decision: more than this many of them for each seeming copy.
ALIKE_BY_CHANCE = 0.02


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
    # Nor are they slips if most people have some, as when practice has its own counter.
    people = candidates["participant"][clashes].nunique()
    usual = not timed and people >= 2 and people > frame["participant"].nunique() / 2
    many = clashes.sum() > max(CLASHES_NAMED, MOST_CLASHES * (len(frame) - len(repeats)))
    if many or (usual and conflicts.sum() >= people):
        raise UnanchorError(
            f"{table.path}: {later.sum():,} rows have the same participant and position as an "
            f"earlier row ({_name_clashes(table, candidates, clashes, place, 1)}). If positions "
            "start again in each session or block, name those columns with --sequence; or, if the "
            "rows are in order, give --file-order in place of --position. If some rows are no "
            "decisions, choose the others with --where COLUMN=VALUE. If they are copies, delete "
            "them."
        )
    if count := len(repeats) + int((later & ~conflicts).sum()):
        notes.append(f"Dropped {rows(count)} repeating another row.")
    if conflicts.any():
        notes.append(
            f"Conflicting rows, of which the first is kept and the later dropped "
            f"({conflicts.sum():,} in all): "
            f"{_name_clashes(table, candidates, conflicts, place, CLASHES_NAMED)}."
        )
    return frame.drop(repeats.union(later.index[later]))


def _name_clashes(
    table: Table, among: pd.DataFrame, conflicts: "pd.Series[bool]", place: list[str], most: int
) -> str:
    first_row = among.index.to_series().groupby([among[name] for name in place]).transform("first")
    return "; ".join(
        f"rows {table.row_name(first_row[row])} and {table.row_name(row)}, "
        f'participant "{shorten(among["participant"][row])}"'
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


def without_practice(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """In our own logs, practice is left out, and gold items stay in order but not in accuracy."""
    if "role" not in frame:
        return frame
    if count := int((practice := frame["role"] == "practice").sum()):
        notes.append(f"Dropped {rows(count)} of practice.")
    frame = frame[~practice]
    if "truth" not in frame:
        return frame
    return frame.assign(truth=frame["truth"].mask(frame["role"] == "gold"))
