"""Simulated raters who rate, label, contrast with items and drift."""

import json

import numpy as np
import pandas as pd
import pytest

from unanchor.analysis import order_effect
from unanchor.results.log import study_log
from unanchor.simulation.reference import REFERENCE
from unanchor.simulation.simulate import expected_results, simulate_study, summarise
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot

SCALE = {"kind": "scale", "points": 7}
LABELS = {"kind": "choice", "options": ["1", "2", "3", "4", "5"]}
WARNED = {"conditions": ["random", "warned"], "condition": {"warned": {"ordering": "random"}}}


def snapshot_of(folder):
    return build_snapshot(open_folder(folder))


def without_threshold(folder):
    settings = folder / "study.toml"
    settings.write_text(settings.read_text().replace("positive_from = 4\n", ""))
    return folder


def lag_weights(log, strength):
    """Of this item's strength and the last one's, in a plain regression within raters."""
    frame = log.assign(own=strength, last=strength.groupby(log["participant"]).shift()).dropna()
    return np.linalg.lstsq(frame[["own", "last"]].assign(one=1), frame["rating"])[0][:2]


def test_raters_who_contrast_with_items_rate_lower_after_a_strong_one(make_study):
    snapshot = snapshot_of(
        make_study(response=SCALE, conditions=["random"], items_per_participant=30)
    )
    shares = {}
    for name in ("context", "drift", "none"):
        log = simulate_study(snapshot, REFERENCE[name], 1500)
        assert set(log["rating"]) == set(range(1, 8))
        own, last = lag_weights(log, log.groupby("item")["rating"].transform("mean"))
        shares[name] = last / own
        assert (log["order_error"].mean() > 0) == (name == "context")
    assert shares == pytest.approx({"context": -0.3 * 0.3, "drift": 0, "none": 0}, abs=0.025)


def test_drifting_raters_give_runs_of_like_answers(make_study):
    snapshot = snapshot_of(
        make_study(response=SCALE, conditions=["random"], items_per_participant=40)
    )

    def likeness(name):
        log = simulate_study(snapshot, REFERENCE[name], 300)
        rest = log["rating"] - log.groupby("item")["rating"].transform("mean")
        rest = rest.groupby(log["participant"])
        return 1 - (rest.diff() ** 2).mean() / (rest.diff(20) ** 2).mean()

    assert likeness("drift") > 0.1 > abs(likeness("none"))


def test_balanced_helps_raters_who_contrast_with_items_and_every_ordering_takes_ratings(make_study):
    conditions = ["random", "balanced", "heuristic", "dqn", "ac", "planner", "fixed"]
    slider = {"kind": "slider", "minimum": -5, "maximum": 5}
    folder = make_study(response=slider, conditions=conditions, items_per_participant=20)
    log = simulate_study(snapshot_of(folder), REFERENCE["context"], 700)
    errors = log.groupby("condition")["order_error"].mean()
    assert errors["balanced"] < 0.9 * errors["random"]
    assert log["rating"].between(-5, 5).all() and log["rating"].nunique() > 50
    heuristic = log[log["condition"] == "heuristic"]
    after = heuristic.groupby("participant")["rating"].shift()
    assert heuristic["score"][after < 0].mean() > heuristic["score"][after >= 0].mean() + 1


def test_labellers_are_mostly_right_and_repeat_or_avoid_their_last_label(make_study, run):
    folder = without_threshold(
        make_study(response=LABELS, conditions=["random"], items_per_participant=20)
    )
    snapshot, repeats = snapshot_of(folder), {}
    for name in ("contrast", "none", "repeating"):
        log = simulate_study(snapshot, REFERENCE[name], 300)
        repeats[name] = (log["choice"] == log["choice"].shift()).mean()
    assert repeats["contrast"] + 0.02 < repeats["none"] < repeats["repeating"] - 0.02
    expected = summarise(expected_results(snapshot, REFERENCE["repeating"], 0))["accuracy"].item()
    assert (log["choice"] == log["truth"]).mean() == pytest.approx(expected, abs=0.04)
    assert "labels have none" in run("simulate", folder, "--raters", "drift", code=1).stderr


