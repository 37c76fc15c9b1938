"""Rows that would pass for answers: screen events, and codes for a missing rating."""

import re

import numpy as np
import pandas as pd

from unanchor.analysis.log.phrases import flag, quoted, rows
from unanchor.arrays import Mask
from unanchor.errors import UnanchorError
from unanchor.tables.grid import header_key
from unanchor.tables.numbers import MISSING, present
from unanchor.tables.read import Table

_KIND_OF_ROW = re.compile(
    "((zone|event|screen|trial|response|row|record|entry|object|component|test)(type|name|kind|part)"
    "|type|kind|event|task|phase|part|display|screen|sender|routine|action)"
)
_SCREEN = (
    "fixation|instruction|continue|timelimit|timeout|timed.out|feedback|preload|loading|welcome|"
    "debrief|(?:begin|end).task|audio.started|page.?(?:load|view)|^screen(?:.[a-z]+)?$|"
    "^content_[a-z_]+$"
)
_RESPONSE = re.compile(r"response|answer|key|rt|reactiontime|responsetime|.*\.(keys|rt)")
_REMARKS = re.compile("comment|remark|reason|note")
_CODES_FOR_MISSING = (-9999, -999, -99, -88, -77, -9, 77, 88, 98, 99, 999, 9999)
MOST_KINDS = 30
MOST_KINDS_NAMED = 4
ROWS_SAMPLED = 5_000
MOST_ROWS_A_TRIAL = 8
FEWEST_OF_A_KIND = 3
RARE = 0.002


def refuse_events(table: Table, answers: pd.Series, settled: set[str], item: str | None) -> None:
    """Stop if some kind of row always has one answer. `settled` columns tell no kinds apart."""
    others = [name for name in table.frame.columns if name not in settled]
    # An item may well get one answer from everyone, so only the lack of one counts.
    by_blanks = [name for name in others if _is_response(name) or name == item]
    marked = {name: _blank_events(table.frame[name], answers) for name in by_blanks}
    marked |= {n: _named_events(n, table.frame[n], answers) for n in others if n not in by_blanks}
    found = {name: events for name, events in marked.items() if events is not None}
    found = found or _events_in_rhythm(table.frame[[n for n in others if n != item]], answers)
    if not found:
        return
    column = max(found, key=lambda name: (name not in by_blanks, found[name].sum()))
    cells, events = table.frame[column], found[column]
    distinct = answers[~events].groupby(cells[~events]).nunique().sort_values(ascending=False)
    kinds = distinct.index[distinct >= min(2, distinct.max())]
    which = "blank" if present(cells[events]).empty else quoted(cells[events].unique())
    if len(kinds) > MOST_KINDS_NAMED or column in by_blanks:
        left_out = [""] if which == "blank" else cells[events].unique()
        keep = " ".join(flag("where", f"{column}!={kind}") for kind in left_out)
    else:
        keep = " ".join(flag("where", f"{column}={kind}") for kind in kinds)
    raise UnanchorError(
        f'{table.path}: the {rows(events.sum())} whose "{column}" is {which} always have the same '
        f"answer, as screens and time-outs do. Choose the rows that are decisions with {keep}. "
        f"If all of them are, say so with {flag('where', f'{column}=*')}."
    )


def _is_response(column: str) -> bool:
    return bool(_RESPONSE.fullmatch(header_key(column)))


def _blank_events(cells: "pd.Series[str]", answers: pd.Series) -> "pd.Series[bool] | None":
    blank = cells.str.lower().isin(MISSING)
    return blank if (answers[blank] == 0).all() and _chance(blank, answers) < RARE else None


def _named_events(
    column: str, cells: "pd.Series[str]", answers: pd.Series
) -> "pd.Series[bool] | None":
    """The rows that this column's name or values show to be no answers."""
    kinds = cells.head(ROWS_SAMPLED).drop_duplicates()
    if len(kinds) > MOST_KINDS or _REMARKS.search(column.lower()):
        return None
    screens = kinds[kinds.str.contains(_SCREEN, case=False) & (kinds.str.len() < 40)]
    tells_kinds = bool(_KIND_OF_ROW.fullmatch(header_key(column)))
    if not (tells_kinds or len(screens)):
        return None
    given = answers.groupby(cells).agg(["size", "nunique", "first"])
    fixed = given[(given["nunique"] == 1) & (given["size"] >= FEWEST_OF_A_KIND)]
    are_screens = fixed.index.isin(screens)
    events = cells.isin(fixed.index[are_screens | (tells_kinds & (fixed["first"] == 0))])
    # If the column's name and its values both point to screens, the rows need not be improbable.
    return (
        events
        if _chance(events, answers) < (1 if tells_kinds and are_screens.any() else RARE)
        else None
    )


def _events_in_rhythm(frame: pd.DataFrame, answers: pd.Series) -> dict[str, "pd.Series[bool]"]:
    """By column, whatever its name: rows that come in every trial, always with one answer."""
    found, first = {}, answers.head(ROWS_SAMPLED).factorize()[0]
    for name in frame.columns:
        codes, kinds = frame[name].head(ROWS_SAMPLED).factorize()
        common = np.flatnonzero(np.bincount(codes) >= max(30, len(codes) / (2 * MOST_ROWS_A_TRIAL)))
        fixed = [int(code) for code in common if np.ptp(first[codes == code]) == 0]
        if fixed and _has_rhythm(np.isin(codes, fixed)):
            events = frame[name].isin(kinds[fixed])
            if answers[events].nunique() == 1 and _chance(events, answers) < RARE:
                found[name] = events
    return found


def _has_rhythm(marked: Mask) -> bool:
    """Whether a marked row mostly recurs a few rows on, and does so far more than by chance."""
    recurs = [marked[n:][marked[:-n]].mean() for n in range(1, MOST_ROWS_A_TRIAL + 1)]
    return bool(1 - max(recurs[1:]) < (1 - max(recurs[0], marked.mean())) / 3)


def _chance(alike: "pd.Series[bool]", answers: pd.Series) -> float:
    """That these rows have their answers by luck, judging by the other rows."""
    if not alike.any() or len(shares := answers[~alike].value_counts(normalize=True)) < 2:
        return 1
    return float(np.prod(answers[alike].map(shares).astype(float).fillna(0.5).to_numpy()))


def refuse_codes_for_missing(table: Table, column: str) -> None:
    """Stop at a 99 or -99 that lies far outside the scale."""
    numbers = table.numbers(column)
    is_code = numbers.isin(_CODES_FOR_MISSING)
    low, high = numbers[~is_code].min(), numbers[~is_code].max()
    margin = (high - low) / 2
    codes = numbers[is_code & ~numbers.between(low - margin, high + margin)]
    if len(codes) and high > low:
        drop = " ".join(flag("where", f"{column}!={code:g}") for code in codes.unique())
        cause = (
            f"looks like a code for no answer, as the others run from {low:g} to {high:g}. Leave "
            f"such rows out with {drop}, or keep them with {flag('where', f'{column}=*')}."
        )
        raise UnanchorError(table.describe(column, codes.index, cause))
