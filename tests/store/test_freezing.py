import pytest

from tests.visitor import Visitor
from unanchor.errors import UnanchorError
from unanchor.store.study_store import open_store
from unanchor.study import wording
from unanchor.study.folder import open_folder
from unanchor.tasks import build
from unanchor.tasks.publishing import publish

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def frozen(site, make_study):
    client = site(make_study())
    Visitor(client, "ann").begin()
    return client


def test_a_draft_can_be_edited_and_a_trial_keeps_the_version_it_began_with(site, make_study):
    client = site(make_study())
    trial = Visitor(client, trial=client.store.study().trial_key).begin()
    publish(client.store, open_folder(make_study(question="Another question?")))
    assert "Would you like it?" in trial.answer().page.html
    assert "Another question?" in Visitor(client, "ann").begin().page.html


def test_consent_to_a_text_that_has_since_changed_is_asked_again(site, make_study):
    client = site(make_study())
    visitor = Visitor(client, "ann")
    (client.folder / "consent.md").write_text("New terms")
    publish(client.store, open_folder(client.folder))
    assert "New terms" in visitor.post(consent="yes").page.html
    assert visitor.post(consent="yes").page.step == "instructions"


def test_edits_after_the_first_consent_are_named_with_the_way_forward(frozen, make_study, run):
    folder = make_study(question="Another?", items={"show": ["text"]})
    (folder / "consent.md").write_text("New terms")
    with (folder / "items.csv").open("a") as file:
        file.write("i99,New,New,5,1\n")
    changed = "consent.md, items.csv, study.toml: items.show, study.toml: question. Undo"
    for command in ("check", "serve"):
        error = run(command, folder, *(["--port", 0] if command == "serve" else []), code=1).stderr
        assert changed in error and "--from" in error


def test_the_target_can_rise_but_not_fall(frozen, make_study):
    for participants in (20, 4):
        publish(frozen.store, open_folder(make_study(participants=participants)))
        assert frozen.store.study().target == 20


def test_an_upgrade_or_a_lost_file_changes_nothing(frozen, site, monkeypatch):
    fingerprint = frozen.store.study().fingerprint
    monkeypatch.setitem(wording.WORDING, "yes", "Yep")
    monkeypatch.setattr(build, "__version__", "99")
    (frozen.folder / "items.csv").unlink()
    restarted = site(frozen.folder)
    assert restarted.store.study().fingerprint == fingerprint
    assert ">Yes<" in Visitor(restarted, "ann").page.html


def test_another_study_never_opens_this_ones_database(frozen, make_study, backend):
    message = "nobody has taken part" if backend == "sqlite" else "a database of its own"
    with pytest.raises(UnanchorError, match=message):
        open_store(make_study("other"))