def test_a_strength_can_be_set_for_one_condition(make_study, run):
    folder = make_study(response=SCALE, gold={"items": ["i00"]}, **WARNED)
    printed = run("simulate", folder, "--strength", "Warned=0", "--strength", 2).stdout
    assert "times 2, and 0 under Warned" in printed and "in points" in printed
    log = pd.read_csv(folder / "simulations/simulated-1.csv")
    errors = log.groupby("condition")["order_error"].mean()
    assert errors["random"] > errors["warned"] == 0 and "i00" not in set(log["item"])
    refusal = run("simulate", folder, "--strength", "warnd=0", code=1).stderr
    assert 'Did you mean "warned"?' in refusal
    assert "not a valid float" in run("simulate", folder, "--strength", "warned", code=2).stderr


def test_raters_get_through_practice_feedback_breaks_and_further_columns(make_study, served, run):
    own = {"show": ["score", "text"], "feedback": True, "break_every": 2, "break_seconds": 0.05}
    folder = make_study(
        response={
            "kind": "slider",
            "minimum": 1,
            "maximum": 5,
            "confidence": True,
            "comment": True,
        },
        conditions=["random", "helped"],
        condition={"helped": {"ordering": "balanced"} | own},
        practice={"items": ["i00"]},
        gold={"items": ["i04"]},
    )
    run("simulate", folder, "--url", served(folder).url, "--participants", 4)
    log = study_log(folder, "trial")
    assert log.groupby("condition").size().tolist() == [12, 12] and log["finished"].all()
    assert log["confidence"].between(1, 5).all()


def test_an_effect_planted_in_one_arm_is_recovered_through_the_real_pages(tmp_path, served, run):
    folder = tmp_path / "warning"
    run("new", folder, "--template", "warning")
    planted = ["--raters", "context", "--strength", 3, "--strength", "warned=0"]
    run("simulate", folder, "--url", served(folder).url, "--participants", 70, *planted)
    results = json.loads(run("analyze", folder, "--mode", "trial", "--json").stdout)
    plain, warned = (
        results["effects_by_condition"][arm]["context"] for arm in ("random", "warned")
    )
    # The server draws each order afresh, so these allow four standard errors.
    assert plain["estimate"] == pytest.approx(-0.9, abs=0.4) and plain["high"] < 0
    assert warned["estimate"] == pytest.approx(0, abs=0.4)
    assert results["effect_contrasts"]["warned"]["context"]["low"] > 0


def test_raters_fitted_to_ratings_have_the_pilots_contrast_and_spread(make_study, run):
    folder = make_study(response=SCALE, conditions=["random"], items_per_participant=30)
    pilot = simulate_study(snapshot_of(folder), REFERENCE["context"].stronger(2), 100)
    pilot.to_csv(folder / "pilot.csv", index=False)
    options = ["--pilot", folder / "pilot.csv", "--participants", 300, "--out", folder / "out.csv"]
    assert "may be noise" not in run("simulate", folder, *options).stderr
    log = pd.read_csv(folder / "out.csv")
    assert order_effect(log, "context").estimate == pytest.approx(-0.6, abs=0.15)
    assert log["order_error"].mean() == pytest.approx(pilot["order_error"].mean(), rel=0.3)
    for measure in ("mean", "std"):
        assert log["rating"].agg(measure) == pytest.approx(pilot["rating"].agg(measure), abs=0.3)


def test_a_pilot_of_other_items_under_the_same_ids_keeps_its_own_scores(make_study, run):
    folder = make_study(response=SCALE, conditions=["random"], items_per_participant=30)
    pilot = simulate_study(snapshot_of(folder), REFERENCE["context"], 60)
    ids = sorted(set(pilot["item"]))
    names = {
        "same": dict(zip(ids, ids, strict=True)),
        "shuffled": dict(zip(ids, np.random.default_rng(0).permutation(ids), strict=True)),
    }
    follows_scores = {}
    for case, renamed in names.items():
        pilot.assign(item=pilot["item"].map(renamed)).to_csv(folder / f"{case}.csv", index=False)
        out = folder / f"from-{case}.csv"
        said = run(
            "simulate",
            folder,
            "--pilot",
            folder / f"{case}.csv",
            "--participants",
            60,
            "--out",
            out,
        )
        assert ("the items differ" in " ".join(said.stderr.split())) == (case == "shuffled")
        log = pd.read_csv(out)
        follows_scores[case] = log["rating"].corr(log["score"])
    assert follows_scores["shuffled"] == pytest.approx(follows_scores["same"], abs=0.05)
    assert follows_scores["same"] > 0.4
