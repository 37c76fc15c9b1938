import json

import pytest
import tomlkit

from tests.researcher import Researcher
from tests.visitor import Visitor
from unanchor.results.analysis import read_study_log

FAILING = """
import os

class Own:
    def choose(self, history, remaining, rng):
        assert not os.path.exists(os.environ["BREAK_IF_EXISTS"])
        return 0, 1.0
"""


def edit(folder, **keys):
    path = folder / "study.toml"
    path.write_text(tomlkit.dumps(tomlkit.parse(path.read_text()).unwrap() | keys))


def fill(client, count, start=0):
    for number in range(start, start + count):
        Visitor(client, f"p{number}").finish(lambda texts: "yes" if "3" in texts[0] else "no")


def departures(folder):
    return " ".join(read_study_log(folder).study.departures)


def test_the_document_holds_the_plan_and_a_faithful_study_has_no_departure(make_study, site, run):
    folder = make_study(participants=2, title="A *b*\n# <i>", quality={"exclude": ["away"]})
    run("preregister", folder, "--sample", "included", "--hypothesis", "It helps.")
    text = (folder / "preregistration.md").read_text()
    fingerprint = run("check", folder).stdout.split("Fingerprint")[1].split()[0]
    assert text.startswith("# Preregistration: A \\*b\\* \\# \\<i\\>\n")
    for part in (fingerprint, "**accuracy**", "**2 finished", "Away in another tab", "It helps."):
        assert part in text
    assert not (folder / "study.db").exists()

    fill(site(folder), 2)
    study = read_study_log(folder).study
    assert (study.plan.primary, study.plan.sample, study.departures) == ("accuracy", "included", [])


def test_a_second_run_changes_nothing_and_a_change_needs_an_amendment(make_study, site, run):
    folder = make_study(participants=2)
    run("preregister", folder, "--primary", "context")
    first = (folder / "preregistration.md").read_bytes()
    assert "Nothing has changed" in run("preregister", folder).stdout

    edit(folder, question="Would you buy it?")
    assert "--amend" in run("check", folder).stdout
    refusal = run("preregister", folder, code=1).stderr
    assert "question was 'Would you like it?' and is 'Would you buy it?'" in refusal
    run("preregister", folder, "--amend")
    assert (folder / "preregistration.md").read_bytes() == first
    assert "## Amendment" in (folder / "preregistration-2.md").read_text()

    fill(site(folder), 2)
    study = read_study_log(folder).study
    assert (study.plan.primary, study.departures) == ("context", [])


def test_every_kind_of_departure_is_named(make_study, site, run):
    folder = make_study(participants=4)
    run("preregister", folder)
    edit(folder, participants=3, seed=5, recruitment={"reward": "2.00"})
    (folder / "instructions.md").write_text("Say yes.")
    client = site(folder)
    fill(client, 2)
    run("export", folder, "--out", folder / "peek")
    fill(client, 1, start=2)
    run("export", folder, "--out", folder / "after")
    researcher = Researcher(client)
    researcher.post("exclude", id=researcher.person("p0").pseudonym, reason="odd")
    run("preregister", folder, "--amend", "--primary", "streak")
    with (folder / "preregistration.md").open("a") as document:
        document.write("We always expected this.")

    named = departures(folder)
    for part in (
        "instructions.md was added",
        "seed was not set and is 5",
        "recruitment.reward was not set and is 2",
        "participants was 4 and is 3",
        "the fingerprint was",
        "ended with 3 places filled, not 4",
        "after data collection began",
        "primary was “accuracy” and is “streak”",
        "preregistration.md was edited",
        "A researcher excluded 1 participant",
        "read 1 time before the last answer",
    ):
        assert part in named
    assert read_study_log(folder).study.plan.primary == "accuracy"


def test_a_late_lost_or_damaged_preregistration_is_said_to_be_so(make_study, site, run):
    folder = make_study(participants=2)
    fill(site(folder), 2)
    assert "2 had consented" in run("preregister", folder).stderr
    assert "Data collection had begun" in (folder / "preregistration.md").read_text()
    assert departures(folder) == "It was written after 2 participants had consented."

    record = folder / "preregistration.json"
    record.write_text(json.dumps([{"plan": 1}]))
    assert departures(folder).startswith("preregistration.json: is damaged")
    record.unlink()
    assert "is not in its folder" in departures(folder)
    assert "never replaced" in run("preregister", folder, code=1).stderr
    edit(folder, seed=1)
    assert "frozen" in run("preregister", folder, code=1).stderr


@pytest.mark.parametrize(
    ("keys", "options", "said"),
    [
        ({"conditions": ["random"]}, ["--primary", "accuracy"], "needs a second condition"),
        ({"response": {"kind": "scale"}}, ["--primary", "streak"], 'of "scale" answers'),
        ({}, ["--primary", "agreement"], "This study can have: accuracy, order_induced_error"),
        ({}, ["--reference", "heuristc"], '"heuristic"'),
        ({}, ["--arm", "Random"], "is the reference"),
    ],
)
def test_a_plan_that_the_study_cannot_meet_is_refused(make_study, run, keys, options, said):
    folder = make_study(**keys)
    assert said in run("preregister", folder, *options, code=1).stderr
    assert not list(folder.glob("prereg*"))


def test_a_launch_warns_of_a_change_before_it_freezes_the_study(make_study, run, served):
    folder = make_study()
    (folder / "consent.md").write_text("You will judge four reviews.")
    run("preregister", folder)
    edit(folder, seed=3)
    launch = ("launch", folder, "--to", "link", "--public-url", served(folder).url)
    assert "seed was not set and is 3" in run(*launch, input="n\n", code=1).stderr


def test_an_ordering_that_failed_is_a_departure(make_study, site, run, tmp_path, monkeypatch):
    monkeypatch.setenv("BREAK_IF_EXISTS", str(tmp_path / "break"))
    folder = make_study(conditions=["own.py:Own"], participants=1)
    (folder / "own.py").write_text(FAILING)
    run("preregister", folder)
    client = site(folder)
    (tmp_path / "break").touch()
    fill(client, 1)
    assert "the ordering failed" in departures(folder)
