import pandas as pd
import pytest

from unanchor.analysis import ItemTable, LogColumns, read_log
from unanchor.errors import UnanchorError
from unanchor.tables.write import write_table


@pytest.fixture
def read(tmp_path):
    def read(*lines, items=None, **columns):
        (tmp_path / "log.csv").write_text("\n".join(lines))
        return read_log(tmp_path / "log.csv", LogColumns(**columns), items)

    return read


HEADER = "participant,position,decision"


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl", "parquet", "csv.gz"])
def test_every_format_gives_the_same_log(tmp_path, ending):
    rows = {"who": ["007"] * 3, "n": [10, 2, 1], "said": ["accept", "Reject", "accept"]}
    write_table(pd.DataFrame(rows), tmp_path / f"log.{ending}")
    columns = LogColumns(participant="who", position="n", decision="said")
    frame = read_log(tmp_path / f"log.{ending}", columns).frame
    assert frame[["participant", "position", "decision", "condition"]].to_numpy().tolist() == [
        ["007", 1, 1, "all"],
        ["007", 2, 0, "all"],
        ["007", 3, 1, "all"],
    ]


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("9", "10"),
        ("-2", "-1"),
        ("Q9", "Q10"),
        ("2024-01-31 23:59", "2024-02-01 00:01"),
        ("31.01.2024 23:59", "01.02.2024 00:01"),
        ("31.01.2024", "01.02.2024"),
        ("1551393786251", "1551393795395"),
    ],
)
def test_positions_sort_by_meaning_not_by_spelling(read, early, late):
    assert read(HEADER, f"a,{late},1", f"a,{early},0").frame["decision"].tolist() == [0, 1]


def test_a_rating_needs_a_threshold(read):
    lines = (HEADER, "a,1,0", "a,2,1", "a,3,2", "a,4,3")
    with pytest.raises(UnanchorError, match=r"row 4.*--yes-from"):
        read(*lines)
    assert read(*lines, yes_from=2).frame["decision"].tolist() == [0, 0, 1, 1]
    assert read(*lines, yes_above=2).frame["decision"].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "times",
    [
        ("2024-01-01 09:00", "2024-01-01 09:30", "2024-01-01 10:01"),
        ("1700000000", "1700001800", "1700003660"),
        ("1700000000000", "1700001800000", "1700003660000"),
    ],
)
def test_a_long_pause_starts_a_new_sequence(read, times):
    lines = (HEADER, *(f"a,{time},0" for time in times))
    log = read(*lines)
    assert log.frame[["sequence", "position"]].to_numpy().tolist() == [[1, 1], [1, 2], [2, 1]]
    assert "pause" in log.notes[0]
    assert read(*lines, pause_minutes=0).frame["sequence"].nunique() == 1


def test_a_gap_in_plain_numbers_is_no_pause(read):
    assert read(HEADER, "a,1,0", "a,9000,1").frame["sequence"].nunique() == 1


def test_repeats_are_counted_and_conflicts_are_named(read):
    log = read(HEADER, "a,1,0", "a,1,0", "a,2,1", "b,1,1", "a,2,0", "a,2,0", "a,3,")
    assert log.frame["decision"].to_dict() == {2: 0, 4: 1, 5: 1}
    blank, repeats, conflicts = log.notes
    assert '1 row with a blank "decision"' in blank
    assert "Dropped 2 rows repeating" in repeats
    assert 'rows 4 and 6, participant "a"' in conflicts


def test_different_items_at_one_time_are_both_kept(read):
    log = read(f"{HEADER},item", "a,2024-01-01,1,y", "a,2024-01-01,0,x", "a,2024-01-01,1,x")
    assert log.frame["item"].tolist() == ["y", "x"]
    assert "rows 3 and 4" in log.notes[0] and "same time" in log.notes[1]


def test_positions_that_restart_ask_for_the_sequence(read):
    lines = [f"{HEADER},day", *(f"a,{n},{day % 2},{day}" for day in (1, 2) for n in range(9))]
    with pytest.raises(UnanchorError, match="--sequence"):
        read(*lines)
    assert read(*lines, sequence=("day",)).frame["sequence"].nunique() == 2


def test_letter_case_makes_no_new_condition(read):
    log = read(f"{HEADER},condition", "a,1,1,Random", "b,1,1,random", "c,1,1,random", "d,1,1,")
    assert log.frame["condition"].tolist() == ["random", "random", "random", "(blank)"]


