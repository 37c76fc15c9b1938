"""The power curve."""

from textwrap import fill

import numpy as np
from matplotlib.figure import Figure

from unanchor.plotting import MUTED, PALETTE, new_figure
from unanchor.simulation.power import Power


def power_figure(power: Power, planned: int, aim: str, raters: str) -> Figure:
    figure = new_figure(7, 4)
    axes = figure.subplots()
    axes.axhline(100 * power.target, color=MUTED, linewidth=0.8)
    axes.axvline(planned, color=MUTED, linestyle="--", label=f"{planned:,} planned")
    largest = max(2 * (power.participants or 0), 1.2 * planned)
    if power.curve:
        sizes = largest * np.linspace(0.03, 1, 60) ** 2
        axes.plot(sizes, [100 * power.curve.power(size) for size in sizes])
    if power.participants:
        axes.axvline(power.participants, color=PALETTE[1], label=f"{power.participants:,} needed")
    axes.set(xlabel="Participants, over all conditions", ylabel="Power (%)")
    axes.set(xlim=(0, largest), ylim=(0, 100))
    figure.suptitle(fill(aim, 70), x=0.01, ha="left", fontweight="bold")
    axes.set_title(f"Simulated: {raters}", fontweight="normal", fontsize=10)
    axes.legend(loc="lower right", frameon=True, framealpha=1)
    return figure
