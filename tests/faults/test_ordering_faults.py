"""A study's own ordering may do anything, and still no answer is lost."""

import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from tests.visitor import Visitor
from unanchor.ordering import contract, isolated
from unanchor.ordering.registry import condition_problems
from unanchor.store.access import dashboard_key

MINE = "mine.py:Mine"
# It passes `check`, and then does what a file says after a yes.
MOODY = """\
import os, pathlib, re, sys, time
MOOD = pathlib.Path({mood!r})
if MOOD.exists() and MOOD.read_text() == "missing module":
    import no_such_module
class Mine:
    def choose(self, history, remaining, rng):
        if MOOD.exists() and history.decisions[-1:] == [1]:
            print("thinking")
            exec(MOOD.read_text())
        return 0, 1
"""


@pytest.fixture
def moody(make_study, tmp_path):
    folder = make_study(conditions=[MINE], items_per_participant=12)
    (folder / "mine.py").write_text(MOODY.format(mood=str(mood := tmp_path / "mood")))
    return folder, mood


def exported(run, folder):
    run("export", folder, "--out", out := folder.with_name("export"))
    return pd.read_csv(out / "decisions.csv"), json.loads((out / "manifest.json").read_text())


def test_whatever_it_does_the_answer_is_stored_and_the_researcher_is_told(
    moody, site, run, monkeypatch
):
    folder, mood = moody
    client = site(folder)
    client.post("/admin/login", data={"key": dashboard_key(client.store.study())})
    visitor = Visitor(client, "ann").begin()
    assert "data-ordering" not in client.get("/admin/").text
    faults = {
        "1 / 0": "mine.py, line 9: ZeroDivisionError",
        "sys.exit(3)": "SystemExit: 3",
        "raise ValueError('<b>\\0\\ud800')": "ValueError: &lt;b&gt;",
        "os._exit(7)": "with exit code 7",
        # It holds the interpreter's lock, so no thread could have ended it.
        "re.match('(a+)+b', 'a' * 99)": "mine.py, line 9: was still choosing after 2 seconds",
    }
    monkeypatch.setattr(isolated, "CHOICE_SECONDS", 2)
    monkeypatch.setattr(isolated, "WAITING_SECONDS", 60)
    for action, cause in faults.items():
        mood.write_text(action)
        assert visitor.answer("yes").page.status == 200
        assert cause in client.get("/admin/").text
    assert visitor.finish().page.code

    decisions, manifest = exported(run, folder)
    assert decisions.decision.tolist() == [1] * 5 + [0] * 7
    drawn = decisions[decisions.ordering_version == "fallback"]
    assert drawn.position.tolist() == [2, 3, 4, 5, 6]
    assert (1 / drawn.probability).round(6).tolist() == [11, 10, 9, 8, 7]
    for told in (manifest["notes"][0], run("status", folder).output):
        assert "failed 5 times for 1 person" in told


def test_a_hang_holds_up_nobody_else_and_a_mended_class_takes_over(
    moody, backend, served, run, tmp_path
):
    folder, mood = moody
    (folder / "study.toml").write_text(
        (folder / "study.toml").read_text().replace(f'"{MINE}"', f'"{MINE}", "random"')
    )
    server = served(folder, "--workers", 1)
    people = [Visitor(server.client, name).begin() for name in "abcd"]
    hung, gate = tmp_path / "hung", tmp_path / "gate"
    mood.write_text(
        f"pathlib.Path({str(hung)!r}).touch()\n"
        f"while not os.path.exists({str(gate)!r}): time.sleep(0.01)\n"
        "raise KeyError"
    )
    with ThreadPoolExecutor(4) as pool:
        sent = [pool.submit(person.answer, "yes") for person in people[:2]]
        while not hung.exists():
            assert not all(each.done() for each in sent)
            server.client.get("/healthz").raise_for_status()
        # One of these two shares the condition of the person who hangs.
        assert [person.answer("no").page.step for person in people[2:]] == ["2", "2"]
        gate.touch()
        assert [each.result().page.step for each in sent] == ["2", "2"]
    assert "An item was drawn at random" in server.output

    assert "differs" in run("mend", folder, "--reason", "None", code=1).stderr
    (folder / "mine.py").write_text("class Mine:\n    def choose(self, *_): return 99, 1\n")
    assert "unanchor mend" in run("check", folder, code=1).stderr
    assert "Nothing was replaced" in run("mend", folder, "--reason", "A try", code=1).stderr
    (folder / "mine.py").write_text("class Mine:\n    def choose(self, *_): return 0, 1\n")
    run("mend", folder, "--reason", "It broke after a yes")
    assert all(person.answer("yes").finish().page.code for person in people)

    decisions, manifest = exported(run, folder)
    own = decisions[decisions.condition == MINE].groupby("position").ordering_version.agg(set)
    assert "fallback" in own[2] and len(own[3]) == 1 and not own[3] & (own[1] | own[2])
    assert manifest["notes"][1].endswith("It broke after a yes")
    assert manifest["model_sha256"].keys() == {MINE, f"replaced/1/{MINE}"}
    assert "unanchor mend" not in run("status", folder).output


def test_a_frozen_class_that_no_longer_loads_fails_check_yet_is_served(moody, site, run, served):
    folder, mood = moody
    Visitor(site(folder), "ann").begin()
    mood.write_text("missing module")
    (folder / "mine.py").unlink()
    complaint = run("check", folder, code=1).stderr
    assert "No module named 'no_such_module'" in complaint and "frozen copy" in complaint
    assert Visitor(served(folder).client, "bob").begin().answer().page.step == "2"
    assert "failed 2 times" in run("status", folder).output


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (
            "assert all((s > 0) == d for s, d in zip(*history))",
            "for a rater who disagrees with every score",
        ),
        ("assert len(history.scores) < 55", "At item 56 of 60"),
        ("while True: pass", "line 3: was still choosing"),
    ],
)
def test_check_finds_what_only_some_raters_would_meet(tmp_path, monkeypatch, body, complaint):
    if "while" in body:
        monkeypatch.setattr(isolated, "CHOICE_SECONDS", 0.1)
    source = f"class Mine:\n  def choose(self, history, *_):\n    {body}\n    return 0, 1\n"
    (tmp_path / "mine.py").write_text(source)
    assert complaint in condition_problems(MINE, tmp_path, 60)[0]


def test_check_gives_up_on_a_class_that_is_slow_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr(contract, "CHECK_SECONDS", 0)
    (tmp_path / "mine.py").write_text("class Mine:\n  def choose(self, *_): return 0, 1\n")
    assert "too slow to check" in condition_problems(MINE, tmp_path)[0]