def test_an_mturk_batch_file_needs_no_flags(read):
    log = read(
        "HITId,WorkerId,SubmitTime,Input.text,Answer.like",
        "H2,W1,Wed Mar 04 12:01:40 PST 2020,b,no",
        "H1,W1,Wed Mar 04 12:01:02 PST 2020,a,yes",
    )
    rows = log.frame[["participant", "item", "decision"]].to_numpy().tolist()
    assert rows == [["W1", "H1", 1], ["W1", "H2", 0]]


def test_every_missing_column_is_reported_with_its_flag(read):
    with pytest.raises(UnanchorError) as error:
        read("participnt,position,answer", "a,1,1", truth="gold")
    assert [problem.split()[-1] for problem in error.value.problems] == [
        "--participant.",
        "--decision.",
        "--truth.",
    ]
    assert 'Did you mean "participnt"' in error.value.problems[0]


def test_truth_and_score_can_come_from_a_table_of_items(read):
    items = ItemTable(source=pd.DataFrame({"id": ["x", "y"], "stars": [5, 2], "score": [1.5, -1]}))
    lines = (f"{HEADER},item", "a,1,1,y", "a,2,1,x", "a,3,1,z")
    log = read(*lines, items=items, truth="stars", truth_from=4)
    assert log.frame[["truth", "score"]].fillna(9).to_numpy().tolist() == [
        [0, -1],
        [1, 1.5],
        [9, 9],
    ]
    assert '"z"' in log.notes[0]


def test_the_truth_is_refused_as_a_feature(read):
    items = ItemTable(source=pd.DataFrame({"item": ["x"], "truth": [1]}), features=("truth",))
    with pytest.raises(UnanchorError, match="truth cannot be among"):
        read(f"{HEADER},item", "a,1,1,x", items=items)


def test_a_column_named_for_one_job_is_not_also_used_for_its_namesake(read):
    lines = ("participant,Sequence,Score", "a,1,3", "a,2,0")
    frame = read(*lines, position="sequence", decision="score", yes_from=2).frame
    assert frame[["sequence", "position", "decision"]].to_numpy().tolist() == [[1, 1, 1], [1, 2, 0]]
    assert "score" not in frame
    items = ItemTable(source=pd.DataFrame({"item": ["x"], "score": [5]}))
    frame = read(f"{HEADER},item", "a,1,1,x", items=items, truth="score", truth_from=4).frame
    assert frame["truth"].tolist() == [1] and "score" not in frame


def test_a_second_sitting_is_not_dropped_for_agreeing_with_the_first(read):
    lines = [f"{HEADER},day", *(f"a,{n},{int(n == day)},{day}" for day in (1, 2) for n in range(9))]
    with pytest.raises(UnanchorError, match=r"9 rows.*rows 2 and 11.*--sequence"):
        read(*lines)


def test_like_decisions_in_one_minute_are_no_repeats(read):
    log = read(HEADER, *(f"a,2024-01-31 09:00,{decision}" for decision in (0, 0, 1, 0)))
    assert log.frame["decision"].tolist() == [0, 0, 1, 0]
    assert "too coarse" in log.notes[0]
    copied = read(HEADER, "a,2024-01-31 09:00,0", "a,2024-01-31 09:00,0", "a,2024-01-31 09:01,1")
    assert copied.frame["decision"].tolist() == [0, 1]


def test_the_log_has_one_kind_of_answer(read):
    lines = ("participant,position,stars,pick,truth", "a,1,4.5,None,3", "a,2,1,B,")
    rated = read(*lines, rating="stars")
    assert rated.answer == "rating" and "decision" not in rated.frame
    assert rated.frame[["rating", "truth"]].fillna(-1).to_numpy().tolist() == [[4.5, 3], [1, -1]]
    chosen = read(*lines, choice="pick")
    assert chosen.answer == "choice"
    assert chosen.frame[["choice", "truth"]].fillna("?").to_numpy().tolist() == [
        ["None", "3"],
        ["B", "?"],
    ]
    with pytest.raises(UnanchorError, match="only one of --rating and --choice"):
        read(*lines, rating="stars", choice="pick")


def test_a_decision_column_comes_before_a_rating_and_a_threshold_makes_one(read):
    both = read(f"{HEADER},rating", "a,1,0,5")
    assert both.answer == "decision" and both.frame["rating"].tolist() == ["5"]
    lines = ("participant,position,rating", "a,1,5", "a,2,1")
    assert read(*lines).frame["rating"].tolist() == [5, 1]
    assert read(*lines, yes_from=4).frame["decision"].tolist() == [1, 0]
