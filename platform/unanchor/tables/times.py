"""Dates and times as people and programs write them."""

import pandas as pd

# Names of zones, as in Mechanical Turk's batch files, which pandas does not know. It would also
# read GMT+1 as an hour behind.
_ZONES = {"PST": "-0800", "PDT": "-0700", "EST": "-0500", "EDT": "-0400", "CET": "+0100"}
_ZONES |= {"CEST": "+0200", r"GMT\+": "+", "GMT-": "-", r"UTC\+": "+", "UTC-": "-"}
# Without a date, pandas would take today's.
_DATED = r"[0-9][-/.]\w+[-/.][0-9]|(?:^|[ a-z])[12][0-9]{3}"
_SPREADSHEET_DAYS = (20_000, 80_000)
_EPOCH_SECONDS = (1e8, 1e10)


def no_times(index: pd.Index) -> "pd.Series[pd.Timestamp]":
    return pd.Series(pd.NaT, index=index, dtype="datetime64[us, UTC]")


def read_times(cells: "pd.Series[str]", *, day_first: bool) -> "pd.Series[pd.Timestamp]":
    """The cells as UTC, which is assumed where no zone is given; NaT where there is no time."""
    cells = cells.where(cells.str.contains(_DATED))
    for name, offset in _ZONES.items():
        cells = cells.str.replace(name, offset, regex=True)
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
