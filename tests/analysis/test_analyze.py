import json
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unanchor.analysis import (
    LogColumns,
    accuracy_contrasts,
    adjust,
    analyze,
    order_effect,
    read_log,
)
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.summary import summarise
from unanchor.experiments.analysis_logs import planted_log

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KEYS = {"participants", "decisions", "accuracy", "accuracy_negative", "accuracy_positive"}
KEYS |= {"paper_bias", "paper_bias_shuffled"}


def analyzed(run, *arguments):
    return json.loads(run("analyze", *arguments, "--json").stdout)


def test_a_table_small_enough_to_work_by_hand():
    log = pd.DataFrame({"decision": [0, 1, 0, 0, 1, 1], "truth": [0, 1, 0, 1, 0, 1]})
    found = analyze(log.assign(participant="a", position=range(6))).conditions["all"]
    assert (found.accuracy, found.always_no) == pytest.approx((4 / 6, 0.5))
    assert (found.accuracy_negative, found.balanced_accuracy) == pytest.approx((2 / 3, 2 / 3))
    assert found.d_prime == pytest.approx(2 * 0.3186, abs=0.001)  # z(2.5 / 4), twice.
    # After the first yes: streaks 0, 1, 2, 0 against decisions 0, 0, 1, 1.
    assert found.paper_bias == pytest.approx(0.3015, abs=0.0001)


@given(
    raters=st.sampled_from([1, 2, 9]),
    length=st.sampled_from([1, 3, 120]),
    lacking=st.sets(st.sampled_from(["item", "truth", "score", "condition"])),
    constant=st.sets(st.sampled_from(["decision", "truth", "score", "item"]), max_size=1),
    answer=st.sampled_from(["decision", "decision", "rating", "choice"]),
    habit=st.sampled_from(["human", "perfect", "alternating", "few truths"]),
)
def test_any_log_gives_strict_json_with_the_public_keys(
    raters, length, lacking, constant, answer, habit
):
    log = planted_log(0, orders=("random", "adaptive"), raters=raters, length=length, pool=130)
    changes = {
        "perfect": {"decision": log["truth"]},
        "alternating": {"decision": log["position"] % 2},
        "few truths": {"truth": log["truth"].where(log["item"] < 4)},
    }
    log = log.assign(**changes.get(habit, {})).assign(**dict.fromkeys(constant, 1))
    log = log.drop(columns=list(lacking)).rename(columns={"decision": answer})
    found = json.loads(json.dumps(analyze(log).to_dict(), allow_nan=False))
    assert all(condition.keys() >= KEYS for condition in found["conditions"].values())
    for estimate in [*found["effects"].values(), *found["contrasts"].values()]:
        assert (
            estimate["low"] is None or estimate["low"] <= estimate["estimate"] <= estimate["high"]
        )
    if answer != "decision":
        return
    adjustment = adjust(log)
    json.dumps(adjustment.to_dict(), allow_nan=False)
    assert adjustment.frame["p_wrong"].dropna().between(0, 1).all()


def test_the_output_says_what_each_missing_column_costs():
    warnings = analyze(planted_log(0, raters=20)[["participant", "position", "decision"]]).warnings
    assert [text.split(":")[0] for text in warnings] == [
        "No truth (--truth)",
        "No item (--item)",
        "No score (--score)",
    ]


def test_those_who_left_count_in_the_primary_contrast():
    log = planted_log(0, orders=("random", "adaptive"), raters=400, length=12)
    left = (log["condition"] == "adaptive") & (log["participant"] < 200)
    log = log.assign(finished=1 * ~left, decision=log["decision"].mask(left, 1 - log["truth"]))
    analysis = analyze(log[~left | (log["position"] <= 5)])
    assert analysis.contrasts["adaptive"].estimate < -0.1
    assert abs(analysis.contrasts_finishers["adaptive"].estimate) < 0.06
    assert [arm.drop_out for arm in analysis.attendance.values()] == [0.5, 0]
    assert "Drop-out differs" in analysis.warnings[-1]


def test_results_come_with_and_without_the_excluded_and_simulations_say_so(run, tmp_path):
    log = planted_log(0, raters=20)
    log.assign(excluded=1 * (log["participant"] < 3), simulated=1).to_csv(tmp_path / "log.csv")
    found = analyzed(run, tmp_path / "log.csv")
    assert found["overall"]["participants"] == 20
    assert found["without_excluded"]["overall"]["participants"] == 17
    assert found["simulated"]
    text = run("analyze", tmp_path / "log.csv").stdout
    assert text.startswith("Simulated data") and "Without the 3 excluded participants" in text


