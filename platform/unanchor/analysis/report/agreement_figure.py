"""The plot of an evidence study's result."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from unanchor.analysis.models.agreement import Agreement
from unanchor.analysis.report.figures import WIDTH
from unanchor.evidence.conditions import CONTROL
from unanchor.plotting import MUTED, PALETTE, new_figure


def agreement_figure(agreement: Agreement) -> Figure:
    """A panel for each condition: every product's share of yes against the control's."""
    shares = (agreement.yeses / agreement.counts).loc[agreement.compared]
    names = [name for name in agreement.conditions if name != CONTROL]
    figure = new_figure(WIDTH, 3 * max(len(names), 1))
    if shares.empty or not names:
        figure.text(0.5, 0.5, "Nothing to compare with the control yet.", ha="center", color=MUTED)
        return figure
    panels = figure.subplots(len(names), squeeze=False)[:, 0]
    for axes, name in zip(panels, names, strict=True):
        axes.plot([0, 1], [0, 1], color=MUTED, linewidth=1, linestyle="--")
        axes.scatter(shares[CONTROL], shares[name], color=PALETTE[0], alpha=0.7, zorder=3)
        axes.set(
            title=f"{name} (a dot is a product)",
            xlabel="Yes after all the reviews",
            ylabel="Yes after a few",
        )
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
