"""Database rows as typed frames. A damaged value is blanked and reported, and stops nothing."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from unanchor.store.log_rows import Rows
from unanchor.tables.cells import column_text
from unanchor.tables.column import Column

_LATEST_SECONDS = 1e11


def as_frame(rows: Rows) -> pd.DataFrame:
    """As Python objects, since a guessed type would round the seeds."""
    return pd.DataFrame(rows.values, columns=rows.names, dtype=object)


class Records:
    def __init__(self) -> None:
        self._damaged: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    @property
    def notes(self) -> list[str]:
        return [
            f"{place}: {count:,} stored values are damaged (the first is of participant "
            f"{self._first[place]}). What could not be read is blank, or marked \ufffd."
            for place, count in self._damaged.items()
        ]

    def typed(self, table: str, frame: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
        """Exactly these columns, with the same types whatever the rows hold."""
        frame = frame.reset_index(drop=True).reindex(columns=[column.name for column in columns])
        typed = {}
        for column in columns:
            stored = frame[column.name]
            typed[column.name] = values = _convert(stored, column)
            if column.kind == "text":
                lost = values.str.contains("\ufffd", regex=False)
            else:
                blank = stored[values.isna()]
                lost = blank.notna() & (blank != "")
            if "participant" in frame:
                self.report(f"{table}, {column.name}", frame["participant"][lost.index[lost]])
        return pd.DataFrame(typed)

    def report(self, place: str, participants: "pd.Series[str]") -> None:
        if len(participants):
            self._damaged[place] += len(participants)
            self._first.setdefault(place, participants.iloc[0])


def _convert(stored: pd.Series, column: Column) -> pd.Series:
    if column.kind == "text":
        return column_text(stored)
    try:
        numbers = stored.astype("Int64" if column.kind == "integer" else float)
    except (TypeError, ValueError, OverflowError):
        numbers = pd.to_numeric(column_text(stored), errors="coerce")
        if column.kind == "integer":
            numbers = numbers.where((numbers % 1 == 0) & (numbers.abs() < 2**63)).astype("Int64")
    if column.kind != "time":
        return numbers
    milliseconds = (numbers.where(numbers.between(0, _LATEST_SECONDS)) * 1000).round()
    return milliseconds.astype("Int64").astype("datetime64[ms]").dt.tz_localize("UTC")
