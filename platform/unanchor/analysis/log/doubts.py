"""Checks that a reading makes sense: of the rows' order, and of columns taken by their names."""

import numpy as np
import pandas as pd

from unanchor.analysis.log.phrases import flag, rows
from unanchor.errors import UnanchorError
from unanchor.tables.read import Table

# A sitting or an arm is mostly a run of neighbouring positions.
MOSTLY = 0.8


def refuse_several_rows_a_decision(frame: pd.DataFrame, table: Table, column: str) -> None:
    """`frame` is in order. An item's second row would pass for a repeated answer."""
    items, follows = frame["item"], frame["position"] > 1
    again = (follows & (items == items.shift()) & (items != "")).sum()
    by_chance = (items.value_counts(normalize=True) ** 2).sum()
    # Longer runs are blocks of one stimulus.
    if again < 30 or not 0.3 + by_chance < again / follows.sum() < MOSTLY:
        return
    runs = (~follows | (items != items.shift())).cumsum()
    rows_of, turn = table.frame.loc[frame.index], runs.groupby(runs).cumcount()
    keep = "--where COLUMN=VALUE, or delete them if they are copies"
    for name in rows_of.columns:
        last = rows_of[name][runs != runs.shift(-1)]
        if last.nunique() == 1 and (rows_of[name][turn == 0] != last.iloc[0]).mean() > 0.5:
            keep = f"a flag such as {flag('where', f'{name}={last.iloc[0]}')}"
    raise UnanchorError(
        f'{table.path}: {rows(again)} have the same "{column}" as the person\'s row before, so a '
        f"decision seems to fill several rows. Choose one for each with {keep}. If each row is a "
        f"decision, say so with {flag('where', f'{column}=*')}."
    )


def refuse_sorted_answers(frame: pd.DataFrame, table: Table, answer: str) -> None:
    """`frame` is in the file's order, which sorting in a spreadsheet destroys."""
    by_sitting = frame.groupby("sequence")[answer]
    changes = (frame[answer] != by_sitting.shift()).groupby(frame["sequence"]).sum()
    kinds = by_sitting.nunique()
    is_sorted = (changes == kinds)[(kinds > 1) & (by_sitting.size() >= 10 + kinds)]
    if len(is_sorted) >= 3 and is_sorted.all():
        raise UnanchorError(
            f"{table.path} seems to be sorted by its answers, so its rows are not in the order of "
            "the decisions. Name the column that has that order with --position."
        )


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
