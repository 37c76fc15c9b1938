import json

import numpy as np
import pandas as pd
import pytest

from unanchor.analysis.models.agreement import measure_agreement
from unanchor.analysis.report.agreement_figure import agreement_figure


def log(**conditions):
    """Each condition is a list of participants, and each digit a decision about one product."""
    return pd.DataFrame(
        [
            (f"{condition}{number}", "abcdefgh"[product], condition, int(digit))
            for condition, people in conditions.items()
            for number, digits in enumerate(people)
            for product, digit in enumerate(digits)
        ],
        columns=["participant", "item", "condition", "decision"],
    )


def test_a_small_log_matches_the_figures_worked_by_hand():
    result = measure_agreement(log(all=["10", "11"], random=["00", "10"], selected=["11", "11"]))
    random = result.conditions["random"]
    assert random.agreement.estimate == 0.5
    assert random.gap == 0.5
    assert random.gap_by_chance == pytest.approx(0.5)
    assert result.conditions["selected"].agreement.estimate == 0.75
    assert result.conditions["all"].agreement.estimate == 0.5
    assert result.contrasts["selected"].estimate == 0.25
    assert result.findings[0].startswith("Too little data")
    assert result.product_table().to_numpy().tolist() == [
        ["a", "1 of 2", "2 of 2", "2 of 2"],
        ["b", "0 of 2", "2 of 2", "1 of 2"],
    ]


def test_the_gap_by_chance_is_the_mean_over_all_deals():
    # Two yeses among four: two of the six deals put both on one side.
    result = measure_agreement(log(all=["1", "1"], random=["0", "0"]))
    assert result.conditions["random"].gap_by_chance == pytest.approx(1 / 3)


def test_conditions_are_compared_on_the_same_products():
    result = measure_agreement(log(all=["11"], random=["10"], selected=["1"]))
    assert result.compared == ["a"]
    assert result.contrasts["selected"].estimate == 0
    assert "1 of 2 products" in result.findings[-1]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (log(), "no decisions from the control"),
        (log(random=["10"]), "no decisions from the control"),
        (log(random=["10"]).drop(columns="condition"), "no decisions from the control"),
        (log(all=["10"]), "only decisions from the control"),
        (log(all=["1"], random=["1"]).assign(item=["a", "b"]), "no product has been decided"),
    ],
)
def test_a_log_that_allows_no_comparison_says_why(frame, message):
    result = measure_agreement(frame)
    assert message in result.findings[0]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["contrasts"] == {}
    assert len(result.summary_table()) == len(result.conditions)
    assert len(result.product_table()) == len(result.counts)
    assert not agreement_figure(result).axes


def simulated(rng, sharpness, people=15):
    appeal = np.linspace(-2, 2, 8)

    def answers(slope):
        odds = slope * appeal + rng.normal(size=(people, 1))
        return ["".join(map(str, row)) for row in 1 * (rng.logistic(size=odds.shape) < odds)]

    return log(all=answers(1), random=answers(0.5), selected=answers(sharpness))


def test_a_condition_that_follows_the_control_more_closely_is_found():
    result = measure_agreement(simulated(np.random.default_rng(0), sharpness=1.5, people=60))
    assert result.findings[0].startswith('"selected" agreed with the control more often')
    assert [axes.get_title("left") for axes in agreement_figure(result).axes] == [
        "random (a dot is a product)",
        "selected (a dot is a product)",
    ]


@pytest.mark.parametrize(("sharpness", "overshoots"), [(1, False), (8, True)])
def test_agreement_that_comes_from_overshooting_the_control_is_pointed_out(sharpness, overshoots):
    result = measure_agreement(simulated(np.random.default_rng(0), sharpness, people=300))
    assert result.contrasts["selected"].low > 0
    assert ("lay further" in result.findings[0]) == overshoots


def test_equal_conditions_are_seldom_called_different():
    rng = np.random.default_rng(0)
    gains = [measure_agreement(simulated(rng, 0.5)).contrasts["selected"] for _ in range(150)]
    assert all(gain.low < gain.high for gain in gains)
    assert np.mean([gain.excludes_zero for gain in gains]) <= 0.08
