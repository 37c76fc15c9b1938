"""The power curve."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from unanchor.plotting import MUTED, PALETTE, new_figure
from unanchor.simulation.power import Power


def power_figure(power: Power, raters: str) -> Figure:
    points = pd.DataFrame(power.points).groupby("participants").sum()
    figure = new_figure(7, 4)
    axes = figure.subplots()
    shares, areas = 100 * points["successes"] / points["studies"], 4 * np.sqrt(points["studies"])
    axes.scatter(
        points.index, shares, areas, label="simulated studies (larger dot: more)", clip_on=False
    )
    axes.axhline(100 * power.target, color=MUTED, linewidth=0.8)
    if power.curve:
        sizes = np.linspace(points.index.min(), points.index.max(), 200)
        axes.plot(sizes, 100 * power.curve.power(sizes), label="fitted curve")
    if power.participants:
        axes.axvline(power.participants, color=PALETTE[1], label=f"{power.participants:,} needed")
    axes.set(xlabel="Participants, over all conditions", ylabel="Power (%)", ylim=(0, 100))
    axes.set_xlim(left=0)
    figure.suptitle(f"Finding {power.goal.description}", x=0.01, ha="left", fontweight="bold")
    axes.set_title(f"Simulated: {raters}", fontweight="normal", fontsize=10)
    axes.legend(loc="lower right", frameon=True, framealpha=1)
    return figure
