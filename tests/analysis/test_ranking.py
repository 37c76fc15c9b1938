import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unanchor.analysis import rank
from unanchor.analysis.ranking.model import fit_panel
from unanchor.errors import UnanchorError
from unanchor.experiments import ranking as trials
from unanchor.experiments.ranking import SETTINGS, Panel, Setting


def panel(setting, seed=0):
    return Panel(setting, np.random.default_rng(seed))


def unordered(log):
    return log.drop(columns=["sequence", "position"])


@pytest.mark.parametrize("name", ["Piles of unequal quality", "Wild answers", "Yes or no"])
def test_estimates_beat_both_simple_methods_and_intervals_hold(name):
    runs = []
    for seed in range(6):
        simulated = panel(SETTINGS[name], seed)
        items, truth = trials.ranked(unordered(simulated.log)), simulated.truth
        covered = truth[items.index].between(items["low"], items["high"]).mean()
        runs.append(trials.correlations(simulated.log, items, truth) | {"coverage": covered})
    mean = pd.DataFrame(runs).mean()
    assert mean["rank"] > max(mean["plain mean"], mean["standardised"]) + 0.02
    assert 0.9 <= mean["coverage"] <= 0.99


def test_order_and_drift_are_taken_out_only_where_they_are():
    disturbed = panel(SETTINGS["Contrast and drift"])
    ranking = rank(disturbed.log)
    assert "corrected for the earlier answers and items" in " ".join(ranking.findings)
    assert "drifting standards" in " ".join(ranking.findings) and ranking.error_shares.order > 0.03

    def miss(items):
        return (items["estimate"] - disturbed.truth[items["item"].astype(int)].to_numpy()).std()

    assert miss(ranking.items) < 0.96 * miss(rank(unordered(disturbed.log)).items)
    steady = rank(panel(Setting()).log)
    assert steady.error_shares.order == 0 and steady.error_shares.leniency > 0.1


def test_the_chance_of_the_top_is_true_and_second_reviews_go_to_the_border():
    tables = []
    for seed in range(5):
        simulated = panel(Setting(), seed)
        items = trials.ranked(unordered(simulated.log), top=60)
        assert items["chance_top"].sum() == pytest.approx(60, abs=0.01)
        tables.append(items.assign(is_top=items.index.isin(simulated.truth.nlargest(60).index)))
    every = pd.concat(tables)
    bands = every.groupby(pd.cut(every["chance_top"], [-1, 0.1, 0.5, 0.9, 1]))
    assert bands["is_top"].mean().tolist() == pytest.approx(
        bands["chance_top"].mean().tolist(), abs=0.08
    )
    assert every.loc[every["chance_top"].between(0.2, 0.8), "review_again"].all()
    assert not every.loc[every["chance_top"] < 0.001, "review_again"].any()


def test_labels_follow_the_reliable_raters_and_name_each_raters_favourite():
    rng = np.random.default_rng(1)
    truth, labels = rng.integers(4, size=500), np.array(["cat", "dog", "fox", "owl"])
    item, rater = np.repeat(np.arange(500), 3), rng.random((500, 6)).argsort()[:, :3].ravel()
    guess = np.where(rater == 0, 3, rng.integers(4, size=1500))
    knows = rng.random(1500) < np.array([0.3, 0.1, 0.5, 0.8, 0.9, 0.9])[rater]
    choice = labels[np.where(knows, truth[item], guess)]
    ranking = rank(pd.DataFrame({"participant": rater, "item": item, "choice": choice}))
    items = ranking.items.set_index(ranking.items["item"].astype(int)).sort_index()
    voted = np.where(items["vote"] == "", 1 / 3, items["vote"] == labels[truth]).mean()
    assert (items["estimate"] == labels[truth]).mean() > voted + 0.03
    assert items["share"].between(items["low"], items["high"]).all()
    raters = ranking.raters.set_index("participant")
    assert raters["reliability"].idxmin() == "1" and raters.loc["0", "favours"] == "owl"
    with pytest.raises(UnanchorError, match="labels, which have no top"):
        rank(pd.DataFrame({"participant": rater, "item": item, "choice": choice}), top=5)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 6), st.integers(1, 5)), min_size=1, max_size=30
    ),
    st.floats(0.01, 1000),
)
@pytest.mark.filterwarnings("error")
def test_any_small_panel_gives_finite_estimates_in_the_answers_unit(rows, unit):
    rater, item, answers = np.array(rows).T
    codes = pd.factorize(rater)[0], pd.factorize(item)[0]
    plain, moved = (
        fit_panel(*codes, 1.0 * each[:, None]) for each in (answers, unit * answers - 7)
    )
    assert np.isfinite(plain.level).all() and (plain.variance > 0).all()
    assert (moved.level + 7) / unit == pytest.approx(plain.level, abs=0.05)


