import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.analysis import exports
from tests.analysis.exports import ANSWERS, SHOWN, by_question, write_qualtrics
from tests.fixtures.release.docs import ROOT
from unanchor.analysis import LogColumns, read_log
from unanchor.errors import UnanchorError
from unanchor.recruitment.lists import read_bonuses
from unanchor.tables.text import read_text

PAGE = (ROOT / "docs/other-tools.md").read_text("utf-8")
YES = {1, "Yes", "Positive"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    exports.write_all(folder := tmp_path_factory.mktemp("exports"))
    return folder


@pytest.fixture
def read_by_command(run, monkeypatch):
    """The log that `analyze` is given for these arguments."""

    class Read(Exception):
        pass

    def stop(log, *_):
        raise Read(log)

    def read_by_command(arguments):
        with monkeypatch.context() as patch, pytest.raises(Read) as read:
            patch.setattr("unanchor.analysis.results.analyze", stop)
            run("analyze", *shlex.split(arguments))
        return read.value.args[0]

    return read_by_command


def sittings(log):
    answers = log.frame[log.answer].isin(YES).astype(int)
    return sorted(answers.groupby(log.frame["sequence"]).agg(list))


@pytest.mark.parametrize("arguments", re.findall(r"^\$ unanchor analyze (.*)", PAGE, re.MULTILINE))
def test_each_documented_command_reads_the_same_decisions(
    arguments, folder, read_by_command, monkeypatch
):
    monkeypatch.chdir(folder)
    log = read_by_command(arguments)
    assert sittings(log) == sorted(ANSWERS.values())
    assert log.frame["participant"].nunique() == 3
    assert ("truth" in log.frame) == ("--truth" in arguments)
    dropped = sum(map(int, re.findall(r"Dropped (\d+) row", " ".join(log.notes))))
    assert log.account()[0].startswith(f"Kept 12 of {12 + dropped} rows")


def test_an_analysis_begins_as_the_page_shows(folder, run, monkeypatch):
    monkeypatch.chdir(folder)
    where = "Zone Type=response_keyboard"
    result = run("analyze", "gorilla.csv", "--where", where, "--decision", "Correct")
    assert result.output.startswith(PAGE.split("```\n")[1])


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("gorilla.csv --decision Correct", "--where '.*?'"),
        ("gorilla2.csv --decision Correct --position 'Trial Number'", "--where '.*?'"),
        ("qualtrics.csv", "--from qualtrics"),
        ("otree-wide.csv --decision judge.1.player.pick --yes 2", "--from otree"),
        ("label-studio.json --choice sentiment", "--from label-studio"),
        ("label-studio.csv --decision sentiment", r"--yes \w+ --no \w+"),
        ("pavlovia --decision key_resp.keys --yes z", "--file-order"),
        ("r.csv --position trial --decision answer", "--participant subject"),
    ],
)
def test_a_refusal_suggests_a_flag_that_works(
    arguments, advice, folder, run, read_by_command, monkeypatch
):
    monkeypatch.chdir(folder)
    suggested = re.search(advice, run("analyze", *shlex.split(arguments), code=1).stderr)[0]
    assert sittings(read_by_command(f"{arguments} {suggested}")) == sorted(ANSWERS.values())


def test_several_files_are_adjusted_as_one_log(folder, run, tmp_path):
    shutil.copytree(folder / "pavlovia", tmp_path / "data")
    files = sorted(tmp_path.glob("data/p?_task.csv"))
    flags = ["--file-order", "--decision", "key_resp.keys", "--yes", "z"]
    run("adjust", *files, *flags, "--out", tmp_path / "out.csv")
    adjusted = pd.read_csv(tmp_path / "out.csv")
    assert adjusted.groupby("file")["adjusted"].count().to_dict() == {f.name: 4 for f in files}
    inside = run("adjust", tmp_path / "data", *flags, "--out", tmp_path / "data/out.csv", code=1)
    assert "would become part of the log" in inside.stderr
    files[1].write_text(files[1].read_text().replace("['m'],0", "['m'],zero"))
    with pytest.raises(UnanchorError, match=r'p2_task.csv, row 3, column "trials.thisN"'):
        read_log(files, LogColumns(position="trials.thisN", decision="key_resp.keys", yes="z"))


def test_a_file_of_several_people_is_not_taken_for_one(folder, tmp_path):
    shutil.copy(folder / "r.csv", tmp_path)
    for source, columns in (
        (folder / "jspsych.csv", LogColumns(rating="response.liking")),
        (folder / "r.csv", LogColumns(decision="answer", file_order=True)),
        (tmp_path, LogColumns(decision="answer", file_order=True)),
    ):
        with pytest.raises(UnanchorError, match="Is it --participant subject"):
            read_log(source, columns)


def shown(who, name):
    return "|".join(name.format(q) for q in SHOWN[who])


@pytest.mark.parametrize(
    ("typed", "question", "order"),
    [
        (None, "Q{}", lambda who: {f"B_DO_Q{q}": n for n, q in enumerate(SHOWN[who], 1)}),
        ("Q*", "Q{}", lambda who: {"Q0": 1, "B_DO": shown(who, "Q{}")}),
        ("Q1,Q2,Q3,Q4", "Q{}", lambda who: {"B_DO": shown(who, "Q{}")}),
        ("Q7", "Q7_{}", lambda who: {"Q7_DO": shown(who, "{}"), "B_DO": "Q7|Q8"}),
        ("Q7", "Q7_{}", lambda who: {"Q7_DO": shown(who, "Film {}")}),
        ("face*", "face{}_like", lambda who: {"FL_3_DO": shown(who, "Face {}")}),
        (None, "{}_Q2", lambda who: {"Loop_DO": shown(who, "{}"), "Q9": 1, "Q9_DO": "4|3|2|1"}),
    ],
)
def test_qualtrics_records_its_order_in_many_ways(typed, question, order, tmp_path):
    people = {who: by_question(who, question) | order(who) for who in ANSWERS}
    texts = {f"Q7_{q}": f"Did you like it? - Film {q}" for q in range(1, 5)}
    path = write_qualtrics(tmp_path / "q.csv", people, texts)
    log = read_log(path, LogColumns(tool="qualtrics", decision=typed))
    assert sittings(log) == sorted(ANSWERS.values())
    assert log.frame["item"].head(4).tolist() == [question.format(q) for q in SHOWN["p1"]]


