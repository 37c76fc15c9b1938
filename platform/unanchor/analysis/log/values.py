"""Reading the cells of answers and truths."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unanchor.analysis.log.columns import LogColumns
from unanchor.analysis.log.phrases import flag, quoted
from unanchor.analysis.log.roles import is_own_export
from unanchor.errors import UnanchorError
from unanchor.tables.nested import keys_in, unwrapped
from unanchor.tables.numbers import ANSWERS as YES_NO
from unanchor.tables.numbers import MISSING, present
from unanchor.tables.read import Table


def matching(table: Table, column: str, values: Iterable[str]) -> "pd.Series[bool]":
    """Letter case and 2 against 2.0 do not count, and "" stands for every way of being missing."""
    wanted = set(_keys(pd.Series(list(values), dtype="str")))
    wanted |= set(MISSING) if "" in wanted else set()
    cells = table.frame[column]
    distinct = cells.drop_duplicates()
    words = replace(table, frame=distinct.to_frame()).words(column)
    return cells.isin(distinct[_keys(unwrapped(distinct)).isin(wanted) | _keys(words).isin(wanted)])


def _keys(labels: "pd.Series[str]") -> "pd.Series[str]":
    return (
        labels.str.strip()
        .str.lower()
        .str.replace(r"^(-?[0-9]+)(?:[.,]0+)?(?:e\+0+)?$", r"\1", regex=True)
    )


def with_both_labels(table: Table, column: str, columns: LogColumns) -> LogColumns:
    """Where only one side is named and only one other label occurs, that is the other side."""
    if not (columns.yes or columns.no):
        return columns
    cells = present(table.words(column))
    labels = quoted(cells.value_counts().index, 10)
    for side, named in (("yes", columns.yes), ("no", columns.no)):
        if named and not matching(table, column, named).any():
            raise UnanchorError(
                f'{table.path}: no "{column}" is {quoted(named)} (--{side}). There are {labels}.'
            )
    if (matching(table, column, columns.yes) & matching(table, column, columns.no)).any():
        raise UnanchorError("A label cannot be both --yes and --no.")
    if columns.yes and columns.no:
        return columns
    others = cells[~matching(table, column, columns.yes + columns.no)[cells.index]]
    side = "no" if columns.yes else "yes"
    if _keys(others.drop_duplicates()).nunique() > 1:
        raise UnanchorError(
            f'{table.path}: "{column}" also holds {quoted(others.value_counts().index, 10)}. Name '
            f"each that means {side}, as in {flag(side, others.mode()[0])}; the rest are left out."
        )
    other = tuple(others.head(1))
    return replace(columns, yes=columns.yes or other, no=columns.no or other)


def read_answers(table: Table, column: str, columns: LogColumns) -> "pd.Series[Any]":
    """NaN where there is none, or where its label is neither a yes nor a no."""
    if columns.yes or columns.no:
        return _by_label(table, column, columns)
    if not is_own_export(table) and (keys := keys_in(table.frame[column], column)):
        raise UnanchorError(
            f'{table.path}: "{column}" holds answers to several questions. Name one of '
            f"{quoted(keys, 10)}, or choose the rows with --where."
        )
    if columns.answer == "choice":
        return _labels(table, column)
    threshold = columns.yes_from
    if columns.yes_above is not None:
        threshold = float(np.nextafter(columns.yes_above, np.inf))
    if columns.answer == "decision" and threshold is None:
        return _yes_or_no(table, column)
    cells = present(table.frame[column]).drop_duplicates()
    if len(words := cells[~cells.str.contains("[0-9]") | cells.str.contains("[A-DF-Za-df-z]")]):
        advice = _naming_labels(table, column)
        if len(words) < len(cells):
            drop = " ".join(flag("where", f"{column}!={word}") for word in words.head(5))
            advice = f"Mend it, or leave such rows out with {drop}."
        table.refuse(column, table.frame[column].isin(words), f"is not a number. {advice}")
    return table.numbers(column) if threshold is None else table.yes_no(column, threshold)


def _yes_or_no(table: Table, column: str) -> "pd.Series[float]":
    advice = _naming_labels(table, column)
    try:
        option = "--rating in place of --decision, or --yes-from"
        return table.yes_no(column, option=option, for_words=advice)
    except UnanchorError:
        # A threshold would make 2 the yes, though most tools give that code to the no.
        if set(_keys(present(table.frame[column]).drop_duplicates())) == {"1", "2"}:
            twos = matching(table, column, ["2"])
            table.refuse(column, twos, f"is neither yes nor no. {advice}")
        raise


def _naming_labels(table: Table, column: str) -> str:
    labels = list(map(str, present(table.words(column)).value_counts().index))
    # Likely yeses first, so that the example is the right way round wherever that can be told.
    # Words before numbers, which beside them are mostly buttons such as "Next".
    usual = sorted(labels, key=str.isdecimal)[:2]
    yes, no, *_ = *sorted(usual, key=lambda label: -YES_NO.get(label.lower(), 0.5)), "A", "B"
    known = {YES_NO.get(label.lower()): label for label in reversed(labels)}
    yes, no = (known[1], known[0]) if {0, 1} <= known.keys() else (yes, no)
    return (
        f"The column holds {quoted(labels, 8)}. Say which mean yes and which no, as in "
        f"{flag('yes', yes)} {flag('no', no)}, or keep them all by naming the column with --choice."
    )


def read_truth(table: Table, column: str, columns: LogColumns) -> "pd.Series[Any]":
    if columns.answer == "choice":
        return _labels(table, column)
    if columns.answer == "rating" and columns.truth_from is None:
        return table.numbers(column)
    labelled = _by_label(table, column, columns)
    advice = "Repeat --yes and --no to name its labels as well as those of the answers."
    try:
        plain = table.yes_no(column, columns.truth_from, option="--truth-from", for_words=advice)
    except UnanchorError:
        if columns.truth_from is not None or labelled.isna().all():
            raise
        if labelled.nunique() == 1:  # The truth has a word of its own for the other side.
            unnamed = labelled[present(table.frame[column]).index].isna()
            table.refuse(column, unnamed, f"is neither a yes nor a no. {advice}")
        return labelled
    if columns.truth_from is None and plain.notna().any() and plain.equals(1 - labelled):
        raise UnanchorError(
            f'{table.path}: --yes and --no turn the usual meaning of "{column}" around. If its 1 '
            "is a yes, add --truth-from 1. If it is coded as the answers are, drop --yes and --no."
        )
    return plain


def _by_label(table: Table, column: str, columns: LogColumns) -> "pd.Series[float]":
    values = pd.Series(np.nan, table.frame.index)
    for labels, value in ((columns.yes, 1.0), (columns.no, 0.0)):
        values = values.mask(matching(table, column, labels), value) if labels else values
    return values


def _labels(table: Table, column: str) -> "pd.Series[str]":
    """R, JavaScript and PsychoPy have words for no answer, but "None" is often an option."""
    words = table.words(column)
    missing = [] if is_own_export(table) else ["NA", "null", *["None"] * column.endswith(".keys")]
    return words.mask(words.isin(["", *missing]))