@pytest.mark.parametrize(
    ("rater_of", "cause"),
    [
        (lambda item, turn: item % 4 + 0 * turn, "no item was judged by two"),
        (lambda item, turn: item % 2 * 3 + turn, "2 groups with no item in common"),
        (lambda item, turn: np.where(item + turn, turn, 9), "1 of 4 raters share fewer than 5"),
    ],
)
def test_too_little_overlap_is_said(rater_of, cause):
    item, turn = np.indices((40, 3)).reshape(2, -1)
    log = pd.DataFrame({"participant": rater_of(item, turn), "item": item})
    log = log.drop_duplicates().assign(rating=lambda rows: np.sin(rows.index))
    assert cause in rank(log).warnings[0]


def test_an_answer_given_twice_makes_no_item_surer():
    log = unordered(panel(replace(Setting(), items=50)).log)
    once, twice = rank(log, top=5), rank(pd.concat([log, log.iloc[:100]]), top=5)
    pd.testing.assert_frame_equal(once.items, twice.items)
    pd.testing.assert_frame_equal(once.raters, twice.raters)
    assert "100 fewer" in twice.warnings[0] and "from order" not in " ".join(once.findings)


def test_the_command_writes_a_row_for_each_item_and_replaces_nothing(tmp_path, run):
    log = unordered(panel(replace(Setting(), items=50)).log).rename(columns={"rating": "Grade"})
    path, out = tmp_path / "reviews.csv", tmp_path / "ranking.csv"
    log.assign(item=log["item"].map("{:03}".format)).to_csv(path, index=False, sep=";")
    command = ["rank", path, "--rating", "grade", "--out", out]
    printed = run(*command, "--top", 5, "--more", 7, "--raters-out", tmp_path / "raters.csv").stdout
    assert "Krippendorff" in printed and "Order and drift were not estimated" in printed
    items = pd.read_csv(out, dtype={"item": str})
    assert list(items)[:6] == ["item", "estimate", "low", "high", "judgements", "review_again"]
    assert sorted(items["item"]) == [f"{n:03}" for n in range(50)]
    assert items["estimate"].is_monotonic_decreasing and items["review_again"].sum() == 7
    assert items.sort_values("item")["mean"].tolist() == pytest.approx(
        log.groupby("item")["Grade"].mean().tolist()
    )
    assert len(pd.read_csv(tmp_path / "raters.csv")) == 8
    assert "already exists" in run(*command, code=1).stderr
    assert "from 1 to 49" in run(*command, "--force", "--top", 50, code=1).stderr
    assert len(json.loads(run(*command, "--force", "--json").stdout)["items"]) == 50
    log.drop(columns="item").to_csv(path, index=False)
    assert "--item" in run(*command, "--force", code=1).stderr


def test_real_ratings_gain_over_the_plain_mean_and_match_standardising(data_dir):
    ratings, rng = pd.read_csv(data_dir / "faces/beauty.csv").dropna(), np.random.default_rng(3)
    mean = pd.DataFrame(trials.faces(ratings, rng) for _ in range(20)).mean()
    assert mean["rank"] > max(mean["plain mean"] + 0.05, mean["standardised"] - 0.01)
