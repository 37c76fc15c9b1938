"""A table of text, and the ways to read its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion
from unanchor.tables.cells import column_text, tidy, unescape_formulas
from unanchor.tables.grid import Grid, header_key
from unanchor.tables.numbers import ANSWERS, marks_shown, present, read_numbers
from unanchor.tables.times import no_times, read_times, times_from_numbers

# A weekday or a clock may come before them.
_DAY_AND_MONTH = r"^\D*(?:[0-9]+[:h][0-9:.]+\D+)?([0-9]{1,2})([-/. ]) ?([0-9]{1,2})[-/. ] ?[0-9]"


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
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    origins: pd.DataFrame | None = None
    """Each row's `file` and `row`, where files were stacked or one row became several."""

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
        if grid.escaped:
            grid.names = unescape_formulas(pd.Series(grid.names, dtype="str")).tolist()
        for number, typed in enumerate(grid.names, 1):
            column = grid.columns.pop(0)
            column = tidy(unescape_formulas(column) if grid.escaped else column)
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
        return cls(path, frame, grid.notes, grid.semicolons, repeated, grid.types, grid.labels)

    def with_cells(self, columns: dict[str, "pd.Series[str]"]) -> "Table":
        frame = self.frame.copy(deep=False)
        for name, cells in columns.items():
            frame[name] = cells
        return replace(self, frame=frame)

    def lengthened(self, rows: pd.Index, kept: list[str], added: pd.DataFrame) -> "Table":
        """The `kept` columns of these rows, which may repeat, beside more cells for each."""
        index = pd.RangeIndex(1, len(rows) + 1)
        frame = self.frame.loc[rows, [name for name in kept if name not in added]].set_axis(index)
        origins = pd.DataFrame({"file": str(self.path), "row": rows}, index)
        if self.origins is not None:
            origins = self.origins.loc[rows].set_axis(index)
        frame = frame.join(added.set_axis(index).astype("str").fillna(""))
        return replace(self, frame=frame, origins=origins)

    def origin(self, row: int) -> tuple[Path, int]:
        if self.origins is None:
            return self.path, row
        return Path(self.origins["file"][row]), int(self.origins["row"][row])

    def row_name(self, row: int) -> str:
        """As in "row 7": the number, and the file if there are several."""
        path, number = self.origin(row)
        return str(number) if path == self.path else f"{number} of {path.name}"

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
            advice = suggestion(names[0], map(shorten, self.frame.columns), most=40)
            raise UnanchorError(f'{self.path} has no column "{names[0]}". {advice}')
        return column

    def words(self, column: str) -> "pd.Series[str]":
        """The cells, with a code's label in its place if the file has one."""
        cells = self.frame[column]
        return cells.replace(self.labels[column]) if column in self.labels else cells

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
        self,
        column: str,
        threshold: float | None = None,
        *,
        option: str = "a threshold",
        for_words: str = "Write one of those.",
    ) -> "pd.Series[float]":
        """1.0, 0.0 or NaN. A rating is yes from `threshold` up.

        For the message, `option` says where to give one, and `for_words` what to do about words.
        """
        if threshold is not None:
            ratings = self.numbers(column)
            return (ratings >= threshold).astype(float).where(ratings.notna())
        # Codes such as 0 for "yes" and 1 for "no" must not be read as they look.
        labels = self.labels.get(column, {}).values()
        spelled_out = {0, 1} <= {ANSWERS.get(label.lower()) for label in labels}
        cells = present(self.words(column) if spelled_out else self.frame[column])
        distinct = cells.drop_duplicates()
        words = distinct.str.lower().str.replace(r"^\+|(?:[.,]0+)?(?:e\+0+)?$", "", regex=True)
        words = words.str.replace("\u2212", "-")
        # Beside 0, a -1 may as well mean "no answer".
        values = words.map(ANSWERS if (words == "0").any() else ANSWERS | {"-1": 0.0})
        if values.isna().any():
            advice = f"For a rating, give {option}: the lowest value that means yes."
            if not distinct.str.fullmatch("[-+\u2212]?[0-9.,]+").all():
                advice = for_words
            cause = "is neither yes nor no (1/0, yes/no, true/false, accept/reject)."
            self.refuse(column, cells.isin(distinct[values.isna()]), f"{cause} {advice}")
        return self._spread(cells, values.astype(float))

    def describe(self, column: str, rows: Sequence[int] | pd.Index, cause: str) -> str:
        """A problem that quotes the first of these rows and counts the others."""
        value = shorten(self.frame[column][rows[0]])
        named = 6 if self.origins is None else 2
        others = ", ".join(map(self.row_name, rows[1:named]))
        others += f" and {len(rows) - named:,} more" if len(rows) > named else ""
        likewise = f" Likewise row{'s' * (len(rows) > 2)} {others}." if others else ""
        path, number = self.origin(rows[0])
        return f'{path}, row {number}, column "{column}": "{value}" {cause}{likewise}'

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


def as_typed(column: str) -> str:
    """A column's name without what was added to tell it from an earlier namesake."""
    return re.sub(r" \(column [0-9]+\)$", "", column)


def shorten(text: str, length: int = 60) -> str:
    """A cell as it is quoted in a message: on one line, and harmless to a terminal."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:length])
    return shown + "…" * (len(text) > length)
