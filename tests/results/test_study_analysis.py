import json
import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl

from tests.visitor import Visitor
from unanchor.analysis import LogColumns, read_log
from unanchor.results.analysis import read_study_log
from unanchor.store.access import trial_query


def test_a_study_and_its_export_give_the_same_analysis(make_study, site, run, tmp_path):
    folder = make_study()
    client = site(folder)
    for number in range(4):
        Visitor(client, f"p{number}").finish(lambda texts: "yes" if "3" in texts[0] else "no")
    Visitor(client, "left early").begin().answer("yes")
    Visitor(client, "never answered").begin()

    found = json.loads(run("analyze", folder, "--json", "--report", tmp_path / "r.html").stdout)
    assert (found["overall"]["participants"], found["overall"]["decisions"]) == (5, 17)
    assert found["label"] is None
    assert [(arm["started"], arm["finished"]) for arm in found["attendance"].values()] == [
        (3, 2)
    ] * 2
    assert "<h1>Test study</h1>" in (tmp_path / "r.html").read_text()

    run("export", folder, "--out", tmp_path / "export")
    exported = json.loads(run("analyze", tmp_path / "export/decisions.csv", "--json").stdout)
    assert exported["conditions"] == found["conditions"]


def test_trial_runs_are_kept_apart_and_labelled(make_study, site, run):
    folder = make_study()
    assert "unanchor serve" in run("analyze", folder, code=1).stderr
    client = site(folder)
    Visitor(client, "me", **dict(parse_qsl(trial_query(client.store.study())))).finish()
    assert "--mode trial" in run("analyze", folder, code=1).stderr
    assert run("analyze", folder, "--mode", "trial").stdout.startswith("Trial runs")


def test_a_pause_splits_a_sitting_in_a_study_and_in_its_export(make_study, site, run, tmp_path):
    folder = make_study()
    Visitor(site(folder), "p").finish()
    with closing(sqlite3.connect(folder / "study.db")) as database, database:
        database.execute(
            "UPDATE presentations SET answered_at = answered_at + 3600"
            " WHERE position = (SELECT max(position) FROM presentations)"
        )
    run("export", folder, "--out", tmp_path / "export")
    for minutes, sequences in ((30, [1, 1, 1, 2]), (90, [1] * 4), (0, [1] * 4)):
        columns = LogColumns(pause_minutes=minutes)
        typed = read_study_log(folder, columns=columns).frame
        assert typed["sequence"].tolist() == sequences
        exported = read_log(tmp_path / "export/decisions.csv", columns).frame
        assert exported["sequence"].tolist() == sequences


def test_rows_of_a_study_can_be_chosen(make_study, site, run):
    client = site(folder := make_study())
    for name in ("a", "b"):
        Visitor(client, name).finish()
    result = run("analyze", folder, "--where", "condition=random", "--json")
    assert "Kept 4 of 8 rows, from 1 participant" in result.stderr
    assert list(json.loads(result.stdout)["conditions"]) == ["random"]
