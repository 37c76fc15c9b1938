import html
import re
import runpy

import pandas as pd

from tests.panel.conftest import Reviewer
from unanchor.analysis.log import read_log
from unanchor.analysis.results import analyze
from unanchor.results.analysis import read_study_log


def test_a_second_press_of_any_button_does_nothing_more(panel):
    study = panel(6, reviews_per_item=1)
    [ada] = study.join("ada")
    for fields in ({"answer": "3"}, {"act": "put_off"}, {"act": "conflict"}, {"act": "stop"}):
        page = ada.page
        first = ada.post(page, **fields).page
        assert (ada.post(page, **fields).page.step, ada.page.item) == (first.step, first.item)
    assert study.table("events")["event"].tolist() == ["put_off", "conflict", "stopped"]
    assert len(study.table()) == 1


def test_a_file_that_is_put_off_comes_last_and_a_conflict_never_again(panel):
    study = panel(5, reviews_per_item=1)
    [ada] = study.join("ada")
    later, never = ada.file, ada.post(act="put_off").file
    ada.post(act="conflict", reason="=My niece").work()
    read = study.table()["item"].tolist()
    assert read[-1] == later and never not in read and len(read) == 4
    assert "1 file needs another reviewer" in study.chair().read()
    assert study.join("bob")[0].file == never
    assert study.table("events")["comment"].tolist() == ["", "=My niece"]


def test_a_late_answer_counts_only_while_its_file_has_room(panel):
    study = panel(1, reviews_per_item=1)
    [ada] = study.join("ada")
    study.wait(31)
    [bob] = study.join("bob")
    assert "passed to someone else" in ada.answer("2").page.html
    assert study.table().empty and study.table("events")["rating"].tolist() == [2]
    bob.post(act="conflict")
    assert study.table()["rating"].tolist() == [2]


def test_a_slow_reader_keeps_the_file_that_nobody_took(panel):
    study = panel(3)
    [ada] = study.join("ada")
    study.wait(31)
    opened = ada.answer("2").file
    study.wait(31)
    assert ada.open().file == opened
    ada.work(1).post(act="stop").post(act="resume").work()
    rows = study.table()
    assert rows["sitting"].tolist() == [1, 2, 3] and rows["position"].tolist() == [1, 2, 3]


def test_a_correction_stands_beside_the_first_answer(panel, run, tmp_path):
    study = panel(6, reviews_per_item=2)
    ada, bob = (each.work(answer=lambda file: 1 + int(file[1:])) for each in study.join("a", "b"))
    file = ada.seen[0][0][0].removeprefix("File ")
    older = ada.post(list=1).post(revisit=1).page
    assert re.search(f'value="{ada.seen[0][1]}" checked', older.html) and ada.file == file
    assert "correction is saved" in ada.post(revisit=1).post(answer="1", comment="Hm").page.html
    assert "another look" in ada.post(older, answer="8").page.html
    ada.post(older, answer="7", comment="Misread")
    rows = study.table()
    [row] = rows.dropna(subset="corrected_at").itertuples()
    assert (row.item, row.rating, row.comment) == (file, 7, "Misread") and len(rows) == 12
    assert row.first_rating == ada.seen[0][1]

    run("export", study.folder, "--out", tmp_path / "out")
    for log in (read_study_log(study.folder), read_log(tmp_path / "out/decisions.csv")):
        assert log.task == "panel" and log.frame["rating"].max() == 7
        assert analyze(log).log.frame["rating"].max() == 6
    run("export", study.folder, "--out", tmp_path / "bundle", "--bundle")
    assert not any("Misread" in each.read_text() for each in tmp_path.glob("bundle/*.csv"))

    bob.post(revisit=1).post(act="conflict")
    assert study.coverage() == {2: 5, 1: 1}


def test_a_bundle_and_a_report_use_the_answers_as_first_given(panel, run, tmp_path, capsys):
    study, out = panel(6, reviews_per_item=2), tmp_path / "bundle"
    ada, _ = (each.work(answer=lambda file: 1 + int(file[1:])) for each in study.join("a", "b"))
    ada.post(revisit=1).post(answer="7")
    run("export", study.folder, "--out", out, "--bundle")
    rows = pd.read_csv(out / "decisions.csv")
    assert rows["rating"].max() == 7 and "as first given" in (out / "README.md").read_text()
    assert set(rows["sitting"]) == set(pd.read_csv(out / "events.csv")["sitting"]) == {1}
    assert rows["strength"].tolist() == rows["first_rating"].tolist()
    for _, own in rows.groupby("participant"):
        assert own["lag1_rating"][1:].tolist() == own["first_rating"][:-1].tolist()
    runpy.run_path(str(out / "analyse.py"))
    assert "random: 3.5000" in capsys.readouterr().out
    for source in (study.folder, out / "decisions.csv"):
        run("analyze", source, "--report", tmp_path / "report.html", "--force")
        assert "12 ratings, with a mean of 3.5" in (tmp_path / "report.html").read_text()


def test_a_panel_started_from_another_is_not_sent_to_train(panel, run, tmp_path):
    study = panel(6, reviews_per_item=2)
    for each in study.join("a", "b"):
        each.work(answer=lambda file: 1 + int(file[1:]))
    assert "unanchor train" not in run("new", tmp_path / "next", "--from", study.folder).stdout
    run("check", tmp_path / "next")


def test_yes_and_no_can_be_corrected_too(panel):
    study = panel(2, response={"kind": "binary"})
    [ada] = study.join("ada")
    assert 'value="yes" checked' in ada.answer("yes").post(revisit=1).page.html
    ada.post(answer="no")
    assert study.table()[["decision", "first_decision"]].to_numpy().tolist() == [[0, 1]]


def test_typing_a_colleagues_name_shows_none_of_their_answers(panel):
    study = panel(4)
    [ada] = study.join("ada")
    correcting = ada.answer("2", comment="Secret").post(revisit=1).page
    other = Reviewer(study.client, "ada")
    assert "own-link" not in other.page.html
    for fields in ({"list": 1}, {"revisit": 1}, {"step": correcting.step, "answer": "7"}):
        page = other.post(**fields).page.html
        assert "cannot confirm" in page and "Secret" not in page and 'name="revisit"' not in page
    assert study.table()["rating"].tolist() == [2]
    assert other.post(act="resume").answer("5").post(list=1).page.html.count('"revisit"') == 1

    link = html.unescape(re.search(r'own-link" href="(.+?)"', ada.post(act="stop").page.html)[1])
    returning = Reviewer(study.client, "ada", owner=link.partition("owner=")[2])
    assert "Secret" in returning.post(revisit=1).page.html


def test_the_questionnaire_comes_once_and_reading_takes_its_time(panel):
    question = {"name": "why", "kind": "text", "text": "Any remarks?"}
    study = panel(1, questionnaire=[question], min_reading_seconds=0.3)
    [ada] = study.join("ada")
    assert "at least 0.3 seconds" in ada.answer("4").page.html
    while ada.file:
        ada.answer("4")
    assert ada.page.step == "questionnaire" and ada.post(q_why="None").page.code
    assert ada.open().page.code and "Look for more files" in ada.page.html
