import json

import pandas as pd
import pytest

from tests.training.drifting import drifting_log
from tests.visitor import Visitor
from unanchor.analysis.log import read_log
from unanchor.errors import UnanchorError
from unanchor.ordering.interface import History, step_rng
from unanchor.ordering.registry import build_ordering, model_files
from unanchor.simulation.reference import REFERENCE
from unanchor.simulation.simulate import simulate_study
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot
from unanchor.training.pilot_scores import pilot_for

QUICK = {"effort": 0.005}


@pytest.fixture
def snapshot(make_study):
    folder = make_study("pilot", conditions=["random"], items_per_participant=10)
    return build_snapshot(open_folder(folder))


@pytest.fixture
def log(snapshot):
    return simulate_study(snapshot, REFERENCE["contrast"].stronger(3), 60)


def test_without_a_pilot_only_the_scorer_is_reported(make_study, run):
    folder = make_study(conditions=["random", "dqn"])
    result = run("train", folder)
    assert "Scorer:" in result.stdout and "accuracy" in result.stdout
    assert "shipped weights" in result.stderr
    assert not (folder / "models").exists()


def test_a_pilot_replaces_damaged_weights_and_keeps_the_old_files(make_study, run, log):
    folder = make_study(conditions=["random", "ac"], training=QUICK | {"pilot": "pilot.csv"})
    log.to_csv(folder / "pilot.csv", index=False)
    (folder / "models").mkdir()
    (folder / "models/ac.safetensors").write_text("broken")
    result = run("train", folder, "--seed", 3)
    assert "tend to reverse their recent answers" in result.stdout
    assert "drift as they work" not in result.stdout
    assert "Simulated data" in result.stderr
    assert (folder / "models/.earlier/1/ac.safetensors").read_text() == "broken"
    record = build_snapshot(open_folder(folder)).provenance["models"]["ac"]
    assert (record["weights"], record["seed"], record["pilot"]) == ("trained", 3, "pilot.csv")


def test_drift_is_no_order_effect_and_no_ordering_is_trained_against_it(make_study, run):
    folder = make_study(conditions=["random", "planner", "ac"])
    drifting_log(0, raters=100).rename(columns={"decision": "said"}).to_csv(folder / "pilot.csv")
    result = run("train", folder, "--pilot", folder / "pilot.csv", "--decision", "said")
    assert "shows no order effect" in result.stdout and "standards drift" in result.stdout
    assert "now give a random order: planner, ac." in result.stdout
    for name in ("planner", "ac"):
        ordering = build_ordering(name, model_files([name], folder).files)
        after_noes = History([0.0] * 5, [0] * 5)
        assert ordering.choose(after_noes, [-3, -1, 0, 3], step_rng(0, 6)).probability == 0.25
    assert not json.loads((folder / "models/planner.json").read_text())["order_effect_found"]
    assert "showed no order effect" in run("check", folder).output


def test_weights_trained_for_another_objective_are_refused(make_study, run):
    folder = make_study(conditions=["dqn"], training={"objective": "accuracy"})
    assert 'were trained for "error"' in run("check", folder, code=1).stderr


def test_a_frozen_study_is_not_trained(make_study, site, run, log):
    folder = make_study(conditions=["dqn"], training=QUICK)
    Visitor(site(folder), "someone").begin()
    log.to_csv(folder / "pilot.csv", index=False)
    assert "frozen" in run("train", folder, "--pilot", folder / "pilot.csv", code=1).stderr
    assert not (folder / "models").exists()


def test_a_missing_pilot_names_its_key(make_study, run):
    folder = make_study(training={"pilot": "gone.csv"})
    assert "training.pilot: there is no" in run("train", folder, code=1).stderr


def scores_used(snapshot, log):
    pilot, notes = pilot_for(snapshot, read_log(log.drop(columns="simulated")))
    return pd.Series(pilot.scores.ravel()).sort_values().to_numpy(), " ".join(notes)


def test_the_pilots_items_take_the_studys_scores(snapshot, log):
    expected = pytest.approx(sorted(log["score"]), abs=1e-5)
    assert scores_used(snapshot, log.drop(columns="score")) == (expected, "")
    assert scores_used(snapshot, log.assign(score=100 * log["score"])) == (expected, "")


def test_other_items_use_the_pilots_own_scores_on_any_scale(snapshot, log):
    other = log.assign(item="x" + log["item"], score=500 + 100 * log["score"])
    scores, notes = scores_used(snapshot, other)
    assert "its own scores" in notes
    assert scores == pytest.approx(sorted(log["score"]), abs=2.5)


def test_ids_that_match_by_accident_are_noticed(snapshot, log):
    renamed = log.assign(item=log["item"].map(lambda item: f"i{(int(item[1:]) + 2) % 40:02}"))
    assert "the items differ" in scores_used(snapshot, renamed)[1]
    with pytest.raises(UnanchorError, match="600 of 600 decisions have no score"):
        scores_used(snapshot, renamed.drop(columns="score"))
