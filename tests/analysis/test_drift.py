"""Order effects are told from drift, for each kind of answer and for each condition."""

import json

import numpy as np
import pandas as pd
import pytest

from unanchor.analysis import analyze, order_effect, render_report
from unanchor.analysis.models.consistency import rater_agreement
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.effects import order_effects
from unanchor.analysis.models.induced import Memory, order_induced_error
from unanchor.experiments.analysis_logs import planted_log

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PULL = "previous_decision"


def test_drift_alone_is_called_drift_and_nothing_is_put_down_to_order():
    analysis = analyze(planted_log(0, drift="ar", raters=300))
    pull = analysis.effects[PULL]
    assert pull.unadjusted.low > 0
    assert {effect.verdict for effect in analysis.effects.values()} == {"none found"}
    # An AR(1) process of SD 1.2 and coefficient 0.9 has an SD of 0.9 within 30 steps.
    assert analysis.drift.verdict == "drift" and analysis.drift.low < 0.9 < analysis.drift.high
    assert not analysis.induced.found and analysis.induced.conditions["random"].low == 0
    text = " ".join(analysis.findings)
    assert "because of" not in text and "did come in runs" in text
    assert analysis.findings[0].startswith("No clear effect of the earlier items: at most")
    assert f"at most {max(-pull.points.low, pull.points.high):.1f} points" in analysis.findings[1]


@pytest.mark.parametrize(
    ("answer", "pull", "item"), [("decision", 0.45, -0.35), ("rating", 0.1, -0.1)]
)
def test_a_pull_of_the_answer_does_not_hide_a_contrast_with_the_item(answer, pull, item):
    log = planted_log(
        1, term=PULL, effect=pull, item_effect=item, drift="ar", answer=answer, raters=400
    )
    for term, truth, verdict in (
        (PULL, pull, "repeating"),
        ("previous_strength", item, "contrast"),
    ):
        found = order_effects(log, term).overall
        assert found.verdict == verdict and found.estimate == pytest.approx(truth, rel=0.35)


def test_ratings_get_the_context_its_lags_and_the_trend_in_their_own_units():
    log = planted_log(
        2, item_effect=-0.3, item_decay=0.7, drift="trend", answer="rating", raters=300
    )
    analysis = analyze(log.assign(rating=10 * log["rating"]))
    share, context = -0.3 / (0.4 * log["strength"].std()), analysis.effects["context"]
    assert context.verdict == "contrast" and context.estimate == pytest.approx(share, abs=0.05)
    assert context.points.estimate == pytest.approx(-6, abs=1)
    lags = [lag.estimate for lag in analysis.lags]
    assert lags == pytest.approx(share * 0.3 * 0.7 ** np.arange(5), abs=0.03)
    assert analysis.trend.low < -8 < analysis.trend.high
    error = analysis.induced.conditions["random"]
    assert error.estimate == pytest.approx(10 * log["induced"].mean(), rel=0.15)
    assert analysis.effects["streak"].verdict == "cannot be had"
    assert json.dumps(analysis.to_dict(), allow_nan=False) and "linear" in render_report(analysis)


def test_each_condition_has_its_own_effect_whichever_is_the_reference():
    log = planted_log(3, term=PULL, effect=(0.6, 0), orders=("plain", "warned"), raters=300)
    analysis = analyze(log)
    own = {name: terms[PULL] for name, terms in analysis.effects_by_condition.items()}
    assert (own["plain"].verdict, own["warned"].verdict) == ("repeating", "none found")
    gap = analysis.effect_contrasts["warned"][PULL]
    assert gap.clear and gap.low < -0.6 < gap.high
    assert analysis.induced.conditions["warned"].low == 0 < analysis.induced.conditions["plain"].low
    assert analysis.findings[1].startswith("The conditions differ")
    turned = order_effects(log, PULL, "warned")
    assert turned.conditions["plain"].estimate == pytest.approx(own["plain"].estimate, abs=1e-6)
    assert turned.contrasts["plain"].estimate == pytest.approx(-gap.estimate, abs=1e-6)


def test_a_condition_that_only_drifts_more_is_not_called_more_anchored():
    log = planted_log(4, drift=("ar", "none"), answer="rating", orders=("a", "b"), raters=400)
    found = order_effects(log, PULL)
    assert not found.contrasts["b"].excludes_zero
    assert {effect.verdict for effect in found.conditions.values()} == {"none found"}


