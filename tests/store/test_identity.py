"""A command acts on the study that its folder holds, and a copy acts on nothing."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.researcher import Researcher
from tests.visitor import Visitor
from unanchor.store.database import URL_VARIABLE
from unanchor.store.homes import Home
from unanchor.store.study_store import open_store

STEERING = (["serve", "--port", 0], ["status"], ["pause"], ["stop"], ["resume"], ["pay", "--yes"])
STEERING += (["extend", "--yes"], ["launch", "--to", "link", "--yes"], ["unfreeze", "ann"])


@pytest.fixture
def live(site, make_study):
    client = site(make_study(participants=6))
    Visitor(client, "ann").finish()
    return client


@pytest.fixture
def stopped(live, cleanup):
    """The folder of a study that has been served, and no longer is."""
    cleanup.close()
    return live.folder


@pytest.fixture
def exported(run, tmp_path_factory):
    def exported(folder):
        run("export", folder, "--out", out := tmp_path_factory.mktemp("export") / "out")
        return len(pd.read_csv(out / "decisions.csv"))

    return exported


def study_in(folder):
    with open_store(folder) as store:
        return store.study()


def raise_target(folder):
    path = folder / "study.toml"
    path.write_text(path.read_text().replace("participants = 6", "participants = 500"))


def test_a_copy_reads_but_neither_spends_nor_steers(live, run, exported, tmp_path):
    copy = shutil.copytree(live.folder, tmp_path / "elsewhere" / "study")
    for command, *options in STEERING:
        refusal = run(command, copy, *options, code=1).stderr
        assert f"is a copy of the study that was at {live.folder}" in refusal, command
    assert exported(copy) == 4
    run("backup", copy, "--out", tmp_path / "backup.zip")
    assert "still being served" in run("claim", copy, "--moved", code=1).stderr
    assert "keeps the data" in run("erase", copy, "ann", "--yes").stderr
    run("pause", live.folder)


def test_a_renamed_folder_is_the_study_and_a_copy_under_its_old_name_is_not(stopped, run):
    renamed = stopped.rename(stopped.with_name("renamed"))
    shutil.copytree(renamed, stopped)
    run("pause", renamed)
    assert "is a copy" in run("pause", stopped, code=1).stderr


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ({"path": "/study"}, True),  # a container's volume
        ({"device": 9, "settings_changed": 9}, True),  # an edit and a reboot
        ({"device": 9, "inode": 9}, True),  # a file system that numbers its files anew
        ({"inode": 9, "settings_changed": 9}, False),  # the same path on another machine
        ({"path": "/snapshots/study", "device": 9}, False),
    ],
)
def test_a_folder_is_known_however_it_is_mounted(change, is_same):
    home = Home("/home/me/study", 1, 2, 3)
    assert home.is_same_folder(home._replace(**change)) == is_same


def test_only_one_of_two_folders_is_the_study_after_a_move(stopped, run, site, cleanup, tmp_path):
    stale = shutil.copytree(stopped, tmp_path / "stale")
    Visitor(site(stopped), "bob").finish()
    cleanup.close()
    assert "that this copy lacks" in run("claim", stale, "--moved", code=1).stderr

    first, moved = (shutil.copytree(stopped, tmp_path / name) for name in ("first", "moved"))
    run("claim", first, "--moved")
    assert "counts as a copy" in run("claim", moved, "--moved").stdout
    assert "already" in run("claim", moved, "--moved").stdout
    assert f"was at {first}" in run("stop", stopped, code=1).stderr
    assert f"was at {moved}" in run("stop", first, code=1).stderr
    assert Visitor(site(moved), "ann").page.code


def test_a_copy_that_is_a_new_study_shares_nothing_and_destroys_nothing(
    live, run, site, exported, tmp_path
):
    copy = shutil.copytree(live.folder, tmp_path / "copy")
    assert "not a copy" in run("claim", live.folder, "--new", code=1).stderr
    run("claim", copy, "--new")
    new, old = site(copy).store.study(), live.store.study()
    assert not new.frozen_at and not {new.uid, new.secret} & {old.uid, old.secret}
    (kept,) = copy.glob("*.zip")
    run("restore", kept, tmp_path / "back")
    assert exported(tmp_path / "back") == 4
    run("pause", tmp_path / "back")


def test_a_copy_of_a_study_that_has_not_begun_just_gets_its_own_keys(site, make_study, tmp_path):
    original = site(make_study())
    new = site(shutil.copytree(original.folder, tmp_path / "copy")).store.study()
    old = original.store.study()
    assert not {new.uid, new.secret, new.trial_key} & {old.uid, old.secret, old.trial_key}


def test_a_released_study_belongs_to_the_folder_that_opens_it_first(run, tmp_path):
    first = shutil.copytree(Path(__file__).parents[1] / "fixtures/0.1.0/study", tmp_path / "first")
    study_in(first)
    copy = shutil.copytree(first, tmp_path / "copy")
    run("pause", first)
    assert "is a copy" in run("pause", copy, code=1).stderr


def test_a_shell_that_names_the_wrong_database_is_refused(
    site, make_study, run, postgres, monkeypatch, tmp_path
):
    folder = site(make_study()).folder
    monkeypatch.setenv(URL_VARIABLE, postgres.new_database())
    Visitor(site(folder), "ann").finish()
    commands = (["stop"], ["pay", "--yes"], ["backup", "--out", tmp_path / "backup.zip"])
    for url, cause in (("", f"{URL_VARIABLE} is not set"), (postgres.new_database(), "no study")):
        monkeypatch.setenv(URL_VARIABLE, url)
        for command, *options in (*commands, ["serve", "--port", 0]):
            refusal = run(command, folder, *options, code=1).stderr
            assert cause in refusal and "postgresql" in refusal


def test_a_study_under_way_in_its_folder_is_not_started_again_elsewhere(
    live, run, postgres, monkeypatch
):
    monkeypatch.setenv(URL_VARIABLE, postgres.new_database())
    assert "its study is in study.db" in run("serve", live.folder, "--port", 0, code=1).stderr


def test_folders_of_one_name_share_a_database_only_while_they_agree(
    site, make_study, run, postgres, monkeypatch, tmp_path
):
    monkeypatch.setenv(URL_VARIABLE, postgres.new_database())
    folder = make_study(participants=6)
    twin, other = (shutil.copytree(folder, tmp_path / host / "study") for host in "ab")
    first = site(folder)
    Visitor(first, "ann").finish()

    raise_target(other)
    for command, *options in (*STEERING, ["export", "--out", tmp_path / "out"]):
        refusal = run(command, other, *options, code=1).stderr
        assert "differs in study.toml: participants" in refusal, command
    for stranger in (twin, shutil.copytree(folder, tmp_path / "later" / "study")):
        assert "never served it" in run("stop", stranger, code=1).stderr
    second = site(twin)
    assert Visitor(second, "ann").page.code
    run("pause", twin)

    raise_target(twin)
    assert "differs in" in run("resume", twin, code=1).stderr
    assert "differs in" in Researcher(second).post("control", 409, change="resume").text
    assert first.store.study().target == 6
    run("claim", twin, "--moved")
    run("resume", twin)
    run("pause", folder)
    assert first.store.study().target == 500


def assert_refuses_answers(client, visitor):
    assert visitor.answer().page.status == 503
    assert Visitor(client, "newcomer").post(consent="yes").page.status == 503
    assert client.get("/healthz").status_code == 503


def test_a_replaced_database_takes_no_answer_and_every_earlier_one_is_rescued(
    live, run, cleanup, exported, tmp_path
):
    file, visitor = live.folder / "study.db", Visitor(live, "bob").begin().answer()
    subprocess.run(["cp", file, tmp_path / "synced"], check=True)
    (tmp_path / "synced").replace(file)
    assert_refuses_answers(live, visitor)
    cleanup.close()
    assert "Every answer is in study.db.rescued" in run("status", live.folder, code=1).stderr
    for ending in ("", "-wal", "-shm"):
        Path(f"{file}{ending}").unlink(missing_ok=True)
    Path(f"{file}.rescued").rename(file)
    assert exported(live.folder) == 5


def test_a_database_overwritten_by_an_older_copy_takes_no_answer(live, run, tmp_path):
    file, visitor = live.folder / "study.db", Visitor(live, "bob").begin()
    subprocess.run(["cp", file, tmp_path / "older"], check=True)
    with live.store.connect() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    assert visitor.answer().page.status == 200
    subprocess.run(["cp", tmp_path / "older", file], check=True)
    assert visitor.answer().page.status == 503
    assert "restore a backup" in run("status", live.folder, code=1).stderr


def test_a_moved_folder_takes_no_answer_until_it_is_back(live, exported, caplog):
    visitor = Visitor(live, "bob").begin()
    item, moved = visitor.page, live.folder.rename(live.folder.with_name("moved"))
    assert_refuses_answers(live, visitor)
    assert "was moved or deleted" in caplog.text
    moved.rename(live.folder)
    assert visitor.post(item, answer="no").finish().page.code
    assert exported(live.folder) == 8


def test_a_copy_without_its_log_is_refused_unless_the_server_had_stopped(
    live, run, cleanup, exported, tmp_path
):
    def copy_to(name):
        subprocess.run(["cp", "-r", live.folder, tmp_path / name], check=True)
        for file in (tmp_path / name).glob("study.db-*"):
            file.unlink()
        return tmp_path / name

    early = copy_to("early")
    for _ in range(2):
        refusal = run("export", early, "--out", tmp_path / "out", code=1).stderr
        assert "without study.db-wal" in refusal
    cleanup.close()
    assert exported(copy_to("late")) == 4


def test_a_read_only_folder_is_exported_whole_and_left_alone(live, run, tmp_path, monkeypatch):
    subprocess.run(["cp", "-r", live.folder, copy := tmp_path / "archive"], check=True)
    subprocess.run(["chmod", "-R", "a-w", copy], check=True)
    before = {file: file.read_bytes() for file in copy.glob("study.db*")}
    # In a user namespace of its own, root has to respect permissions too.
    unanchor = ["unshare", "--user"] * (os.geteuid() == 0) + [sys.executable, "-m", "unanchor"]
    subprocess.run([*unanchor, "export", copy, "--out", tmp_path / "out"], check=True)
    assert len(pd.read_csv(tmp_path / "out" / "decisions.csv")) == 4
    monkeypatch.setattr("os.access", lambda _path, mode: mode != os.W_OK)
    assert "is read-only" in run("erase", copy, "ann", "--yes", code=1).stderr
    assert {file: file.read_bytes() for file in copy.glob("study.db*")} == before
    subprocess.run(["chmod", "-R", "u+w", copy], check=True)


def test_a_researcher_can_undo_their_own_tries_but_nobody_elses(backend, live, run, site, tmp_path):
    Visitor(live, "me").begin()
    Visitor(live, "shy").post(consent="no")
    assert "frozen by ann, me." in run("unfreeze", live.folder, code=1).stderr
    assert "frozen by ann." in run("unfreeze", live.folder, "me", code=1).stderr
    assert "3 visits are now trial runs" in run("unfreeze", live.folder, "me", "ann").stdout
    run("export", live.folder, "--mode", "trial", "--out", tmp_path / "out")
    assert len(pd.read_csv(tmp_path / "out" / "decisions.csv")) == 4

    (live.folder / "consent.md").write_text("New words.")
    again = site(live.folder)
    assert "New words." in Visitor(again, "ann").page.html
    Visitor(again, "ann").finish()
    assert json.loads(run("status", live.folder, "--json").stdout)["complete"] == 1
