"""Checks that a reading makes sense: that rows are answers, and columns what their names say."""

import re

import numpy as np
import pandas as pd

from unanchor.analysis.log.phrases import flag, quoted, rows
from unanchor.errors import UnanchorError
from unanchor.tables.grid import header_key
from unanchor.tables.numbers import MISSING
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
MOST_KINDS = 30
FEWEST_OF_A_KIND = 3
RARE = 0.002
# A sitting or an arm is mostly a run of neighbouring positions.
MOSTLY = 0.8


def refuse_events(table: Table, answers: pd.Series, settled: set[str]) -> None:
    """Stop if some kind of row always has one answer. `settled` columns tell no kinds apart."""
    others = [name for name in table.frame.columns if name not in settled]
    found = {n: marks for n in others if (marks := _events(n, table.frame[n], answers)) is not None}
    if not found:
        return
    column = max(found, key=lambda name: (not _is_response(name), found[name].sum()))
    cells, events = table.frame[column], found[column]
    if _is_response(column):
        which, keep = "blank", flag("where", f"{column}!=")
    else:
        distinct = answers[~events].groupby(cells[~events]).nunique().sort_values(ascending=False)
        kinds = distinct.index[distinct >= min(2, distinct.max())][:4]
        which = quoted(cells[events].unique())
        keep = " ".join(flag("where", f"{column}={kind}") for kind in kinds)
    raise UnanchorError(
        f'{table.path}: the {rows(events.sum())} whose "{column}" is {which} always have the same '
        f"answer, as screens and time-outs do. Choose the rows that are decisions with {keep}. "
        f"If all of them are, say so with {flag('where', f'{column}=*')}."
    )


def _is_response(column: str) -> bool:
    return bool(_RESPONSE.fullmatch(header_key(column)))


def _events(column: str, cells: "pd.Series[str]", answers: pd.Series) -> "pd.Series[bool] | None":
    """The rows that this column shows to be no answers."""
    if _is_response(column):
        blank = cells.str.lower().isin(MISSING)
        return blank if (answers[blank] == 0).all() and _chance(blank, answers) < RARE else None
    if len(kinds := cells.head(5_000).drop_duplicates()) > MOST_KINDS:
        return None
    screens = kinds[kinds.str.contains(_SCREEN, case=False) & (kinds.str.len() < 40)]
    tells_kinds = bool(_KIND_OF_ROW.fullmatch(header_key(column)))
    if not (tells_kinds or len(screens)):
        return None
    given = answers.groupby(cells).agg(["size", "nunique", "first"])
    fixed = given[(given["nunique"] == 1) & (given["size"] >= FEWEST_OF_A_KIND)]
    are_screens = fixed.index.isin(screens)
    events = cells.isin(fixed.index[are_screens | (tells_kinds & (fixed["first"] == 0))])
    # Where both the column's name and its values say so, the count need not.
    return (
        events
        if _chance(events, answers) < (1 if tells_kinds and are_screens.any() else RARE)
        else None
    )


def _chance(alike: "pd.Series[bool]", answers: pd.Series) -> float:
    """That these rows have their answers by luck, judging by the other rows."""
    if not alike.any() or len(shares := answers[~alike].value_counts(normalize=True)) < 2:
        return 1
    return float(np.prod(answers[alike].map(shares).astype(float).fillna(0.5).to_numpy()))


def comes_in_runs(frame: pd.DataFrame, labels: "pd.Series[str]") -> bool:
    """Whether each person's rows with one label are neighbours, as a sitting's are."""
    people = frame["participant"].factorize()[0]
    place = frame["position"].groupby(people).rank(method="dense").to_numpy()
    group = people.astype(np.int64) * len(frame) + labels.factorize()[0]
    order = np.lexsort((place, group))
    steps = np.diff(place[order])[np.diff(group[order]) == 0]
    if len(steps) < (len(frame) - people.max() - 1) / 2:
        return False
    return not len(steps) or bool(np.mean(steps <= 1) >= MOSTLY)


def share_between_items(frame: pd.DataFrame, role: str) -> float:
    """How much of a column's variance is the items'. NaN unless items recur enough to tell."""
    if "item" not in frame:
        return np.nan
    known = frame.loc[(frame["item"] != "") & frame[role].notna(), ["item", role]]
    known = known[known.duplicated("item", keep=False)]
    if known["item"].nunique() < 5 or len(known) < 30 or known[role].nunique() < 2:
        return np.nan
    return float(1 - known.groupby("item")[role].var().mean() / known[role].var())


def why_no_score(frame: pd.DataFrame) -> str | None:
    """`frame` is in order. A score belongs to the item, and knows nothing of the answers."""
    steps = frame.groupby("sequence")["score"].diff().dropna()
    between = share_between_items(frame, "score")
    if between < 0.5:
        return "it differs for the same item"
    if np.isnan(between) and len(steps) >= 30 and (steps >= 0).all():
        return "it never falls, like a person's total"
    return None
