import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unanchor.analysis import accuracy_contrasts, analyze, order_effect
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.effects import order_effects
from unanchor.analysis.models.induced import Memory, order_induced_error
from unanchor.experiments.analysis_logs import planted_log

BOTH_ORDERS = ("random", "adaptive")


@given(st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=9), min_size=1, max_size=5))
def test_history_never_crosses_from_one_sequence_to_the_next(sequences):
    rows, expected = [], []
    for who, answers in enumerate(sequences):
        noes = trace = 0
        for position, answer in enumerate(answers):
            rows.append((who, position, answer))
            expected.append((noes, trace))
            noes, trace = (0 if answer else noes + 1), 0.75 * trace + 0.25 * (2 * answer - 1)
    decisions = Decisions.of(pd.DataFrame(rows, columns=["participant", "position", "decision"]))
    found = np.column_stack(
        [decisions.streak, decisions.fading_mean(2 * decisions.decision - 1, 0.75)]
    )
    assert found == pytest.approx(np.array(expected))


@pytest.mark.parametrize("order", BOTH_ORDERS)
@pytest.mark.parametrize(
    ("term", "size", "verdict"),
    [
        ("streak", 0.5, "contrast"),
        ("streak", -0.5, "repeating"),
        ("previous_decision", 0.5, "repeating"),
    ],
)
def test_a_planted_effect_is_recovered(order, term, size, verdict):
    log = planted_log(1, term=term, effect=size, orders=(order,), raters=900)
    effect = order_effects(log, term).overall
    assert effect.estimate == pytest.approx(size, abs=0.15)
    assert effect.verdict == verdict
    assert 3 < effect.points.estimate * np.sign(size) < 14


def test_raters_who_merely_differ_fool_the_papers_figure_but_not_the_model():
    analysis = analyze(planted_log(2, raters=400))
    assert analysis.overall.paper_bias < -0.04
    assert analysis.overall.paper_bias_shuffled == pytest.approx(
        analysis.overall.paper_bias, abs=0.02
    )
    assert {effect.verdict for effect in analysis.effects.values()} == {"none found"}


def test_an_adaptive_order_whose_score_is_missing_is_not_taken_for_anchoring():
    analysis = analyze(planted_log(3, orders=("adaptive",), raters=300).drop(columns="score"))
    assert abs(analysis.effects["previous_decision"].estimate) < 0.15
    assert any("order was not random" in warning for warning in analysis.warnings)


def test_the_order_of_the_rows_makes_no_difference():
    log = planted_log(4, effect=0.4, raters=40)
    shuffled = order_effect(log.sample(frac=1, random_state=0), "streak")
    assert shuffled.estimate == pytest.approx(order_effect(log, "streak").estimate, abs=1e-4)


@pytest.mark.parametrize("log", [planted_log(5, raters=3), planted_log(5).assign(decision=0)])
def test_too_little_data_is_said_rather_than_a_number(log):
    effect = order_effect(log, "streak")
    assert (effect.estimate, effect.verdict) == (None, "too little data")


def test_order_induced_error_is_close_to_the_truth_and_shows_what_an_ordering_saves():
    log = planted_log(6, term="anchor", effect=2, orders=BOTH_ORDERS, raters=1200)
    induced = order_induced_error(log, memory=Memory(0.7, 0))
    truth = log.groupby("condition")["induced"].mean()
    assert induced.conditions["random"].estimate == pytest.approx(truth["random"], rel=0.15)
    assert induced.contrasts["adaptive"].estimate == pytest.approx(-truth.diff().iloc[1], abs=0.006)
    assert induced.contrasts["adaptive"].clear and not induced.pull_differs


def test_a_treatment_that_removes_the_pull_itself_is_seen():
    pulled, free = (planted_log(7, term="anchor", effect=size, raters=300) for size in (-2, 0))
    warned = free.assign(condition="warned", participant=free["participant"] + 1000)
    induced = order_induced_error(pd.concat([pulled, warned]))
    assert induced.pull_differs and induced.found and induced.decay >= 0.5
    assert induced.contrasts["warned"].clear and induced.contrasts["warned"].estimate < -0.04


def arms(items_of, right, people=12):
    rows = [
        (f"{arm}{who}", arm, position, item, 1, int(right(arm, who, item)))
        for arm, items in items_of.items()
        for who in range(people)
        for position, item in enumerate(items)
    ]
    return pd.DataFrame(
        rows, columns=["participant", "condition", "position", "item", "truth", "decision"]
    )


def test_an_arm_with_easier_items_gains_nothing_and_is_warned_of():
    log = arms({"random": range(10), "easy": range(5, 15)}, lambda _, who, item: item > who)
    analysis = analyze(log)
    assert analysis.conditions["easy"].accuracy > analysis.conditions["random"].accuracy + 0.3
    assert analysis.contrasts["easy"].estimate == pytest.approx(0, abs=1e-9)
    assert any("differ in their items" in warning for warning in analysis.warnings)


def test_arms_with_no_item_in_common_are_not_compared():
    log = arms({"random": range(5), "other": range(5, 10)}, lambda _, who, item: item > who)
    assert accuracy_contrasts(log)["other"].estimate is None


def test_participants_are_the_unit_so_more_items_add_no_certainty_about_them():
    def right(arm, who, _item):
        return who < (9 if arm == "ac" else 6)

    short, long = (
        accuracy_contrasts(arms({"random": range(n), "ac": range(n)}, right))["ac"] for n in (3, 90)
    )
    assert short.estimate == pytest.approx(0.25)
    assert (long.low, long.high) == pytest.approx((short.low, short.high))
    assert not long.clear


def test_p_values_are_corrected_for_several_conditions():
    best = {"random": 6, "a": 11, "b": 7, "c": 6}
    log = arms(dict.fromkeys(best, range(4)), lambda arm, who, _item: who < best[arm])
    contrast = accuracy_contrasts(log)["a"]
    assert contrast.p_adjusted == pytest.approx(3 * contrast.p)
    assert contrast.p < 0.05 and not contrast.clear
