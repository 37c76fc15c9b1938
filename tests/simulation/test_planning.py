import json

import numpy as np
import pandas as pd
import pytest

from unanchor.analysis.models.effects import order_effect
from unanchor.results.log import study_log
from unanchor.simulation.power import Point, estimate_power, fit_curve
from unanchor.simulation.power_pool import Pool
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


def test_a_pooled_study_has_matched_lists(snapshot):
    pool = Pool(snapshot, REFERENCE["contrast"], 0, 0.02, lambda *_: None)
    log = pool.study(5, np.random.default_rng(0))
    lists = log.groupby("participant")["item"].agg(frozenset).tolist()
    assert lists[::2] == lists[1::2] and len(log) == 10 * 20
    assert log.groupby("participant")["condition"].first().tolist() == ["random", "heuristic"] * 5


def test_the_curve_recovers_a_known_power():
    # A z-test whose noncentrality is 0.14 times the root of n has 80% power at 400.
    points = [Point(100, 1000, 288), Point(400, 1000, 800), Point(800, 1000, 977)]
    assert fit_curve(points, 0.8).size_for(0.8) == pytest.approx(400, rel=0.02)


def test_fresh_studies_of_the_recommended_size_succeed_about_as_often_as_asked(snapshot):
    crowd = REFERENCE["contrast"].stronger(4)
    power = estimate_power(snapshot, crowd, "accuracy", effort=0.3)
    logs = (simulate_study(snapshot, crowd, power.participants, seed) for seed in range(1, 81))
    assert np.mean([power.goal.succeeds(log) for log in logs]) == pytest.approx(0.8, abs=0.12)


def test_power_gives_a_size_a_cost_and_a_curve(make_study, run):
    folder = make_study(items_per_participant=20, recruitment={"reward": "1.00", "fee_percent": 20})
    options = ["--for", "previous_decision", "--effort", 0.02, "--json"]
    result = json.loads(run("power", folder, *options).stdout)
    assert result["size"] < 0 and 6 <= result["participants"] < 100
    assert float(result["cost"]) == pytest.approx(1.2 * result["participants"])
    assert (folder / "simulations/power-1.png").exists()


@pytest.mark.parametrize("option", ["--power", "--effort", "--strength"])
def test_a_number_that_is_none_is_refused(make_study, run, option):
    assert "is not a number" in run("power", make_study(), option, "nan", code=2).stderr


def test_power_says_when_no_study_would_do(make_study, run):
    folder = make_study(items_per_participant=20)
    result = run("power", folder, "--raters", "none", "--effort", 0.02)
    assert "do not give 80% power" in result.stdout


@pytest.mark.parametrize(
    ("conditions", "options", "complaint"),
    [
        (["heuristic"], ["--for", "accuracy"], 'the condition "random"'),
        (["random", "heuristic"], ["--ordering", "huristic"], 'Did you mean "heuristic"?'),
    ],
)
def test_power_refuses_a_gain_that_the_study_cannot_show(
    make_study, run, conditions, options, complaint
):
    assert complaint in run("power", make_study(conditions=conditions), *options, code=1).stderr
