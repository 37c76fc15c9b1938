"""The report's closing section: the measures of Echterhoff, Yarmand and McAuley (CHI 2022)."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from unanchor.analysis.adjustment import Method, adjusted_answers, fitted_rate, log_posterior
from unanchor.analysis.models.adaptation import Curve, curve_of_yeses, decay
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.posterior import on_log_odds_scale
from unanchor.analysis.models.summary import Summary, summarise
from unanchor.analysis.report.charts import CONTRAST
from unanchor.analysis.report.figures import WIDTH, Panel, panels_figure
from unanchor.analysis.report.formats import SHARE
from unanchor.analysis.report.section import Picture, Section
from unanchor.analysis.report.tables import bias_table, with_bias
from unanchor.analysis.results import Analysis
from unanchor.analysis.wording import TextTable
from unanchor.plotting import MUTED, PALETTE, new_figure

TITLE = "For comparison with the CHI 2022 paper"
ADJUSTMENTS: dict[Method, str] = {
    "paper": "Adapted: equation 2",
    "veto": "Adapted: veto",
    "posterior": "Adapted: posterior",
}
PAPER = (
    "Echterhoff, Yarmand and McAuley, “AI-Moderated Decision-Making: Capturing and Balancing "
    "Anchoring Bias in Sequential Decision Tasks” (CHI 2022), studied yes/no decisions in a row. "
    "These are its measures for this log. None of the conclusions above rests on them."
)
BIAS = (
    "The correlation between a decision and the number of noes directly before it. Strict raters "
    "make it negative with no order effect at all, so it stands beside its mean when each sequence "
    "is shuffled. That is a fair comparison only where the order was random."
)
ADAPTATION = (
    "Changing answers afterwards with a scorer, a model that sees each item but not the order. "
    "Equation 2 can turn a no into the scorer's yes, the veto a yes into its no, and the posterior "
    'weighs the answer, the scorer and other raters. These rows concern "{name}". Any gain comes '
    "from the scorer and the other raters, not from undoing an order effect."
)


def paper_section(analysis: Analysis) -> Section:
    """Empty unless the answers are yes or no, and some came in a random order."""
    shuffled = [*with_bias(analysis)]
    if not shuffled:
        return Section(TITLE)
    decisions, adapted = analysis.model.decisions, _adapted(analysis, shuffled[0])
    section = Section(TITLE, {"": PAPER, "Bias": BIAS}, tables=[bias_table(analysis, adapted)])
    if adapted:
        section.paragraphs["Adaptation"] = ADAPTATION.format(name=shuffled[0])
    methods = analysis.conditions | adapted
    if analysis.overall.accuracy is not None:
        section.pictures["figure-5"] = _figure_5(methods, with_bias(analysis) | adapted)
        section.tables.append(_table_1(methods))
    at_random = decisions.where(decisions.frame["condition"].isin(shuffled).to_numpy())
    if picture := _figure_2(at_random):
        section.pictures["figure-2"] = picture
    return section


def _adapted(analysis: Analysis, baseline: str) -> dict[str, Summary]:
    decisions = analysis.model.decisions
    if np.isnan(decisions.score).any() and "score" not in analysis.model.strength_from:
        return {}
    belief = log_posterior(analysis.log, decisions)
    answers = {
        name: adjusted_answers(decisions, belief, method, seed=0)
        for method, name in ADJUSTMENTS.items()
    }
    answers["Scorer alone"] = (belief.scorer > 0).astype(float)
    rows = (decisions.frame["condition"] == baseline).to_numpy()
    own = decisions.where(rows)
    return {name: summarise(own, values[rows]) for name, values in answers.items()}


def _table_1(methods: dict[str, Summary]) -> TextTable:
    return TextTable(
        "The paper's table 1 for this log: accuracy",
        ("Method", "Negatives", "Positives", "All items"),
        [
            (name, *map(SHARE.plain, (row.accuracy_negative, row.accuracy_positive, row.accuracy)))
            for name, row in methods.items()
        ],
    )


def _figure_5(methods: dict[str, Summary], biased: dict[str, Summary]) -> Picture:
    accuracy = {name: row.accuracy_interval for name, row in methods.items()}
    # A negative bias means that noes follow noes, so this way round contrast lies on the left.
    gaps = {
        name: Estimate(estimate=row.paper_bias_shuffled - row.paper_bias)
        for name, row in biased.items()
        if row.paper_bias is not None and row.paper_bias_shuffled is not None
    }
    panels = [
        Panel("Accuracy", "percent", [accuracy], 100),
        Panel(
            "Bias beyond shuffling", "correlation, shuffled less as decided", [gaps], sides=CONTRAST
        ),
    ]
    alt = "Accuracy and the paper's bias figure by method. The tables below hold the values."
    return Picture(panels_figure(panels), alt, "After the paper's figure 5.")


def _figure_2(decisions: Decisions) -> Picture | None:
    if has_scores := not np.isnan(decisions.score).all():
        measure, values = "Mean score of items given a yes", on_log_odds_scale(decisions.score)
        caption = "The paper's figure 2."
    else:
        measure, values = "Share of yeses that were right", decisions.truth
        caption = "The paper's figure 2, with the truth in place of a score."
    curve = curve_of_yeses(decisions, values)
    if len(curve.streaks) < 2:
        return None
    caption += (
        " Larger dots hold more decisions. They mix different raters and lists, so a slope here is "
        "not by itself an order effect."
    )
    rate = fitted_rate(decisions) if has_scores else None
    if has_scores and not (rate and _beats_a_flat_line(curve, rate)):
        rate = None
        caption += " The paper's curve is not drawn, since it fits no better than a flat line."
    alt = (
        f"{measure}, by the noes before: {curve.means[0]:.2f} after {curve.streaks[0]}, and "
        f"{curve.means[-1]:.2f} after {curve.streaks[-1]}."
    )
    return Picture(_streak_figure(curve, measure, rate), alt, caption)


def _beats_a_flat_line(curve: Curve, rate: float) -> bool:
    flat, fitted = np.average(curve.means, weights=curve.counts), decay(curve.streaks, rate)
    return bool(
        curve.counts @ (curve.means - fitted) ** 2 < curve.counts @ (curve.means - flat) ** 2
    )


def _streak_figure(curve: Curve, measure: str, rate: float | None) -> Figure:
    figure = new_figure(WIDTH, 3)
    axes = figure.subplots()
    sizes = 12 + 160 * curve.counts / curve.counts.max()
    axes.scatter(curve.streaks, curve.means, sizes, color=PALETTE[0], zorder=3)
    if rate is not None:
        along = np.linspace(0, curve.streaks.max(), 200)
        axes.plot(along, decay(along, rate), color=PALETTE[1], label=f"λ·exp(−λx), λ = {rate:.2f}")
        axes.axhline(0, color=MUTED, linewidth=1)
        figure.legend(loc="outside upper right")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Noes since the last yes (x)", ylabel=measure)
    return figure