def test_another_reference_can_be_named(run, tmp_path):
    planted_log(0, orders=("control", "adaptive"), raters=20).to_csv(tmp_path / "log.csv")
    assert list(analyzed(run, tmp_path / "log.csv")["contrasts"]) == ["adaptive"]
    found = analyzed(run, tmp_path / "log.csv", "--reference", "adaptive")
    assert list(found["contrasts"]) == list(found["effect_contrasts"]) == ["control"]
    mistyped = run("analyze", tmp_path / "log.csv", "--reference", "contrl", code=1)
    assert 'Did you mean "control"' in mistyped.stderr


def test_an_evidence_log_gets_agreement_in_place_of_order_effects(run, tmp_path):
    log = planted_log(0, orders=("random", "selected", "all"), raters=30, length=5, pool=5)
    log = log[["participant", "condition", "position", "item", "decision"]]
    log.assign(shown="[]").to_csv(tmp_path / "log.csv")
    found = analyzed(run, tmp_path / "log.csv", "--report", tmp_path / "report.html")
    assert found["agreement"]["products_compared"] == 5
    assert found["effects"]["streak"]["estimate"] is None
    page = (tmp_path / "report.html").read_text()
    assert "Agreement with the control" in page and "Order effects" not in page


def test_output_piped_in_a_windows_encoding_does_not_crash(tmp_path):
    planted_log(0, raters=2).to_csv(tmp_path / "log.csv")
    command = [sys.executable, "-m", "unanchor", "analyze", tmp_path / "log.csv"]
    assert b"Balanced" in subprocess.check_output(command, env={"PYTHONIOENCODING": "cp1252"})


def test_the_papers_baseline_figures(run, data_dir):
    text = run("analyze", data_dir / "chi2022/baseline-as-released.csv").stdout
    assert all(figure in text for figure in ("76.5%", "81.5%", "58.0%", "-0.22"))


@pytest.mark.parametrize(
    ("term", "estimate", "error"), [("streak", -0.135, 0.052), ("previous_decision", 0.083, 0.047)]
)
def test_the_repaired_study_agrees_with_lme4(data_dir, term, estimate, error):
    """Against glmer(decision ~ term + r + (1 + r | participant) + (1 | item), binomial)."""
    log = pd.read_csv(data_dir / "chi2022/decisions.csv")
    found = order_effect(log.assign(score=(log["rating"] - 3) / 2, truth=None), term).unadjusted
    assert found.estimate == pytest.approx(estimate, abs=0.005)
    # Ours also lets raters differ in the effect, so it is somewhat wider than lme4's.
    assert 1 <= (found.high - found.low) / (2 * 1.96 * error) < 1.25


def test_the_repaired_studys_accuracy(data_dir):
    log = read_log(data_dir / "chi2022/decisions.csv").frame
    assert summarise(Decisions.of(log)).always_no == pytest.approx(0.854, abs=0.0005)
    ac = accuracy_contrasts(log)["ac"]
    assert (ac.estimate, ac.low, ac.high) == pytest.approx((0.051, 0.007, 0.094), abs=0.002)


def test_perception_observers_repeat_themselves_by_half_as_much_as_it_seems(data_dir):
    columns = LogColumns(
        participant="subj_idx",
        sequence=("session", "block"),
        position="trial",
        decision="response",
        truth="stimulus",
    )
    log = read_log(data_dir / "perception/visual_contrast_yesno_rt.csv", columns)
    effect = order_effect(log.frame, "previous_decision")
    assert effect.verdict == "repeating"
    assert (effect.estimate, effect.unadjusted.estimate) == pytest.approx((0.10, 0.22), abs=0.03)


def test_the_untidy_recidivism_log_needs_only_flags(run, data_dir):
    flags = "--participant user_id --position enter_time --item individual_id --truth outcome"
    flags += " --decision predicted_decision --yes-above 50 --features age,priors_count"
    folder = data_dir / "recidivism"
    found = analyzed(run, folder / "responses.csv", "--items", folder / "cases.csv", *flags.split())
    assert (found["overall"]["participants"], found["overall"]["decisions"]) == (173, 9639 - 780)
    assert "Dropped 728 rows repeating another row." in found["notes"]
    pull = found["effects"]["previous_decision"]
    assert pull["verdict"] == "none found" and pull["unadjusted"]["low"] > 0
    assert found["drift"]["verdict"] == "drift"


def test_an_export_folder_points_to_its_log(run, tmp_path):
    (tmp_path / "decisions.csv").write_text("participant,position,decision\na,1,1\n")
    assert str(tmp_path / "decisions.csv") in run("analyze", tmp_path, code=1).stderr


def test_a_constant_score_is_not_called_missing(run, tmp_path):
    (tmp_path / "log.csv").write_text("participant,position,decision,score\na,1,1,0\na,2,0,0\n")
    notes = run("analyze", tmp_path / "log.csv").stderr
    assert "never varies" in notes and "No score" not in notes
