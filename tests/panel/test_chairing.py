import html
import re

import pytest

from tests.panel.conftest import Panel, Reviewer, write_files, write_panel
from unanchor.errors import UnanchorError
from unanchor.study.folder import open_folder
from unanchor.tasks.publishing import publish


@pytest.mark.parametrize("how", ["withdraw", "exclude", "erase"])
def test_reviews_that_no_longer_count_are_made_good(panel, run, how):
    study = panel(4, reviews_per_item=2)
    ada, *others = (each.work() for each in study.join(*"abc"))
    chair = study.chair()
    if how == "withdraw":
        ada.post(withdraw="yes")
    elif how == "exclude":
        chair.post("exclude", id=chair.person("a").pseudonym, reason="Careless")
    else:
        run("erase", study.folder, "a", "--yes")
    assert not ada.open().file
    assert "Files are waiting for reviewers who had finished" in chair.read()
    assert [each.open().work() for each in others] and study.coverage() == {2: 4}


def test_a_leavers_share_is_divided_among_those_who_had_finished(panel):
    study = panel(12, reviews_per_item=1, keep_share_days=30)
    *people, leaver = study.join(*"abcd")
    assert [len(each.work().seen) for each in people] == [3, 3, 3]
    chair = study.chair()
    for _ in range(2):
        chair.post("hand-on", id=chair.person("d").pseudonym)
    assert "passed your remaining files" in leaver.open().page.html
    assert [len(each.open().work().seen) for each in people] == [4, 4, 4]
    chair.post("hand-on", id=chair.person("d").pseudonym, undo="yes")
    assert [action for _, action, _ in chair.actions()] == ["hand on share", "take back reviewer"]


def test_late_files_come_in_on_record_and_read_ones_cannot_change(backend, panel, run):
    study = panel(3, reviews_per_item=1)
    [ada], file = study.join("ada"), study.folder / "files.csv"
    opened, original = ada.file, file.read_text()
    for edit in (original.replace(f"File {opened}", "Other"), original.replace(opened, "g")):
        file.write_text(edit)
        with pytest.raises(UnanchorError, match=f'cannot change or go: "{opened}"'):
            publish(study.store, open_folder(study.folder))
    write_files(study.folder, 4)
    unread = "f0" if opened != "f0" else "f1"
    file.write_text(file.read_text().replace(f"Text {unread[1]}", "Rewritten"))
    assert 'added "f3"' in " ".join(run("check", study.folder).output.split())
    publish(study.store, open_folder(study.folder))
    assert ada.work().page.code and study.coverage() == {1: 4}

    write_files(study.folder, 5)
    file.write_text(file.read_text().replace(f"Text {unread[1]}", "Rewritten"))
    chair = study.chair()
    chair.post("take-in-items")
    assert "has not changed" in chair.post("take-in-items").text
    assert ada.open().file == "f4" and ada.work().page.code
    assert [detail.partition(" (")[0] for *_, detail in chair.actions()] == [
        f'added "f3"; changed "{unread}"',
        'added "f4"',
    ]
    write_panel(study.folder, 6, reviews_per_item=2)
    assert "frozen" in chair.post("take-in-items", 409).text


def test_the_chair_queues_the_reviews_that_the_ranking_asks_for(panel):
    study = panel(8, reviews_per_item=2)
    people, chair = study.join(*"abcd"), study.chair()
    for number, who in enumerate(people):
        who.work(answer=lambda file, number=number: 1 + (int(file[1:]) + number) // 2)
    page = chair.post("ranking", top=3, more=2).text
    ticked = [html.unescape(value) for value in re.findall(r'value="([^"]+)" checked', page)]
    for _ in range(2):
        chair.post("queue-reviews", review=ticked)
    assert len(ticked) == 2 and "2 further reviews are queued" in chair.read()
    assert [each.open().work() for each in people] and study.coverage() == {2: 6, 3: 2}
    chair.post("queue-reviews", review=ticked)  # from the same old page
    chair.post("queue-reviews", review=["99:f0"])
    chair.post("cancel-reviews")
    assert "Reviews 18 of 18" in chair.read()
    for name in ("try", "recruitment", "results", "participants", "ranking"):
        assert " of 0" not in chair.read(name)
    assert "Every item" in chair.read("participant", id=chair.person("a").pseudonym)


def test_trial_runs_have_their_own_queue_and_a_restored_panel_goes_on(
    backend, panel, run, site, tmp_path, monkeypatch
):
    study = panel(3, reviews_per_item=1)
    study.join("try", trial=study.store.study().trial_key)[0].work()
    assert not study.store.study().frozen_at and len(study.table(mode="trial")) == 3
    [ada] = study.join("ada")
    ada.work(1).post(act="conflict")
    write_files(study.folder, 4)
    study.chair().post("take-in-items")
    run("backup", study.folder, "--out", tmp_path / "backup.zip")
    monkeypatch.delenv("UNANCHOR_DATABASE_URL", raising=False)
    run("restore", tmp_path / "backup.zip", tmp_path / "restored")
    restored = Panel(site(tmp_path / "restored"))
    assert len(Reviewer(restored.client, "ada").work().seen) == 2
    assert restored.join("bob")[0].work() and restored.coverage() == {1: 4}


def test_what_a_panel_cannot_use_is_refused_and_the_template_runs(run, tmp_path):
    keys = {"conditions": ["random", "fixed"], "gold": {"items": ["f1"]}}
    folder = write_panel(tmp_path / "panel", 3, quality={"exclude": ["too_fast"]}, **keys)
    output = run("check", folder, code=1).output
    assert all(f"{key}: a " in output for key in ("conditions", "gold.items", "quality.exclude"))
    output = run("check", write_panel(folder, 3, task="sequence"), code=1).output
    assert output.count("this key is required") == 3
    run("new", tmp_path / "grants", "--template", "panel")
    assert "read by 3 reviewers" in run("check", tmp_path / "grants").output
    assert "no experiment to plan" in run("preregister", tmp_path / "grants", code=1).output
