import json
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, select, text

from tests.fixtures.release.records import (
    ACCOUNTS,
    choices,
    moved_copy,
    read_text_table,
    resume,
    welcome,
)
from tests.visitor import Visitor
from unanchor import __version__
from unanchor.store import schema
from unanchor.store.database import URL_VARIABLE
from unanchor.store.schema import payments
from unanchor.store.study_store import open_store
from unanchor.study.folder import open_folder
from unanchor.tasks.publishing import publish

RELEASES = sorted((Path(__file__).parents[1] / "fixtures").glob("[0-9]*"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def opened(release, name, scratch):
    """A folder of 0.1.0 does not know where it was, so it needs no claim."""
    copy = shutil.copytree if release.name == "0.1.0" else moved_copy
    return copy(release / name, scratch / name)


def test_the_migrations_build_exactly_the_tables_that_the_code_declares(backend, make_study):
    with open_store(make_study(), create=True) as store, store.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, schema.metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(backend, make_study, run, tmp_path):
    folder, out = make_study(), tmp_path / "out"
    with open_store(folder, create=True) as store:
        publish(store, open_folder(folder))
        with store.write() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    def state():
        if backend == "sqlite":
            return {file.name: file.read_bytes() for file in folder.glob("study.db*")}
        with store, store.read() as connection:
            tables = MetaData()
            tables.reflect(connection)
            return {name: connection.execute(t.select()).all() for name, t in tables.tables.items()}

    before = state()
    for command, *options in (
        ["serve", "--port", 0],
        ["check"],
        ["status"],
        ["pause"],
        ["pay"],
        ["analyze"],
        ["export", "--out", out],
        ["backup", "--out", out],
    ):
        assert "newer release" in run(command, folder, *options, code=1).stderr, command
    assert state() == before and not out.exists()


@each_release
def test_a_study_of_every_release_opens_resumes_and_exports_whole(
    release, backend, site, run, tmp_path, monkeypatch
):
    expected = json.loads((release / "expected.json").read_text())
    with monkeypatch.context() as patch:
        patch.delenv(URL_VARIABLE, raising=False)
        folder = opened(release, "study", tmp_path)
        run("backup", folder, "--out", tmp_path / "backup.zip")
    if backend == "postgresql":
        run("restore", tmp_path / "backup.zip", folder := tmp_path / "moved")

    def exported(name):
        run("export", folder, "--out", tmp_path / name, "--with-ids")
        read = partial(pd.read_csv, keep_default_na=False)
        people = read(tmp_path / name / "participants.csv").set_index("participant")
        decisions = read(tmp_path / name / "decisions.csv").sort_values("position")
        return {
            people.worker_id[who]: [
                [f"Item {row.item}", "yes" if row.decision else "no"] for row in rows.itertuples()
            ]
            for who, rows in decisions.groupby("participant")
        }

    assert exported("before") == expected["answers"]
    client = site(folder)
    with client.store.read() as connection:
        ledger = connection.execute(select(payments.c.status, payments.c.cents)).all()
    assert ledger == [("paid", 150)] * len(expected["paid"])
    for name, code in expected["codes"].items():
        assert Visitor(client, name).page.code == code
    for name, screen in expected["screens"].items():
        visitor = Visitor(client, name)
        assert visitor.page.item[0] == screen
        assert visitor.finish().post(q_notes="None").page.code
        expected["answers"][name] += [[texts[0], answer] for texts, answer in visitor.seen]
    assert exported("after") == expected["answers"]
    assert Visitor(client, "newcomer").begin().page.step == "quiz-0"


def test_this_release_has_left_a_study_for_later_ones():
    assert __version__ in [release.name for release in RELEASES]


def cut_to(released, today):
    """`today` without the keys that later releases have added."""
    if isinstance(released, dict) and isinstance(today, dict):
        return {key: cut_to(released[key], today[key]) for key in released.keys() & today.keys()}
    if isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        return list(map(cut_to, released, today))
    return today


class Stored:
    """A copy of a released study, beside what that release made of it."""

    def __init__(self, folder, records, run):
        self.folder, self.records, self.run = folder, records, run
        self.record = json.loads((records / "record.json").read_text())

    def export(self, name, *options):
        self.run("export", self.folder, "--out", out := self.folder.with_name(name), *options)
        return out

    def assert_whole(self):
        checked = self.run("check", self.folder).stdout
        out = self.export("export", "--mode", self.record["mode"], "--with-ids")
        for file in self.records.glob("*.csv"):
            released, today = read_text_table(file), read_text_table(out / file.name)
            if file.name == "codebook.csv":  # its explanations may be reworded
                assert set(released.column) <= set(today.column)
            else:
                pd.testing.assert_frame_equal(today[released.columns], released, obj=file.name)
        released, today = (
            json.loads((place / "manifest.json").read_text()) for place in (self.records, out)
        )
        for key in ("unanchor_version", "exported_at", "notes", "files"):
            released[key] = today[key]
        assert cut_to(released, today) == released
        if released["frozen_at"]:
            assert released["fingerprint"] in checked
        self.assert_same_accounts()

    def assert_same_accounts(self):
        with open_store(self.folder) as store, store.read() as connection:
            for table, query in ACCOUNTS.items():
                rows = [dict(row) for row in connection.execute(text(query)).mappings()]
                assert cut_to(self.record[table], rows) == self.record[table]
        if spend := self.record.get("spend"):
            status = json.loads(self.run("status", self.folder, "--json").stdout)
            # Release 0.1.0 left what is owed on a link out of what is committed.
            assert status["spend"]["paid"] == spend["paid"]
            assert status["spend"]["budget"] == spend["budget"]

    def assert_resumes(self, client):
        screens = resume(client, self.records)
        assert screens and screens == self.record["screens"]
        assert choices(self.export("after")) == self.record["choices"]


@pytest.fixture
def stored(release, run, tmp_path):
    def stored(name):
        return Stored(opened(release, name, tmp_path), release / "records" / name, run)

    return stored


@each_release
def test_a_released_study_exports_every_value_that_it_did(stored):
    stored("study").assert_whole()


@each_release
def test_released_images_weights_and_a_custom_ordering_show_the_same_screens(stored, site):
    study = stored("images")
    study.assert_whole()
    study.assert_resumes(site(study.folder))


@each_release
def test_a_released_evidence_study_resumes_and_keeps_its_pilot_out(stored, site):
    study = stored("evidence")
    study.assert_whole()
    study.assert_resumes(client := site(study.folder))
    assert "consent" in Visitor(client, "newcomer").page.buttons
    assert "consent" not in Visitor(client, "pilot-0").page.buttons


@each_release
def test_a_released_rehearsal_is_kept_and_unfrozen_weights_choose_as_they_did(stored, site, run):
    study = stored("unfrozen")
    study.assert_whole()
    assert welcome(site(study.folder), study.folder, run) == study.record["newcomers"]


@each_release
def test_a_released_backup_restores_whole(release, backend, site, run, tmp_path):
    run("restore", release / "backup.zip", folder := tmp_path / "restored")
    for file in (release / "images").rglob("*.*"):
        if file.name != "study.db":
            assert (folder / file.relative_to(release / "images")).read_bytes() == file.read_bytes()
    study = Stored(folder, release / "records" / "images", run)
    study.assert_whole()
    study.assert_resumes(site(folder))


@each_release
def test_nobody_in_a_released_ledger_is_paid_again(stored, run, tmp_path):
    study = stored("images")

    def owed():
        run("pay", study.folder, "--out", plan := tmp_path / "plan.csv")
        cells = set(read_text_table(plan).to_numpy().flat)
        plan.unlink()
        # Whether those half-way are owed a part yet depends on today's date.
        return {cell for cell in cells if cell.startswith(("finishes", "withdraws"))}

    assert owed() == {"finishes-3", "withdraws-owed"}
    run("pay", study.folder, "--yes")
    study.assert_same_accounts()
    run("pay", study.folder, "--yes", "--mark-paid=finishes-3", "--mark-paid=withdraws-owed")
    assert owed() == set()
    # Three rewards of 1.50, and part payments for 3 and for 5 of 8 items.
    assert json.loads(run("status", study.folder, "--json").stdout)["spend"]["paid"] == "6.01"
