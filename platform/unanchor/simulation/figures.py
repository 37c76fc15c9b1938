"""Plots that explain orderings, from a simulated log (which knows each rater's true anchor)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from scipy.special import expit

from unanchor.plotting import new_figure

KIND_EDGES = [-0.01, 0.05, 0.25, 0.75, 0.95, 1]
KINDS = {
    "clear no": "#0b62a4",
    "likely no": "#8ebbdc",
    "close call": "#d9dce1",
    "likely yes": "#eeb083",
    "clear yes": "#c4510a",
}
STATE_EDGES = [-np.inf, -0.6, -0.35, -0.12, 0.12, 0.35, 0.6, np.inf]
FEWEST_IN_A_BAR = 20


def draw_choices(figure: Figure | SubFigure, log: pd.DataFrame) -> None:
    """For each condition, the kinds of item that were shown in each anchoring state."""
    kind = pd.cut(expit(log["score"]), KIND_EDGES, labels=False)
    state = pd.cut(log["anchor"], STATE_EDGES, labels=False)
    names = log["condition"].unique()
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=True):
        own = log["condition"] == name
        counts = pd.crosstab(state[own], kind[own]).reindex(
            index=range(len(STATE_EDGES) - 1), columns=range(len(KINDS)), fill_value=0
        )
        totals = counts.sum(axis=1)
        shares = 100 * counts.div(totals.where(totals >= FEWEST_IN_A_BAR), axis=0).fillna(0)
        for column, (label, colour) in enumerate(KINDS.items()):
            below = shares.iloc[:, :column].sum(axis=1)
            axes.bar(shares.index, shares[column], 0.9, below, color=colour, label=label)
        axes.set_xticks([0.5, 3, 5.5], ["no", "neutral", "yes"])
        axes.set(title=name, ylim=(0, 100))
        axes.tick_params(axis="x", length=0)
        axes.grid(visible=False)
    panels[0].set_ylabel("Items shown (%)")
    panels[-1].legend(
        title="By its score", loc="center left", bbox_to_anchor=(1, 0.5), reverse=True
    )
    figure.supxlabel("The rater's anchor: what their recent answers were", fontsize=10)


def draw_means(axes: Axes, table: pd.DataFrame, measure: str, title: str, unit: str) -> None:
    """A measure from `summarise`, with its interval."""
    scale = 100 if unit == "%" else 1
    means, margins = scale * table[measure], scale * table[f"{measure}_margin"]
    axes.errorbar(means, table.index, xerr=margins.fillna(0), fmt="o", capsize=3)
    axes.set(title=f"{title} ({unit})", ylim=(len(table) - 0.5, -0.5))


def simulation_figure(log: pd.DataFrame, table: pd.DataFrame, raters: str) -> Figure:
    shows_choices = "decision" in log and log["score"].nunique() > 1
    figure = new_figure(
        max(8, 1.7 * len(table) + 1.5), 2.5 * (1 + shows_choices) + 0.2 * len(table)
    )
    figure.suptitle(f"Simulated, not real people: {raters}", x=0.01, ha="left")
    parts = figure.subfigures(1 + shows_choices, 1, squeeze=False)[:, 0]
    error, accuracy = parts[0].subplots(1, 2, sharey=True)
    draw_means(error, table, "error", "Order-induced error", "points" if "rating" in log else "%")
    draw_means(accuracy, table, "accuracy", "Accuracy", "%")
    accuracy.set_visible(bool(table["accuracy"].notna().any()))
    if shows_choices:
        draw_choices(parts[1], log)
    return figure
