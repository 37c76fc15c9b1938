import os
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import pytest
from sqlalchemy import MetaData, select

from tests.visitor import Visitor
from unanchor.experiments.harness.crowd import Crowd
from unanchor.experiments.harness.servers import UNANCHOR
from unanchor.experiments.harness.site import Site, make_site
from unanchor.store.database import URL_VARIABLE
from unanchor.store.schema import audit
from unanchor.store.study_store import open_store


def every_row(store):
    """All but what a backup and a restore are meant to change."""
    with store.read() as connection:
        metadata = MetaData()
        metadata.reflect(connection)
        return {
            name: [
                {**row, "folder_name": None, "homes": None}
                for row in connection.execute(select(table).order_by(*table.primary_key)).mappings()
                if row.get("action") not in ("backup", "restore")
            ]
            for name, table in metadata.tables.items()
        }


@pytest.fixture
def backup(site, make_study, run, tmp_path):
    client = site(make_study())
    Visitor(client, "ann").finish()
    run("backup", client.folder, "--out", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_a_restored_study_is_the_same_and_carries_on(
    backend, into, site, make_study, run, postgres, tmp_path, monkeypatch
):
    original = site(make_study())
    Visitor(original, "Zoë 007").finish()
    halfway = Visitor(original, "bob").begin().answer("yes")
    Visitor(original, "cy").post(consent="no")
    file, folder = tmp_path / "backups" / "one.zip", tmp_path / "another name"
    said = run("backup", original.folder, "--out", file).stdout
    assert "2 participants, 5 decisions, 2 files" in said
    assert file.stat().st_mode & 0o077 == 0
    with original.store.read() as connection:
        assert connection.execute(select(audit.c.action, audit.c.detail)).all() == [
            ("backup", "one.zip")
        ]

    monkeypatch.setenv(URL_VARIABLE, postgres.new_database() if into == "postgresql" else "")
    assert "2 participants, 5 decisions, 2 files" in run("restore", file, folder).stdout
    assert (folder / "study.db").exists() == (into == "sqlite")
    with open_store(folder) as store:
        assert every_row(store) == every_row(original.store)

    halfway.client = site(folder)
    assert halfway.answer().page.step == "3" and halfway.finish().page.code
    assert Visitor(halfway.client, "dee").finish().page.code


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_backup_under_load_is_one_moment_of_the_study(database, request, run, tmp_path):
    postgres = request.getfixturevalue("postgres") if database == "postgresql" else None
    study = make_site(tmp_path / "study", postgres, items=60, items_per_participant=8)
    with study.serve() as server, Crowd(server.port) as crowd:
        crowd.wait_for_answers(200)
        before = dict(crowd.tally.acknowledged)
        command = [*UNANCHOR, "backup", study.folder, "--out", tmp_path / "live.zip"]
        subprocess.run(command, check=True, env=os.environ | study.env)
        crowd.wait_for_answers(50)
    assert not crowd.tally.failures

    run("restore", tmp_path / "live.zip", tmp_path / "copy")
    stored = Site(tmp_path / "copy").stored()
    assert before.items() <= stored.items() < crowd.tally.acknowledged.items()
    with closing(sqlite3.connect(tmp_path / "copy" / "study.db")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        states = connection.execute(
            "SELECT DISTINCT stage, (SELECT count(*) FROM places WHERE holder = id),"
            " (SELECT count(*) - count(decision) FROM presentations WHERE participant_id = id)"
            " FROM participants"
        )
        assert set(states) <= {("instructions", 1, 0), ("task", 1, 1), ("finished", 1, 0)}
    assert (tmp_path / "copy" / "study.db").stat().st_mode & 0o077 == 0


def test_the_folder_is_copied_without_caches_credentials_or_earlier_backups(backup, run, tmp_path):
    folder, elsewhere = tmp_path / "study", tmp_path / "pictures"
    for path in (folder / ".unanchor/cache", folder / ".env", folder / "a/b.txt", elsewhere / "c"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("text")
    (folder / "linked").symlink_to(elsewhere)
    (folder / "a" / "loop").symlink_to(folder)
    shutil.copy(backup, folder / "earlier.zip")
    run("backup", folder, "--out", folder / "later.zip")
    with zipfile.ZipFile(folder / "later.zip") as archive:
        names = sorted(archive.namelist())
    assert names == ["a/b.txt", "items.csv", "linked/c", "study.db", "study.toml"]


def test_an_item_file_outside_the_folder_is_pointed_out(site, make_study, run, tmp_path):
    folder = make_study(items={"file": "../items.csv"})
    (folder / "items.csv").rename(tmp_path / "items.csv")
    site(folder)
    result = run("backup", folder, "--out", tmp_path / "backup.zip")
    assert "../items.csv is not in the backup" in result.stderr


def test_a_mistake_in_study_toml_does_not_stand_in_the_way_of_a_backup(backup, run, tmp_path):
    (tmp_path / "study" / "study.toml").write_text("title = ")
    assert "4 decisions" in run("backup", tmp_path / "study", "--out", tmp_path / "b.zip").stdout


def test_nothing_is_overwritten(backup, run, postgres, tmp_path, monkeypatch):
    folder, content = tmp_path / "study", backup.read_bytes()
    assert "already exists" in run("backup", folder, "--out", backup, code=1).stderr
    assert backup.read_bytes() == content
    assert "not empty" in run("restore", backup, folder, code=1).stderr

    monkeypatch.setenv(URL_VARIABLE, postgres.new_database())
    run("restore", backup, tmp_path / "first")
    assert "already holds a study" in run("restore", backup, tmp_path / "second", code=1).stderr
    assert not (tmp_path / "second").exists()


def repack(backup, **members):
    with zipfile.ZipFile(backup) as old:
        kept, mark = {name: old.read(name) for name in old.namelist()}, old.comment
    with zipfile.ZipFile(backup, "w") as new:
        new.comment = mark
        for name, content in (kept | members).items():
            new.writestr(name, content)


DAMAGE = {
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:-100]),
    "altered": lambda file: file.write_bytes(
        file.read_bytes()[:2000] + bytes(50) + file.read_bytes()[2050:]
    ),
    "empty": lambda file: file.write_bytes(b""),
    "no database inside": lambda file: repack(file, **{"study.db": "Dear diary. " * 500}),
    "an empty database": lambda file: repack(file, **{"study.db": ""}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_backup_is_refused_and_leaves_nothing(damage, backup, run, tmp_path):
    DAMAGE[damage](backup)
    assert str(backup) in run("restore", backup, tmp_path / "copy", code=1).stderr
    assert not (tmp_path / "copy").exists()


def test_a_backup_writes_nowhere_but_its_folder(backup, run, tmp_path):
    repack(backup, **{"../stray.txt": "text"})
    run("restore", backup, tmp_path / "copy")
    assert not (tmp_path / "stray.txt").exists()
