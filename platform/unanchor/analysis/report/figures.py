"""The report's figures."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from unanchor.analysis.models.adaptation import Curve, decay
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.summary import Summary
from unanchor.analysis.models.terms import TERMS
from unanchor.analysis.results import Analysis
from unanchor.arrays import Floats
from unanchor.plotting import MUTED, PALETTE, new_figure
from unanchor.tables.table import shorten

LONGEST_LABEL = 28
MOST_DOTS = 1500


def _rows_figure(rows: int) -> Figure:
    return new_figure(height=1.35 + 0.34 * rows)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [shorten(name, LONGEST_LABEL) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _dots_with_intervals(axes: Axes, rows: Mapping[str, Estimate], scale: float = 1) -> None:
    for at, row in enumerate(rows.values()):
        if row.low is not None and row.high is not None:
            axes.hlines(at, scale * row.low, scale * row.high, color=PALETTE[0], linewidth=2)
        if row.estimate is not None:
            axes.plot(scale * row.estimate, at, "o", color=PALETTE[0])
    _name_rows(axes, list(rows))


def effects_figure(analysis: Analysis) -> Figure:
    figure = _rows_figure(len(TERMS))
    axes = figure.subplots()
    _dots_with_intervals(
        axes, {TERMS[name].label: e.points for name, e in analysis.effects.items()}
    )
    axes.axvline(0, color=MUTED, linewidth=1)
    axes.set_xlabel("Change in the chance of a yes, in points (95% interval)")
    return figure


def contrasts_figure(panels: Mapping[str, Mapping[str, Estimate]]) -> Figure:
    figure = _rows_figure(max(map(len, panels.values())))
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, contrasts) in zip(row, panels.items(), strict=True):
        _dots_with_intervals(axes, contrasts, 100)
        axes.axvline(0, color=MUTED, linewidth=1)
        axes.set(title=title, xlabel="Difference in points (95% interval)")
    return figure


def streak_figure(curve: Curve, measure: str, rate: float | None) -> Figure:
    """The paper's figure 2."""
    figure = new_figure()
    axes = figure.subplots()
    sizes = 12 + 220 * curve.counts / curve.counts.max()
    axes.scatter(curve.streaks, curve.means, sizes, color=PALETTE[0], zorder=3)
    if rate is not None:
        along = np.linspace(0, curve.streaks.max(), 200)
        axes.plot(along, decay(along, rate), color=PALETTE[1], label=f"f(x), with λ = {rate:.2f}")
        axes.axhline(0, color=MUTED, linewidth=1)
        figure.legend(loc="outside upper right")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Noes since the last yes (x)", ylabel=measure)
    return figure


def methods_figure(methods: Mapping[str, Summary]) -> Figure:
    """The paper's figure 5, with the shuffled bias added."""
    figure = _rows_figure(len(methods) + 1)
    with_truth = any(row.accuracy is not None for row in methods.values())
    *left, bias = figure.subplots(1, 1 + with_truth, sharey=True, squeeze=False)[0]
    for axes in left:
        _dots_with_intervals(axes, {name: row.accuracy_interval for name, row in methods.items()})
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_title("Accuracy (95% interval)")
    places = range(len(methods))
    decided = np.array([row.paper_bias for row in methods.values()], dtype=float)
    shuffled = np.array([row.paper_bias_shuffled for row in methods.values()], dtype=float)
    bias.plot(decided, places, "o", color=PALETTE[0], label="Bias as decided")
    bias.plot(
        shuffled, places, "D", color=PALETTE[1], fillstyle="none", label="Bias after shuffling"
    )
    bias.axvline(0, color=MUTED, linewidth=1)
    bias.set_title("The paper's bias figure")
    _name_rows(bias, list(methods))
    figure.legend(loc="outside lower right", ncols=2)
    return figure


def raters_figure(yes_rates: Floats, accuracies: Floats) -> Figure:
    figure = new_figure(height=3.2)
    axes = figure.subplots()
    if np.isnan(accuracies).all():
        axes.hist(yes_rates, bins=20, range=(0, 1), color=PALETTE[0], edgecolor="white")
        axes.set_ylabel("Raters")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        some = slice(None, None, len(yes_rates) // MOST_DOTS + 1)
        axes.plot(yes_rates[some], accuracies[some], "o", color=PALETTE[0], alpha=0.6, markersize=4)
        axes.set_ylabel("Accuracy")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Share of yes", xlim=(-0.02, 1.02))
    return figure
