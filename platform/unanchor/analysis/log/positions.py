"""Reading the column that gives the order: numbers, times, or labels such as Q1 to Q12."""

import re
import time
from typing import NamedTuple

import pandas as pd

from unanchor.tables.numbers import present
from unanchor.tables.read import Table

EPOCH_SECONDS = (8e8, 4e9)
YEAR_2005 = 1.105e9
SPREADSHEET_DAYS = (30_000, 70_000)
EXACT_DIGITS = 15
# How long a decision usually takes. The gaps between ids rarely fall in this range.
USUAL_SECONDS = (0.05, 1800)
_OF_TIMES = re.compile(
    "time|date|stamp|epoch|unix|utc|when|start|end|creat|submit|(_|^)(at|ts|ms)$"
)
_OF_IDS = re.compile("id$|row|index|serial|number|trial|seq|key")


class Positions(NamedTuple):
    values: "pd.Series[float]"
    """Only their order counts."""
    seconds: "pd.Series[float] | None" = None


def read_positions(table: Table, column: str, people: "pd.Series[str]") -> Positions:
    cells = present(table.frame[column])
    first = cells.head(1)
    if first.str.fullmatch(r"[^\W\d]+[ #-]?[0-9]+").any():
        numbers = cells.str.extract(r"^\D*([0-9]+)$", expand=False)
        table.refuse(column, numbers.isna(), f'is not numbered as "{first.iloc[0]}" is.')
        if cells.str.rstrip("0123456789").nunique() == 1:
            return Positions(_ranks(numbers).reindex(table.frame.index))
    is_number = first.str.fullmatch(r"[^\d\s]?[0-9., '\u00a0\u202f]*(?:[eE][+-]?[0-9]+)?").all()
    if not is_number or first.str.fullmatch(r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{2,4}").any():
        seconds = as_seconds(table.times(column))
        return Positions(seconds, seconds)
    values = table.numbers(column)
    are_times = _look_like_times(column.lower(), values.dropna(), people)
    if values.abs().max() >= 10**EXACT_DIGITS and cells.str.fullmatch(r"-?[0-9]+(\.0*)?").all():
        values = _ranks(cells).reindex(table.frame.index)
    return Positions(values, as_seconds(table.times(column)) if are_times else None)


def as_seconds(times: "pd.Series[pd.Timestamp]") -> "pd.Series[float]":
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _ranks(whole_numbers: "pd.Series[str]") -> "pd.Series[float]":
    """Exact at any size, which floats are not."""
    codes, spellings = whole_numbers.factorize()
    exact = [int(str(text).partition(".")[0]) for text in spellings.tolist()]
    rank = {number: n for n, number in enumerate(sorted(set(exact)))}
    ranks = pd.Series([rank[number] for number in exact], dtype=float)
    return ranks.take(codes).set_axis(whole_numbers.index)


def _look_like_times(name: str, values: "pd.Series[float]", people: "pd.Series[str]") -> bool:
    if values.empty:
        return False
    if values.between(*SPREADSHEET_DAYS).all():
        return bool((values % 1 != 0).any())
    for unit in (1, 1e3, 1e6, 1e9):
        if (seconds := values / unit).between(*EPOCH_SECONDS).all():
            if _OF_TIMES.search(name) or _OF_IDS.search(name):
                return bool(_OF_TIMES.search(name)) and not name.endswith("id")
            gaps = seconds.sort_values().groupby(people).diff().dropna()
            usual = gaps.empty or gaps.between(*USUAL_SECONDS).mean() >= 0.3
            return usual and bool(seconds.between(YEAR_2005, time.time() + 1e8).all())
    return False
