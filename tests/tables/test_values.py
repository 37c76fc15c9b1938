import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unanchor.errors import UnanchorError
from unanchor.tables.table import Table


def column(*cells, semicolons=False, **others):
    table = Table.from_frame(pd.DataFrame({"x": cells, "row": "kept", **others}))
    table.semicolons = semicolons
    return table


def listed(values):
    return [None if pd.isna(value) else value for value in values]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["0,123"], [0.123]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234,5", "1\u00a0234,5"], [1234.5, 1234.5]),
        (["−1.5", "+2", "1e+3", ".5", "007", "+2"], [-1.5, 2, 1000, 0.5, 7, 2]),
        (["", "NA", "n/a", "NaN", "3"], [None, None, None, None, 3]),
        ([""], [None]),
    ],
)
def test_numbers_are_read_as_their_column_spells_them(cells, numbers):
    assert listed(column(*cells).numbers("x")) == numbers


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_every_number_reads_back_exactly(numbers):
    assert column(*numbers).numbers("x").tolist() == numbers


def test_thousands_or_decimals_are_settled_by_other_columns_or_not_at_all():
    assert column("1,234", y="0,5").numbers("x").tolist() == [1.234]
    assert column("1.234", y="0,5", semicolons=True).numbers("x").tolist() == [1234]
    assert column("1.234", y="0.5", semicolons=True).numbers("x").tolist() == [1.234]
    for table in (column("7", "1,234"), column("7", "1.234", semicolons=True)):
        with pytest.raises(UnanchorError, match=r"row 2, .* could be thousands or a decimal"):
            table.numbers("x")


@pytest.mark.parametrize("cell", ["about 3", "inf", "1e999", "#DIV/0!", "1,2,3", "1,5", "12%"])
def test_what_is_not_a_number_is_named(cell):
    with pytest.raises(UnanchorError, match=f'row 2, column "x": "{cell}" .* Likewise row 3'):
        column("0.5", cell, cell).numbers("x")


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31 14:05",
        "2024-01-31T15:05:00+01:00",
        "2024-01-31 14:05:00 UTC",
        "31/01/2024 14:05",
        "1/31/2024 2:05 PM",
        "31.01.2024 14:05:00",
        "2024/01/31 14:05:00.000",
        "31 Jan 2024 14:05",
        "January 31, 2024 2:05:00 PM",
        "Wed Jan 31 06:05:00 PST 2024",
        "1/31/2024 2:05pm",
        "31-01-2024 14:05",
        "2024-01-31T09:05:00-05:00",
        "2024-01-31 15:05:00CET",
        "January 31, 2024 at 2:05 PM",
        "2024/01/31 3:05:00 PM GMT+1",
        "2024/01/31 9:05:00 AM GMT-5",
        "2024/01/31 7:35:00 PM GMT+5:30",
        "2024-01-31 14:05:00,000",
        "20240131T140500Z",
        "Wed Jan 31 14:05:00 2024",
        "1706709900",
        "1706709900000",
        "45322,586805556",
    ],
)
def test_times_are_read_in_every_usual_spelling(cell):
    assert listed(column(cell, "").times("x")) == [pd.Timestamp("2024-01-31 14:05Z"), None]


def test_one_plain_date_settles_the_order_of_day_and_month():
    assert column("01/02/2024", "13/02/2024").times("x").dt.month.tolist() == [2, 2]
    assert column("01/02/2024", "01/13/2024").times("x").dt.month.tolist() == [1, 1]
    assert column("14:05 01/02/2024", "14:05 13/02/2024").times("x").dt.month.tolist() == [2, 2]
    assert column("1. 2. 2024", "Feb 3, 2024").times("x").dt.month.tolist() == [2, 2]
    assert column("2024-02-01", "13.02.2024").times("x").dt.month.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], "row 2, .* day or the month first"),
        (["13/01/2024", "01/13/2024"], "row 2, .* is not a time"),
        (["2024-01-31", "soon", "31.01.2024"], "row 2, .* is not a time"),
        (["2024-01-31 10:00Z", "2024-01-31 10:00"], "row 2, .* no time zone"),
        (["1", "2"], "is not a time"),
        (["23:59:00", "00:01:00"], "is not a time"),
        (["Wed Jan 31 19:35:00 IST 2024"], "is not a time"),
        (["Wed Jan 31 10:05:00 AEST 2024"], "is not a time"),
        (["2024-01-31 14-05-00"], "is not a time"),
        (["Mon 01/02/2024 10:00"], "day or the month first"),
        (["Mon. 01/02/2024 10:00"], "day or the month first"),
        (["2:05 PM 01/02/2024"], "day or the month first"),
    ],
)
def test_doubtful_times_are_refused(cells, message):
    with pytest.raises(UnanchorError, match=message):
        column(*cells).times("x")


@pytest.mark.parametrize(
    "pair", ["1 0", "1.0 0.0", "Yes no", "TRUE FALSE", "accept Reject", "1 -1", "WAHR FALSCH"]
)
def test_yes_and_no_have_many_spellings(pair):
    yes, no = pair.split()
    assert listed(column(yes, "", no, yes).yes_no("x")) == [1, None, 0, 1]


def test_a_rating_needs_its_threshold():
    ratings = column("0", "1", "2", "3", "")
    assert listed(ratings.yes_no("x", 2)) == [0, 0, 1, 1, None]
    with pytest.raises(UnanchorError, match=r"row 3, .* give --yes-from"):
        ratings.yes_no("x", option="--yes-from")
    with pytest.raises(UnanchorError, match='"-1" is neither'):
        column("-1", "0", "1").yes_no("x")
