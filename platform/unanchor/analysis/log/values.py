"""Reading the cells of each role's column."""

from typing import Any

import numpy as np
import pandas as pd

from unanchor.analysis.log.columns import ONE_CONDITION, LogColumns
from unanchor.errors import UnanchorError
from unanchor.tables.read import Table

MOST_CONDITIONS = 50


def read_answers(table: Table, column: str, columns: LogColumns) -> "pd.Series[Any]":
    """NaN where there is none."""
    if columns.answer == "rating":
        return table.numbers(column)
    if columns.answer == "choice":
        return _labels(table, column)
    threshold = columns.yes_from
    if columns.yes_above is not None:
        if threshold is not None:
            raise UnanchorError("Give --yes-from or --yes-above, not both.")
        threshold = float(np.nextafter(columns.yes_above, np.inf))
    return table.yes_no(column, threshold, option="--yes-from")


def read_truth(table: Table, column: str, columns: LogColumns) -> "pd.Series[Any]":
    if columns.answer == "choice":
        return _labels(table, column)
    if columns.answer == "rating" and columns.truth_from is None:
        return table.numbers(column)
    return table.yes_no(column, columns.truth_from, option="--truth-from")


def _labels(table: Table, column: str) -> "pd.Series[str]":
    return table.frame[column].mask(table.frame[column] == "")


def read_conditions(table: Table, column: str | None) -> "pd.Series[str] | str":
    if column is None or (table.frame[column] == "").all():
        return ONE_CONDITION
    counts = table.frame[column].value_counts()
    if (count := len(counts)) > MOST_CONDITIONS:
        raise UnanchorError(
            f'{table.path}: column "{column}" holds {count:,} conditions, and the limit is '
            f"{MOST_CONDITIONS}. Name another with --condition, or rename this one."
        )
    # "Random" is a slip for "random", not another arm; the commonest spelling names both.
    commonest = {name.casefold(): name for name in map(str, reversed(counts.index))}
    names = {name: commonest[name.casefold()] or "(blank)" for name in map(str, counts.index)}
    return table.frame[column].map(names)
