import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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


def simulated(**others):
    """Six people's twenty decisions, with further columns made from that frame."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "participant": np.repeat(list("abcdef"), 20),
            "position": np.tile(np.arange(1, 21), 6),
            "item": np.concatenate([rng.permutation(20) for _ in range(6)]),
            "decision": rng.integers(0, 2, 120),
        }
    )
    return frame.assign(**others)


@pytest.mark.parametrize(
    ("role", "senseless", "sensible"),
    [
        ("sequence", lambda log: log["item"], lambda log: log["position"] > 10),
        ("sequence", lambda log: log["item"] % 2, lambda log: log["participant"]),
        ("condition", lambda log: log["item"] % 3, lambda log: log["position"] > 10),
        (
            "score",
            lambda log: log.groupby("participant")["decision"].cumsum(),
            lambda log: log["item"] / 7,
        ),
    ],
)
def test_a_name_alone_gives_no_job_that_makes_no_sense(role, senseless, sensible):
    log = read_log(simulated(**{role: senseless}))
    assert log.frame.equals(read_log(simulated()).frame)
    assert f"add --{role} {role}" in log.notes[0]
    assert role in read_log(simulated(**{role: sensible})).names
    named = LogColumns(**{role: role})
    assert role in read_log(simulated(**{role: senseless}), named).names
    assert role not in read_log(simulated(**{role: sensible}), LogColumns(**{role: ""})).names


def test_an_items_own_stars_are_not_taken_for_answers():
    frame = simulated(rating=lambda log: log["item"] % 5).rename(columns={"decision": "liked"})
    with pytest.raises(UnanchorError, match="seems to be no answer"):
        read_log(frame)


@pytest.mark.parametrize(
    ("column", "event", "decision", "keep"),
    [
        ("event", "onset", "keypress", "event=keypress"),
        ("Art", "Fixation cross", "Bild", "Art=Bild"),
        ("key_resp.keys", "None", "z", "key_resp.keys!="),
    ],
)
def test_rows_that_are_no_decisions_do_not_pass_as_noes(column, event, decision, keep):
    frame = simulated(**{column: decision})
    frame.loc[frame["position"] % 4 == 0, [column, "decision"]] = event, 0
    with pytest.raises(UnanchorError, match=f"the 30 rows .* --where '?{keep}"):
        read_log(frame)
    assert len(read_log(frame, LogColumns(where=keep)).frame) == 90
    assert len(read_log(frame, LogColumns(where={column: "*"})).frame) == 120


def test_easy_items_and_reasons_for_a_no_are_not_taken_for_events():
    frame = simulated(kind=lambda log: log["item"] % 2, hard=lambda log: log["item"] > 5)
    frame.loc[~frame["hard"], "decision"] = 0
    assert len(read_log(frame.assign(reason=frame["decision"].map({0: "dull"}))).frame) == 120


@pytest.mark.parametrize(
    ("screen", "answer"),
    [
        ({"stage": "view", "decision": 0}, {"stage": "judge"}),
        ({"ms": 0, "decision": 0}, {"ms": np.arange(120) + 300}),
        ({"item": "", "decision": 0}, {}),
        ({"step": "choose"}, {"step": "confirm"}),
    ],
)
def test_a_second_row_in_every_trial_is_found_whatever_it_is_called(screen, answer):
    real = simulated(**answer)
    log = pd.concat([real.assign(**screen), real.assign(position=real["position"] + 0.5)])
    log = log.sort_values(["participant", "position"])
    with pytest.raises(UnanchorError, match="120 rows") as refusal:
        read_log(log)
    chosen, all_rows = re.findall(r"--where '?([^ ']*[^ '.])", str(refusal.value))
    kept = read_log(log, LogColumns(where=chosen)).frame["decision"].tolist()
    assert kept == read_log(real).frame["decision"].tolist()
    assert len(read_log(log, LogColumns(where=all_rows)).frame) == 240


def test_a_remark_on_some_noes_makes_them_no_screens():
    frame = simulated(comment="")
    frame.loc[frame.index[frame["decision"] == 0][:20], "comment"] = "discontinued"
    assert len(read_log(frame).frame) == 120


@pytest.mark.parametrize("columns", [{}, {"yes_from": 4}])
@pytest.mark.parametrize(("top", "code"), [(7, 99), (7, -9), (100, -99), (7, "COI")])
def test_a_code_for_no_answer_is_no_rating(top, code, columns):
    ratings = [code, code, *np.linspace(1, top, 118).round()]
    log = simulated(rating=ratings).drop(columns="decision")
    with pytest.raises(UnanchorError, match=f"row 1, .* --where 'rating!={code}'"):
        read_log(log, LogColumns(**columns))
    assert len(read_log(log, LogColumns(where=f"rating!={code}", **columns)).frame) == 118
    if code != "COI":
        assert len(read_log(log, LogColumns(where="rating=*", **columns)).frame) == 120


def test_a_file_sorted_by_its_answers_has_no_order():
    log = simulated().sort_values("decision")
    with pytest.raises(UnanchorError, match="sorted by its answers"):
        read_log(log, LogColumns(file_order=True))
    assert len(read_log(simulated(), LogColumns(file_order=True)).frame) == 120


def test_a_truth_with_its_own_word_for_no_is_not_left_with_yeses_only(read):
    lines = [f"{HEADER},truth", "a,1,spam,spam", "a,2,fine,ham", "a,3,spam,ham"]
    with pytest.raises(UnanchorError, match=r'row 3, .* "ham" is neither'):
        read(*lines, yes="spam")
    assert read(*lines, yes="spam", no=["fine", "ham"]).frame["truth"].tolist() == [1, 0, 0]


def test_codes_1_and_2_are_not_pointed_to_a_threshold(read):
    with pytest.raises(UnanchorError, match="--yes 1 --no 2"):
        read(HEADER, "a,1,1", "a,2,2")
    with pytest.raises(UnanchorError, match="--yes j --no f"):
        read(HEADER, "a,1,0", "a,2,j", "a,3,0", "a,4,f", "a,5,0", "a,6,j")


@pytest.mark.parametrize("role", ["position", "truth", "score"])
def test_a_namesake_that_cannot_be_read_names_the_way_round_it(role):
    log = simulated(**{role: "Lecturer"})
    with pytest.raises(UnanchorError, match=f"add --{role} ''"):
        read_log(log, LogColumns(needs_order=False))
    assert len(read_log(log, LogColumns(needs_order=False, **{role: ""})).frame) == 120


def test_rows_are_chosen_by_their_values(read):
    lines = (f"{HEADER},block,set", "a,1,1,1.0,A", "a,2,0,2,a", "a,3,1,3,A", "a,4,1,2,NA")
    for where, kept in {
        ("block=1", "block=2"): [2, 3, 5],
        ("block=2", "set=A"): [3],
        ("block!=1", "set!="): [3, 4],
    }.items():
        assert read(*lines, where=where).frame.index.tolist() == kept
    for where, cause in {
        "set=B": 'There are "A"',
        "blok=1": "Did you mean",
        "set": "=VALUE",
    }.items():
        with pytest.raises(UnanchorError, match=cause):
            read(*lines, where=where)


def test_labels_are_named_and_never_guessed(read):
    lines = (f"{HEADER},truth", "a,1,old,new", "a,2,New,old", "a,3,unsure,old", "a,4,seen,")
    log = read(*lines, yes=("old", "seen"), no="new")
    assert log.frame[["decision", "truth"]].fillna(9).to_numpy().tolist() == [
        [1, 0],
        [0, 1],
        [1, 9],
    ]
    assert 'neither a yes nor a no: "unsure"' in log.notes[0]
    for columns, cause in (
        ({"yes": "old"}, "Name each that means no"),
        ({"yes": "odl", "no": "new"}, 'no "decision" is "odl"'),
        ({"yes": "old", "no": "OLD"}, "cannot be both"),
        ({"yes_from": 2}, "is not a number.* --yes "),
    ):
        with pytest.raises(UnanchorError, match=cause):
            read(*lines, **columns)
    buttons = (f"{HEADER},truth", "a,1,0,1", "a,2,1,0")
    with pytest.raises(UnanchorError, match="--truth-from 1"):
        read(*buttons, yes=0)
    assert read(*buttons, yes=0, truth_from=1).frame["truth"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("name", "start", "step"),
    [
        ("position", 10**30, 1),
        ("position", 1_750_000_000_000_000_000, 1),
        ("position", 10**9, 900),
        ("position", 1_700_000_000, 2_000),
        ("row_id", 1_700_000_000, 100),
    ],
)
def test_whole_numbers_stay_exact_and_ids_are_no_times(read, name, start, step):
    places = [start + step * n for n in (3, 1, 2, 0, 4, 50)]
    lines = (f"a,{place},{n}" for n, place in enumerate(places))
    log = read(f"participant,{name},rating", *lines, position=name)
    assert log.frame["rating"].tolist() == [3, 1, 2, 0, 4, 5]
    assert log.frame["sequence"].nunique() == 1 and not log.notes


def test_practice_with_its_own_counter_does_not_replace_the_first_decisions():
    practice = simulated(decision=lambda log: 1 - log["decision"]).query("position <= 2")
    with pytest.raises(UnanchorError, match="--file-order"):
        read_log(pd.concat([practice, simulated()]))


@pytest.mark.parametrize("slip", [str.upper, "{}.".format, "'{}".format, "{}\u200b".format])
def test_a_slip_in_spelling_makes_no_new_id(slip):
    clean = simulated(item=lambda log: "i" + log["item"].astype(str), condition="warned")
    typed = clean.copy()
    for name in ("participant", "item", "condition"):
        typed.loc[::19, name] = typed.loc[::19, name].map(slip)
    log = read_log(typed)
    assert log.frame.equals(read_log(clean).frame) and len(log.notes) == 3


def test_ids_that_may_really_differ_are_not_merged():
    frame = simulated(item=lambda log: log["item"].map(dict(enumerate("abcdefghijABCDEFGHIJ"))))
    log = read_log(frame.replace({"participant": {"b": "A"}}))
    assert log.frame[["participant", "item"]].nunique().tolist() == [6, 20]
    for arms, count in ((("CS+", "CS-"), 2), (("no warning", "No_Warning"), None)):
        frame = simulated(condition=np.repeat(arms, 60))
        if count:
            assert read_log(frame).frame["condition"].nunique() == count
        else:
            with pytest.raises(UnanchorError, match="one condition"):
                read_log(frame)


def test_a_sequence_that_could_be_either_is_asked_about():
    frame = simulated(sequence=lambda log: log["item"] % 2).sort_values(["participant", "sequence"])
    with pytest.raises(UnanchorError, match="tell sittings apart"):
        read_log(frame)
    assert read_log(frame, LogColumns(sequence="")).frame["sequence"].nunique() == 6


@settings(max_examples=20)
@given(st.integers(-(10**25), 10**25), st.permutations(range(6)))
def test_any_whole_numbers_give_their_exact_order(start, order):
    frame = pd.DataFrame({"position": [str(start + n) for n in order], "rating": order})
    assert read_log(frame.assign(participant="a")).frame["rating"].tolist() == list(range(6))


def test_nested_values_serve_every_role():
    cell = '{{"who": {{"id": "a"}}, "n.1": {}, "said": [["{}"], "x"], "kept": {}}}'.format
    frame = pd.DataFrame(
        {"data": [cell(2, "no", "true"), cell(1, "yes", "true"), cell(3, "no", 0)]}
    )
    columns = LogColumns(
        participant="data.who", position="data.n.1", decision="data.said.0", where="data.kept=TRUE"
    )
    log = read_log(frame, columns)
    assert log.frame[["participant", "decision"]].to_numpy().tolist() == [["a", 1], ["a", 0]]


def test_practice_is_left_out_and_gold_has_no_truth_in_our_own_logs(read):
    lines = (f"{HEADER},truth,role", "a,1,1,1,practice", "a,2,0,1,regular", "a,3,1,1,gold")
    assert read(*lines).frame["truth"].tolist() == [1, 1, 1]
    own = [f"{lines[0]},fingerprint,ordering_version", *(f"{line},f,1" for line in lines[1:])]
    assert read(*own).frame["truth"].fillna(9).tolist() == [1, 9]


@pytest.mark.parametrize("other", ['{"age": 1}', "1"])
def test_answers_to_different_questions_are_not_mixed(other):
    frame = pd.DataFrame({"participant": "a", "position": [1, 2, 3], "screen": ["a", "b", "b"]})
    frame["said"] = [other, '{"liking": 5}', '{"liking": 2}']
    with pytest.raises(UnanchorError, match=r'several questions.*"said.liking"'):
        read_log(frame, LogColumns(rating="said"))
    for columns in (LogColumns(rating="said.liking"), LogColumns(rating="said", where="screen=b")):
        assert read_log(frame, columns).frame["rating"].tolist() == [5, 2]


def test_several_choices_are_one_label_and_no_key_is_no_answer():
    cells = ["a", '{"choices": ["a", "b"]}', "['a', 'b']", "None", "[]", "NA"]
    frame = pd.DataFrame({"participant": "a", "position": range(6), "resp.keys": cells})
    assert read_log(frame, LogColumns(choice="resp.keys")).frame["choice"].tolist() == [
        "a",
        "a|b",
        "a|b",
    ]
