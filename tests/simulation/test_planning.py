import pandas as pd
import pytest

from unanchor.analysis.models.effects import order_effect
from unanchor.results.log import study_log
from unanchor.simulation.reference import REFERENCE
from unanchor.simulation.simulate import simulate_study
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot

LAST = """
class Last:
    def choose(self, history, remaining, rng):
        return len(remaining) - 1, 1.0
"""


@pytest.fixture
def snapshot(make_study):
    return build_snapshot(open_folder(make_study(items_per_participant=20)))


def test_simulate_writes_a_marked_log_of_matched_lists_and_overwrites_nothing(make_study, run):
    folder = make_study(
        conditions=["random", "planner", "last.py:Last"], items_per_participant=[3, 6]
    )
    (folder / "last.py").write_text(LAST)
    assert "Order-induced error" in run("simulate", folder, "--participants", 10).stdout
    path = folder / "simulations/simulated-1.csv"
    log = pd.read_csv(path)
    assert log["participant"].nunique() == 10 and (log["simulated"] == 1).all()
    lists = log.groupby(["list", "participant"])["item"].agg(lambda items: " ".join(sorted(items)))
    assert (lists.groupby("list").nunique() == 1).all()
    assert not log.duplicated(["participant", "item"]).any()
    custom = log[log["condition"] == "last.py:Last"]
    assert custom.groupby("participant")["item"].is_monotonic_decreasing.all()
    assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert "Simulated data" in run("analyze", path).stdout
    assert "already exists" in run("simulate", folder, "--out", path, code=1).stderr


def test_a_seed_repeats_a_simulation(snapshot):
    first, again, other = (simulate_study(snapshot, participants=6, seed=n) for n in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_raters_fitted_to_a_pilot_behave_like_it(make_study, run, snapshot):
    folder = make_study(items_per_participant=20)
    pilot = simulate_study(snapshot, REFERENCE["repeating"].stronger(1.5), 100)
    pilot.to_csv(folder / "pilot.csv", index=False)
    options = ["--pilot", folder / "pilot.csv", "--participants", 300, "--out", folder / "out.csv"]
    assert "fitted to pilot.csv" in run("simulate", folder, *options).stdout
    log = pd.read_csv(folder / "out.csv")
    assert order_effect(log, "previous_decision").verdict == "repeating"
    real, simulated = ((each["decision"] == each["truth"]).mean() for each in (pilot, log))
    assert simulated == pytest.approx(real, abs=0.04)


def test_simulated_raters_take_part_through_the_real_pages_as_trials(make_study, served, run):
    choices = {"text": "Which?", "options": ["this", "that"], "answer": "that"}
    folder = make_study(
        items_per_participant=20,
        quiz={"questions": [choices]},
        questionnaire=[
            {"name": "awake", "kind": "attention"} | choices,
            {"name": "age", "kind": "number", "text": "Age?", "minimum": 18},
        ],
    )
    server = served(folder)
    result = run("simulate", folder, "--url", server.url, "--participants", 12)
    assert "12 simulated trial participants made 240 decisions" in result.stdout
    log = study_log(folder, "trial")
    assert log.groupby("condition").size().tolist() == [120, 120] and log["finished"].all()
    assert (log["decision"] == log["truth"]).mean() > 0.65
    assert study_log(folder).empty

    other = make_study("other")
    served(other).kill()
    assert "Is it serving this study?" in run("simulate", other, "--url", server.url, code=1).stderr
    assert study_log(folder).empty


@pytest.mark.parametrize("option", ["--power", "--effort", "--strength"])
def test_a_number_that_is_none_is_refused(make_study, run, option):
    assert "is not a number" in run("power", make_study(), option, "nan", code=2).stderr
