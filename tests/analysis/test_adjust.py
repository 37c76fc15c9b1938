import json

import numpy as np
import pandas as pd
import pytest

from unanchor.analysis import ItemTable, adjust, read_log
from unanchor.analysis.models.adaptation import Curve, decay, fit_rate
from unanchor.analysis.models.decisions import Decisions
from unanchor.experiments.analysis_logs import planted_log

LOG = planted_log(0, raters=100, pool=200)


def with_truth_flipped(log, item):
    return log.assign(truth=log["truth"].mask(log["item"] == item, 1 - log["truth"]))


def test_no_row_depends_on_its_own_items_truth():
    before, after = (adjust(log).frame["p_wrong"] for log in (LOG, with_truth_flipped(LOG, 7)))
    own = LOG["item"] == 7
    assert own.any() and before[own].equals(after[own])
    assert not before[~own].equals(after[~own])


def test_nor_through_a_scorer_that_learns_from_the_items():
    items = ItemTable(
        source=LOG.groupby("item")["score"].first().rename("x").reset_index(), features=("x",)
    )
    before, after = (
        adjust(read_log(log.drop(columns="score"), items=items))
        for log in (LOG, with_truth_flipped(LOG, 7))
    )
    own = LOG["item"] == 7
    assert before.frame["p_wrong"][own].equals(after.frame["p_wrong"][own])
    assert before.scorer.accuracy > 0.8


@pytest.mark.parametrize("known_items", [0, 15, 200])
def test_the_posterior_helps_and_is_calibrated_with_little_truth_or_none(known_items):
    rows = adjust(LOG.assign(truth=LOG["truth"].where(LOG["item"] < known_items))).frame
    wrong = LOG["decision"] != LOG["truth"]
    assert (rows["adjusted"] == LOG["truth"]).mean() > 1 - wrong.mean() + 0.05
    assert rows["p_wrong"].mean() == pytest.approx(wrong.mean(), abs=0.06)
    assert rows["flagged"].sum() == 300
    assert wrong[rows["flagged"] == 1].mean() > 0.75


@pytest.mark.parametrize(
    "rescale", [lambda s: 1 / (1 + np.exp(-s)), lambda s: 500 + 100 * s, np.negative]
)
def test_the_scores_scale_hardly_matters(rescale):
    rescaled = adjust(LOG.assign(score=rescale(LOG["score"])))
    assert rescaled.combined.accuracy == pytest.approx(adjust(LOG).combined.accuracy, abs=0.025)


@pytest.mark.parametrize(("method", "becomes"), [("paper", 1), ("veto", 0)])
def test_the_papers_methods_move_one_way_and_only_towards_the_scorer(method, becomes):
    rows = adjust(LOG, method).frame
    changed = rows[rows["adjusted"] != rows["decision"]]
    assert len(changed) > 50
    assert set(changed["adjusted"]) == set(1 * (changed["score"] > 0)) == {becomes}
    assert rows.equals(adjust(LOG, method).frame)


def test_the_rate_of_an_exact_curve_is_recovered_and_none_is_forced_on_another():
    streaks = np.arange(12)
    assert fit_rate(Curve(streaks, decay(streaks, 0.55), streaks)) == 0.55
    assert fit_rate(Curve(streaks, -np.ones(12), streaks)) is None


def test_with_no_score_the_flags_follow_p_wrong_and_so_the_other_raters():
    rows = adjust(LOG.drop(columns="score")).frame
    flagged = rows["flagged"] == 1
    assert rows["p_wrong"][flagged].min() >= rows["p_wrong"][~flagged].max()
    assert (rows["decision"] != rows["truth"])[flagged].mean() > 0.75


def test_with_nothing_but_decisions_only_the_papers_methods_flag_any():
    bare = LOG[["participant", "position", "decision"]]
    found = adjust(bare)
    assert found.changed == found.flagged == 0 and found.frame["p_wrong"].isna().all()
    assert "none is flagged" in found.notes[0]
    found = adjust(bare, "paper", flag_share=0.05)
    streak, flagged = Decisions.of(LOG).streak, found.frame["flagged"] == 1
    assert flagged.sum() == 150 and streak[flagged].min() >= streak[~flagged].max()
    assert "no better than chance" in found.notes[0]


def test_a_frame_comes_back_with_its_own_index_and_types():
    log = LOG.sample(frac=1, random_state=0)
    rows = adjust(log).frame
    pd.testing.assert_frame_equal(rows[log.columns], log)
    assert rows["p_wrong"].sort_index().tolist() == pytest.approx(
        adjust(LOG).frame["p_wrong"].tolist()
    )


def test_the_command_keeps_every_row_and_column_and_replaces_nothing(run, tmp_path):
    log, out = tmp_path / "log.csv", tmp_path / "out.csv"
    lines = ["participant,position,decision,score,note", "007,2,yes,1.50,NA", "007,1,no,-2,b"]
    lines += ["007,1,no,-2,b", "007,3,,0.1,c"]
    log.write_text("\n".join(lines))
    text = run("adjust", log, "--out", out).stdout
    assert all(name in text for name in ("Human alone", "Scorer alone", "Combined"))
    written = [line.rsplit(",", 3) for line in out.read_text().splitlines()]
    assert [row[0] for row in written] == lines
    assert [row[1] for row in written] == ["adjusted", "1", "0", "", ""]
    assert "--force" in run("adjust", log, "--out", out, code=1).stderr
    assert "log itself" in run("adjust", log, "--out", log, "--force", code=1).stderr
    assert "already has" in run("adjust", out, "--out", tmp_path / "twice.csv", code=1).stderr


@pytest.mark.parametrize(
    ("method", "low", "high"), [("posterior", 0.93, 1), ("veto", 0.82, 0.845), ("paper", 0.7, 0.73)]
)
def test_accuracy_on_the_papers_baseline(run, data_dir, tmp_path, method, low, high):
    log = data_dir / "chi2022/baseline-as-released.csv"
    printed = run("adjust", log, "--out", tmp_path / "out.csv", "--method", method, "--json").stdout
    rows = pd.read_csv(tmp_path / "out.csv")
    accuracy = (rows["adjusted"] == rows["truth"]).mean()
    assert low < accuracy < high
    assert json.loads(printed)["combined"]["accuracy"] == pytest.approx(accuracy)


def test_items_are_scored_from_their_text_by_a_corpus(run, tmp_path):
    items = LOG.drop_duplicates("item")
    words = items["truth"].map({1: "a fine story", 0: "a dull story"})
    items.assign(text=words + " " + items["item"].astype(str))[["item", "text"]].to_csv(
        tmp_path / "items.csv"
    )
    corpus = [
        (f"{word} book x{n}", stars)
        for n in range(30)
        for word, stars in (("fine", 5), ("dull", 1))
    ]
    pd.DataFrame(corpus, columns=["text", "rating"]).to_csv(tmp_path / "corpus.csv")
    LOG.drop(columns="score").to_csv(tmp_path / "log.csv")
    scoring = [
        "--items",
        tmp_path / "items.csv",
        "--text",
        "text",
        "--corpus",
        tmp_path / "corpus.csv",
    ]
    printed = run("adjust", tmp_path / "log.csv", "--out", tmp_path / "o.csv", "--json", *scoring)
    assert json.loads(printed.stdout)["scorer"]["accuracy"] == 1
