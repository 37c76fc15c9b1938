import json

import numpy as np
import pytest

from unanchor.simulation.power import Curve, estimate_power
from unanchor.simulation.power_trials import SequenceTrials
from unanchor.simulation.reference import REFERENCE
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.planning import make_plan

WARNED = {"conditions": ["plain", "warned"], "response": {"kind": "scale", "points": 7}} | {
    "condition": {"plain": {"ordering": "random"}, "warned": {"ordering": "random"}}
}
QUICK = ("--effort", 0.1)


def test_the_curve_is_that_of_a_z_test_and_pays_for_holms_correction():
    # A z-test whose noncentrality is 0.14 times the root of n has 80% power at 400.
    assert Curve(np.array([-0.14])).size_for(0.8) == pytest.approx(400, rel=0.02)
    # Beside two empty comparisons the level is 0.05 / 3; beside two sure ones it is 0.05.
    assert Curve(np.array([0.14, 0, 0])).size_for(0.8) == pytest.approx(534, rel=0.03)
    assert Curve(np.array([0.14, 9, 9])).size_for(0.8) == pytest.approx(400, rel=0.02)


def test_fresh_studies_of_the_recommended_size_succeed_about_as_often_as_asked(make_study):
    snapshot = build_snapshot(open_folder(make_study(items_per_participant=20)))
    plan = make_plan(snapshot, "accuracy")
    trials = SequenceTrials(snapshot, REFERENCE["contrast"].stronger(4), plan)
    power = estimate_power(trials, plan, 2)
    logs = (trials.study(power.participants // 2, seed) for seed in range(80))
    met = [power.goal.is_met(trials.analyse(log)) for log in logs]
    assert np.mean(met) == pytest.approx(0.8, abs=0.12)


def test_power_follows_the_preregistration_and_gives_a_size_a_cost_and_a_curve(make_study, run):
    recruitment = {"reward": "1.00", "fee_percent": 20}
    folder = make_study(items_per_participant=20, recruitment=recruitment, **WARNED)
    run("preregister", folder, "--primary", "context", "--arm", "warned")
    result = json.loads(run("power", folder, "--strength", "warned=0", *QUICK, "--json").stdout)
    assert (result["outcome"], result["condition"]) == ("context", "warned")
    assert result["size"] == pytest.approx(0.3, abs=0.07) and 6 <= result["participants"] < 400
    assert float(result["cost"]) == pytest.approx(1.2 * result["participants"])
    assert (folder / "simulations/power-1.png").exists()


def test_power_plans_for_less_order_induced_error(make_study, run):
    folder = make_study(items_per_participant=20, **WARNED)
    options = ("--for", "order_induced_error", *QUICK)
    printed = run("power", folder, *options, "--strength", "warned=0").stdout
    assert "give 80% power to find a difference in order-induced error of -0." in printed
    printed = run("power", folder, *options).stdout
    assert "--strength warned=0.5" in printed
    assert "No condition is expected to gain on plain in order-induced error" in printed


def test_power_says_plainly_when_no_gain_is_expected(make_study, run):
    result = json.loads(run("power", make_study(), "--raters", "none", *QUICK, "--json").stdout)
    assert result["goal"].startswith("No condition is expected to gain on random in accuracy")
    assert (result["expected"], result["participants"]) == (False, None)


def test_power_plans_an_evidence_study(run, tmp_path):
    run("new", tmp_path / "s", "--example", "products")
    result = json.loads(run("power", tmp_path / "s", *QUICK, "--json").stdout)
    assert (result["outcome"], result["condition"]) == ("agreement", "selected")
    assert result["size"] > 0 and result["participants"] % 3 == 0


@pytest.mark.parametrize(
    ("conditions", "options", "complaint"),
    [
        (["heuristic"], ["--for", "accuracy"], "needs a second condition"),
        (["random", "heuristic"], ["--ordering", "huristic"], 'Did you mean "heuristic"?'),
        (["heuristic"], ["--for", "context"], "the order reacted to the answers"),
    ],
)
def test_power_refuses_what_the_study_cannot_show(make_study, run, conditions, options, complaint):
    folder = make_study(conditions=conditions, items_per_participant=20)
    assert complaint in run("power", folder, *options, code=1).stderr
