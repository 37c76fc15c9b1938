"""Dates and times as people and programs write them."""

import pandas as pd

# pandas knows no zones by name, though Mechanical Turk writes them, and reads GMT+1 as GMT-1.
_ZONES = {
    "PST": "-0800",
    "PDT": "-0700",
    "EST": "-0500",
    "EDT": "-0400",
    "CET": "+0100",
    "CEST": "+0200",
    "(?:GMT|UTC)([+-])": r"\2",
}
# Without a date, pandas would take today's. In a clock such as 14-05, it would see a zone.
_DATED = r"[0-9][-/.]\w+[-/.][0-9]|(?:^|[ a-z])[12][0-9]{3}"
_HYPHENS_IN_CLOCK = r"[-/.][0-9]+[ T][0-9]{1,2}-[0-9]{2}|(?:[0-9]+-){3}"
_SPREADSHEET_DAYS = (20_000, 80_000)
_EPOCH_SECONDS = (1e8, 1e10)


def no_times(index: pd.Index) -> "pd.Series[pd.Timestamp]":
    return pd.Series(pd.NaT, index=index, dtype="datetime64[us, UTC]")


def read_times(cells: "pd.Series[str]", *, day_first: bool) -> "pd.Series[pd.Timestamp]":
    """The cells as UTC, which is assumed where no zone is given; NaT where there is no time."""
    cells = cells.where(cells.str.contains(_DATED) & ~cells.str.contains(_HYPHENS_IN_CLOCK))
    for name, offset in _ZONES.items():
        cells = cells.str.replace(rf"([^A-Z]){name}", rf"\1{offset}", regex=True)
    times = pd.to_datetime(cells, format="mixed", dayfirst=day_first, utc=True, errors="coerce")
    return times.dt.as_unit("us")


def times_from_numbers(numbers: "pd.Series[float]") -> "pd.Series[pd.Timestamp]":
    """A spreadsheet's day numbers, or time since 1970. Their median tells the unit."""
    middle = numbers.median()
    if _SPREADSHEET_DAYS[0] <= middle <= _SPREADSHEET_DAYS[1]:
        seconds = ((numbers - 25_569) * 86_400).round(3)
        seconds = seconds.where(numbers.between(*_SPREADSHEET_DAYS))
    else:
        per_second = next((n for n in (1, 1e3, 1e6) if middle / n < _EPOCH_SECONDS[1]), 1e9)
        seconds = numbers / per_second
        seconds = seconds.where(seconds.between(*_EPOCH_SECONDS))
    return pd.to_datetime((seconds * 1e6).round(), unit="us", utc=True).dt.as_unit("us")
