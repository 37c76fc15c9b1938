"""The report's figures. They are narrow, with their panels stacked, so that a phone can show them.

In every plot of an order effect, contrast is negative.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from unanchor.analysis.models.estimate import Estimate
from unanchor.arrays import Floats
from unanchor.plotting import MUTED, PALETTE, new_figure
from unanchor.tables.table import shorten

WIDTH = 4.4
LONGEST_LABEL, LABEL_WIDTH, TITLE_WIDTH = 30, 15, 44
MOST_DOTS = 1500
GOOD = PALETTE[2]


@dataclass(frozen=True)
class Panel:
    """Estimates with their intervals, in rows."""

    title: str
    unit: str
    series: Sequence[Mapping[str, Estimate]]
    """The first is drawn solid and names the rows. A second is drawn hollow, just below."""
    scale: float = 1
    sides: tuple[str, str] | None = None
    """What it means to lie left and right of zero. Without these, zero is not marked."""

    @property
    def is_empty(self) -> bool:
        return all(found.low is None for found in self.series[0].values())


def panels_figure(panels: Sequence[Panel], legend: Sequence[str] = ()) -> Figure:
    heights = [0.95 + (0.18 + 0.1 * len(p.series)) * len(p.series[0]) for p in panels]
    figure = new_figure(WIDTH, sum(heights) + 0.3 * (len(legend) > 1))
    parts = figure.subfigures(len(panels), height_ratios=heights, squeeze=False)[:, 0]
    for part, panel in zip(parts, panels, strict=True):
        part.suptitle(fill(panel.title, TITLE_WIDTH), x=0.01, ha="left", size=10.5, weight="bold")
        _draw_panel(part.subplots(), panel)
    if len(legend) > 1:
        marks = [Line2D([], [], **_style(at)) for at in range(len(legend))]
        figure.legend(marks, legend, loc="outside lower right", ncols=2)
    return figure


def _style(series: int) -> dict[str, Any]:
    colour = (PALETTE[0], PALETTE[1])[series]
    return {"color": colour, "marker": "o", "markerfacecolor": (colour, "white")[series]}


def _draw_panel(axes: Axes, panel: Panel) -> None:
    names = list(panel.series[0])
    for number, series in enumerate(panel.series):
        for row, name in enumerate(names):
            found = series.get(name, Estimate())
            at, style = row + 0.3 * number - 0.15 * (len(panel.series) - 1), _style(number)
            if found.low is not None and found.high is not None:
                span = panel.scale * found.low, panel.scale * found.high
                axes.hlines(at, *span, color=style["color"], linewidth=2)
            if found.estimate is not None:
                axes.add_line(Line2D([panel.scale * found.estimate], [at], **style))
    axes.autoscale_view()
    labels = [fill(shorten(name, LONGEST_LABEL), LABEL_WIDTH, max_lines=2) for name in names]
    axes.set_yticks(range(len(names)), labels, linespacing=0.9)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=panel.unit.capitalize())
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if panel.sides:
        _mark_sides(axes, *panel.sides)


def _mark_sides(axes: Axes, left: str, right: str) -> None:
    reach = max(map(abs, axes.get_xlim()))
    axes.set_xlim(-reach, reach)
    axes.axvline(0, color=MUTED, linewidth=1)
    for words, side, text in ((left, -1, f"← {left}"), (right, 1, f"{right} →")):
        is_good = words == "better"
        if is_good:
            axes.axvspan(0, side * reach, color=GOOD, alpha=0.09, linewidth=0)
        axes.annotate(
            text,
            (0.5 + 0.02 * side, 1.02),
            xycoords="axes fraction",
            ha="left" if side > 0 else "right",
            va="bottom",
            color=GOOD if is_good else MUTED,
            weight="bold" if is_good else "normal",
        )


def raters_figure(means: Floats, measure: str, accuracies: Floats, is_share: bool) -> Figure:
    """Each rater's mean, against their accuracy where that is another measure and is known."""
    figure = new_figure(WIDTH, 2.8)
    axes = figure.subplots()
    if np.isnan(accuracies).all():
        span = (0, 1) if is_share else None
        axes.hist(means[~np.isnan(means)], bins=20, range=span, color=PALETTE[0], edgecolor="white")
        axes.set_ylabel("Raters")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        some = slice(None, None, len(means) // MOST_DOTS + 1)
        axes.plot(means[some], accuracies[some], "o", color=PALETTE[0], alpha=0.6, markersize=4)
        axes.set_ylabel("Accuracy")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(measure)
    if is_share:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlim(-0.02, 1.02)
    return figure