def test_a_condition_of_two_people_gets_no_figure_and_spoils_no_other():
    log = planted_log(5, term=PULL, effect=0.6)
    log.loc[log["participant"] < 2, "condition"] = "tiny"
    found = order_effects(log, PULL)
    assert found.conditions["tiny"].verdict == "too little data"
    assert found.contrasts["tiny"].estimate is None
    assert found.overall.estimate == found.conditions["random"].estimate
    induced = order_induced_error(log, memory=Memory(0, 0))
    assert induced.conditions["tiny"].estimate is None and induced.contrasts["tiny"].low is None


def test_the_context_is_taken_only_from_orders_that_do_not_react():
    log = planted_log(6, term=PULL, effect=0.5, orders=("random", "adaptive"))
    found = order_effects(log, "context")
    assert found.conditions["adaptive"].verdict == "cannot be had"
    assert found.overall.estimate == found.conditions["random"].estimate
    assert 'leaves out "adaptive"' in found.overall.sentence


def test_one_fixed_order_shows_a_pull_but_cannot_tell_an_item_from_the_one_before():
    analysis = analyze(planted_log(7, term=PULL, effect=0.6, orders=("fixed",)))
    assert analysis.effects[PULL].low < 0.6 < analysis.effects[PULL].high
    unknown = (analysis.effects["context"], analysis.effects["previous_strength"], analysis.trend)
    assert {effect.verdict for effect in unknown} == {"cannot be had"}
    assert analysis.model.unshuffled == {"fixed"} and not analysis.model.adaptive


def test_a_standard_that_differs_between_sittings_is_no_pull():
    log = planted_log(8, drift="ar", answer="rating", raters=400)
    log = log.assign(sequence=log["participant"] % 5, participant=log["participant"] // 5)
    assert order_effects(log, PULL).overall.verdict == "none found"


def test_a_rare_yes_is_not_taken_for_a_fixed_order():
    log = planted_log(9, raters=60)
    log["decision"] = 1 * (np.random.default_rng(0).random(len(log)) < 0.02)
    assert order_effects(log, PULL).overall.estimate is not None


def test_raters_who_never_vary_do_not_drift():
    log = planted_log(0, answer="rating", raters=20, length=12)
    assert analyze(log.assign(rating=log["participant"] % 5)).drift.verdict == "none found"


def test_a_code_for_no_answer_among_the_ratings_is_pointed_out():
    log = planted_log(0, answer="seven points", raters=3)
    assert not any("far outside" in text for text in analyze(log).warnings)
    log.loc[7, "rating"] = 500
    assert any("1 far outside, such as 500" in text for text in analyze(log).warnings)


def choices(seed, pull):
    """Raters have favourite labels, which alone make them seem to repeat themselves."""
    rng, rows = np.random.default_rng(seed), []
    truth, appeal = rng.integers(3, size=100), rng.normal(size=(100, 3))
    for rater in range(80):
        taste, last = rng.normal(size=3), None
        for position, item in enumerate(rng.permutation(100)[:25]):
            utility = taste + appeal[item] + 1.5 * (np.arange(3) == truth[item])
            last = np.argmax(utility + pull * (np.arange(3) == last) + rng.gumbel(size=3))
            rows.append((rater, position, item, "ABC"[last], "ABC"[truth[item]]))
    return pd.DataFrame(rows, columns=["participant", "position", "item", "choice", "truth"])


def test_choices_get_accuracy_agreement_and_the_tendency_to_repeat():
    log = choices(0, pull=1)
    analysis = analyze(log)
    assert analysis.overall.accuracy == pytest.approx((log["choice"] == log["truth"]).mean())
    assert 0 < analysis.rater_agreement.alpha < analysis.rater_agreement.pairs_agreeing < 1
    assert analysis.effects[PULL].verdict == "repeating"
    assert "after the same label" in analysis.findings[0] and render_report(analysis)
    assert order_effect(choices(0, pull=0), PULL).verdict == "none found"


def test_agreement_on_a_table_small_enough_to_work_by_hand():
    log = pd.DataFrame(
        {"participant": list("ababab"), "item": list("xxyyzz"), "position": range(6)}
    )
    labels = rater_agreement(Decisions.of(log.assign(choice=list("AABBAB"))))
    assert (labels.pairs_agreeing, labels.alpha) == pytest.approx((2 / 3, 1 - (1 / 3) / 0.6))
    ratings = rater_agreement(Decisions.of(log.assign(rating=[1, 1, 3, 3, 1, 3])))
    assert ratings.alpha == pytest.approx(labels.alpha)


def test_the_faces_show_a_contrast(data_dir):
    context = order_effects(pd.read_csv(data_dir / "faces/beauty.csv"), "context").overall
    assert context.verdict == "contrast" and context.estimate == pytest.approx(-0.08, abs=0.02)