@pytest.mark.parametrize(("typed", "question"), [("like_1", "{}_like_1"), (None, "Q{}")])
def test_qualtrics_blocks_of_two_conditions_may_share_names(typed, question, tmp_path):
    people = {}
    for who, arm in zip(ANSWERS, "ABB", strict=True):
        order = {"FL_5_DO": arm, f"{arm}_DO": shown(who, question)}
        people[who] = by_question(who, f"<{arm}>{question}") | order
    path = write_qualtrics(tmp_path / "q.csv", people)
    path.write_text(re.sub("<.>", "", path.read_text()))
    log = read_log(path, LogColumns(tool="qualtrics", decision=typed, condition="FL_5_DO"))
    assert sittings(log) == sorted(ANSWERS.values())
    assert log.frame.groupby("condition")["item"].nunique().to_dict() == {"A": 4, "B": 4}
    assert log.frame["item"].nunique() == 8


def test_qualtrics_without_a_usable_order(tmp_path):
    people = {who: by_question(who, "Q{}") for who in ANSWERS}
    columns = LogColumns(tool="qualtrics", decision="Q1:Q4")
    log = read_log(write_qualtrics(tmp_path / "q.csv", people), columns)
    assert log.frame["item"].head(4).tolist() == ["Q1", "Q2", "Q3", "Q4"]
    assert "order of the columns is used" in log.notes[1]
    people = {who: own | {"FL_2_DO": shown(who, "Block{}")} for who, own in people.items()}
    with pytest.raises(UnanchorError, match="blocks were shuffled"):
        read_log(write_qualtrics(tmp_path / "q.csv", people), columns)
    with pytest.raises(UnanchorError, match="name all the questions"):
        read_log(tmp_path / "q.csv", LogColumns(tool="qualtrics", decision="Q1"))


@pytest.mark.parametrize("column", ["Participant id", "PROLIFIC_PID"])
def test_prolifics_export_is_a_list_of_people(column, tmp_path):
    rows = [["Submission id", column, "Status", "bonus"], ["s1", "5e" * 12, "APPROVED", "0.50"]]
    exports.write(tmp_path / "prolific.csv", rows)
    assert list(read_bonuses(tmp_path / "prolific.csv").items()) == [("5e" * 12, 0.5)]


@pytest.mark.parametrize("command", ["analyze", "adjust", "train", "simulate", "power"])
def test_help_lists_a_commands_own_options_before_those_of_the_log(command, run):
    own, shared = run(command, "--help").stdout.split("Columns of the log")
    assert "--help" in own and "--where" not in own and "--where" in shared


CASES = {
    "mturk.csv": "",
    "r_sequence.csv": "--participant subject --position trial --decision answer",
    "gorilla.csv": "--decision Correct --where 'Zone Type=response_button_text'",
    "pavlovia": "--decision resp.keys --yes z --file-order",
    "jspsych.json": "--decision response --yes j --where task=response",
    "jspsych.csv": "--decision responses.judgement",
    "qualtrics.csv": "--from qualtrics",
    "qualtrics_quote.csv": "--from qualtrics",
    "otree_wide.csv": "--from otree --decision player.selected --yes 2",
    "labelstudio.json": "--from label-studio",
    "labelstudio.csv": "--decision sentiment --yes Positive --no Negative",
    "prodigy.jsonl": "--yes 'on topic'",
    "stata.dta": "--participant id --position trial --decision dv",
}


def test_the_sample_exports_beside_the_real_data(data_dir, read_by_command, monkeypatch):
    if not (data_dir.parent / "cases").is_dir():
        pytest.skip("there is no folder `cases` beside UNANCHOR_DATA")
    monkeypatch.chdir(data_dir.parent / "cases/logs")
    for name, flags in CASES.items():
        log = read_by_command(f"{name} {flags}")
        assert log.account()[2].endswith("begins: yes, no, no, yes."), name
        people = 1 if name.startswith(("jspsych", "labelstudio.csv")) else 3
        assert log.frame["sequence"].value_counts().tolist() == [4] * people, name
    for name in ("participant_case.csv", "pos_bigserial.csv", "pos_rowid_1e9.csv"):
        assert read_log(name).frame["sequence"].value_counts().tolist() == [30] * 40, name
    assert len(read_bonuses(Path("prolific.csv"))) == 3
    for path in Path("../text").iterdir():
        with pytest.raises(UnanchorError, match="again as UTF-8"):
            read_text(path)


def test_the_notes_to_share_name_nobody(folder, tmp_path):
    shutil.copytree(folder / "pavlovia", tmp_path, dirs_exist_ok=True)
    (tmp_path / "p3_later.csv").write_text("key_resp.keys,participant\nz,P3\n")
    log = read_log(tmp_path, LogColumns(decision="key_resp.keys", yes="z", file_order=True))
    private = re.compile(r"[pP][1-4]|\.csv")
    assert all(map(private.search, log.notes)) and "are merged" in log.notes[-1]
    shared = log.notes_to_share()
    assert len(shared) == len(log.notes) and not any(map(private.search, shared))
