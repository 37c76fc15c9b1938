"""A table of text, and the ways to read its columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion
from unanchor.tables.cells import column_text, tidy
from unanchor.tables.grid import Grid, header_key
from unanchor.tables.numbers import ANSWERS, marks_shown, present, read_numbers
from unanchor.tables.times import no_times, read_times, times_from_numbers

_DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?([0-9]{1,2})([-/. ])([0-9]{1,2})[-/. ][0-9]"


@dataclass
class Table:
    path: Path
    frame: pd.DataFrame
    """Every cell as text, "" when blank. The index is the row's number in the file."""
    notes: list[str] = field(default_factory=list)
    """What the user should be told about how the file was read."""
    semicolons: bool = False
    repeated: frozenset[str] = frozenset()
    types: dict[str, pa.DataType] = field(default_factory=dict)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str | Path = "the table") -> "Table":
        """Rows are numbered from 1."""
        index = pd.RangeIndex(1, len(frame) + 1)
        columns = [column_text(column).set_axis(index) for _, column in frame.items()]
        return cls.from_grid(Path(name), Grid(list(map(str, frame.columns)), columns))

    @classmethod
    def from_grid(cls, path: Path, grid: Grid) -> "Table":
        columns: dict[str, pd.Series[str]] = {}
        uses: Counter[str] = Counter()
        for number, typed in enumerate(grid.names, 1):
            column = tidy(grid.columns.pop(0))
            if not typed.strip() and (column == "").all():
                continue
            name = " ".join(typed.split()) or f"column {number}"
            uses[name] += 1
            while name in columns:
                name += f" (column {number})"
            columns[name] = column
        frame = pd.DataFrame(columns)
        filled = (frame != "").any(axis="columns")
        repeated = frozenset(name for name, count in uses.items() if count > 1)
        frame = frame if filled.all() else frame[filled]
        return cls(path, frame, grid.notes, grid.semicolons, repeated, grid.types)

    def find(self, *names: str) -> str | None:
        """The column for the first of these names that has one, however it is spelled."""
        for name in names:
            found = [column for column in self.frame if header_key(str(column)) == header_key(name)]
            found = [name] if name in found else found
            if len(found) > 1 or self.repeated.intersection(found):
                raise UnanchorError(f'{self.path} has more than one column "{name}". Rename one.')
            if found:
                return str(found[0])
        return None

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            advice = suggestion(names[0], [shorten(name) for name in self.frame.columns[:40]])
            raise UnanchorError(f'{self.path} has no column "{names[0]}". {advice}')
        return column

    def numbers(self, column: str) -> "pd.Series[float]":
        """NaN where the cell is blank or says NA."""
        cells = present(self.frame[column])
        distinct = cells.drop_duplicates()
        point = read_numbers(distinct, ".")
        values = point
        if self.semicolons or distinct.str.contains(",").any():
            values = self._choose_mark(column, distinct, point, read_numbers(distinct, ","))
        self._refuse_cells(column, distinct[values.isna()], "is not a number.")
        return self._spread(cells, values)

    def times(self, column: str) -> "pd.Series[pd.Timestamp]":
        """Times in UTC, NaT where the cell is blank or says NA."""
        cells = present(self.frame[column])
        if cells.empty:
            return no_times(self.frame.index)
        first = cells.head(1)
        if read_numbers(first, ".").fillna(read_numbers(first, ",")).notna().all():
            times = times_from_numbers(self.numbers(column)[cells.index])
        else:
            times = self._choose_date_order(column, cells)
        self.refuse(column, times.isna(), "is not a time. Write it like 2024-01-31 14:05:00.")
        return times.reindex(self.frame.index)

    def yes_no(
        self, column: str, threshold: float | None = None, *, option: str = "a threshold"
    ) -> "pd.Series[float]":
        """1.0, 0.0 or NaN. A rating is yes from `threshold` up; `option` says where to give one."""
        if threshold is not None:
            ratings = self.numbers(column)
            return (ratings >= threshold).astype(float).where(ratings.notna())
        cells = present(self.frame[column])
        distinct = cells.drop_duplicates()
        words = distinct.str.lower().str.replace(r"^\+|[.,]0+$", "", regex=True)
        words = words.str.replace("\u2212", "-")
        # Beside 0, a -1 may as well mean "no answer".
        values = words.map(ANSWERS if (words == "0").any() else ANSWERS | {"-1": 0.0})
        self._refuse_cells(
            column,
            distinct[values.isna()],
            "is neither yes nor no (1/0, yes/no, true/false, accept/reject). "
            f"For a rating, give {option}: the lowest value that means yes.",
        )
        return self._spread(cells, values.astype(float))

    def describe(self, column: str, rows: Sequence[int] | pd.Index, cause: str) -> str:
        """A problem that quotes the first of these rows and counts the others."""
        value = shorten(self.frame[column][rows[0]])
        others = ", ".join(map(str, rows[1:6]))
        others += f" and {len(rows) - 6:,} more" if len(rows) > 6 else ""
        likewise = f" Likewise row{'s' * (len(rows) > 2)} {others}." if others else ""
        return f'{self.path}, row {rows[0]}, column "{column}": "{value}" {cause}{likewise}'

    def refuse(self, column: str, wrong: "pd.Series[bool]", cause: str) -> None:
        if wrong.any():
            raise UnanchorError(self.describe(column, wrong.index[wrong], cause))

    def _refuse_cells(self, column: str, wrong: "pd.Series[str]", cause: str) -> None:
        if len(wrong):
            self.refuse(column, self.frame[column].isin(wrong), cause)

    def _spread(self, cells: "pd.Series[str]", values: "pd.Series[float]") -> "pd.Series[float]":
        """From one value for each distinct cell to one for each row."""
        spread = pd.Series(values.to_numpy()[cells.factorize()[0]], cells.index, name=cells.name)
        return spread.reindex(self.frame.index)

    def _choose_mark(
        self,
        column: str,
        cells: "pd.Series[str]",
        point: "pd.Series[float]",
        comma: "pd.Series[float]",
    ) -> "pd.Series[float]":
        self._refuse_cells(column, cells[point.isna() & comma.isna()], "is not a number.")
        if point.isna().any() and comma.isna().any():
            cause = f'has a decimal comma, but "{cells[comma.isna()].iloc[0]}" has a point.'
            self._refuse_cells(column, cells[point.isna()], cause)
        if point.equals(comma) or comma.isna().any():
            return point
        if point.isna().any():
            return comma
        marks = set().union(*(marks_shown(cells.head(1000)) for _, cells in self.frame.items()))
        if len(marks) != 1:
            self._refuse_cells(
                column,
                cells[point != comma],
                "could be thousands or a decimal, and nothing else in the file tells which. "
                "Write 1234 for thousands, or add a zero to a decimal (1.2340).",
            )
        return point if "." in marks else comma

    def _choose_date_order(self, column: str, cells: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
        zoned = cells.str.contains(r":[0-9][0-9.]* ?(?:Z|[+-][0-9:]+|[A-Z]{3,4})")
        if zoned.any():
            self.refuse(column, ~zoned, "has no time zone, although other rows have one.")
        parts = cells[cells.str.match(_DAY_AND_MONTH)].str.extract(_DAY_AND_MONTH)
        first, second = parts[0].astype(int), parts[2].astype(int)
        dotted = (parts[1] == ".").any()
        day_first = bool(dotted or (first > 12).any())
        if day_first:
            self.refuse(column, second > 12, "is not a time with the day first, as others are.")
        elif not (second > 12).any():
            cause = "could have the day or the month first. Write dates like 2024-01-31."
            self.refuse(column, first != second, cause)
        # After a year, the month always comes first.
        spellings = cells.groupby(cells.index.isin(parts.index) & day_first)
        times = [read_times(alike, day_first=bool(leads)) for leads, alike in spellings]
        return pd.concat(times).reindex(cells.index)


def shorten(text: str, length: int = 60) -> str:
    """A cell as it is quoted in a message: on one line, and harmless to a terminal."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:length])
    return shown + "…" * (len(text) > length)
