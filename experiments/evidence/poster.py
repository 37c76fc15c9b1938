"""Reproduce Mourad and Tewfik (2016): two ROC plots, the bounds, and wrong weights.

Run: python -m unanchor.experiments.evidence.poster
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from unanchor.arrays import Floats
from unanchor.evidence.reader import Reader
from unanchor.experiments.evidence.output import print_table
from unanchor.experiments.evidence.trials import (
    COUNT,
    DECAY,
    DISCOUNT,
    READERS,
    SEPARATION,
    SHOWN,
    SPREAD,
    Rates,
    Trials,
    bounds,
    threshold_for,
    totals_of,
)
from unanchor.plotting import INK, MUTED, PALETTE, new_figure, save_figure

UNBIASED = f"Unbiased, all {COUNT}"
OURS = f"Biased, our {SHOWN}"
FIRST = f"Biased, first {SHOWN}"
NAIVE = f"Biased, {SHOWN} chosen as if unbiased"
LINES = {
    UNBIASED: (INK, "--"),
    OURS: (PALETTE[0], "-"),
    NAIVE: (PALETTE[2], "-."),
    FIRST: (PALETTE[1], ":"),
}
FALSE_ALARM = 0.1
BOUNDED_FALSE_ALARMS = (0.01, FALSE_ALARM, 0.5)
# For each bias: its parameter, the value that selection assumes, and the reader for a true value.
MISTAKES: dict[str, tuple[str, float, Callable[[int, float], Reader]]] = {
    "Anchoring": ("decay", DECAY, Reader.anchoring),
    "Confirmation": ("weight of evidence for H1", DISCOUNT, Reader.confirming),
}
TRUE_VALUES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.25, 1.5)
TABLED_VALUES = (0.1, 0.4, 0.7, 1.0, 1.5)


def draw_line(axes: Axes, name: str, x: Floats, y: Floats, label: str) -> None:
    colour, style = LINES[name]
    # The unbiased line is thin and on top, since ours can lie exactly under it.
    width, layer = (1.3, 3) if name == UNBIASED else (2.6, 2)
    axes.plot(x, y, color=colour, linestyle=style, linewidth=width, zorder=layer, label=label)


def report_roc(trials: Trials, chosen: dict[str, Floats], out: Path) -> None:
    figure, rows = new_figure(8.4, 4.1), []
    centred = replace(trials, separation=0.0)
    for axes, (bias, reader) in zip(figure.subplots(1, 2), READERS.items(), strict=True):
        curves = {
            UNBIASED: trials.unbiased,
            OURS: totals_of(reader, chosen[bias]),
            FIRST: totals_of(reader, trials.first_few),
        }
        for name, totals in curves.items():
            false_alarm, detection, _ = roc_curve(trials.truth, totals)
            draw_line(axes, name, false_alarm, detection, f"{name}: AUC {trials.auc(totals):.3f}")
        axes.set(title=bias, xlabel="False alarm", ylabel="Detection", xlim=(0, 1), ylim=(0, 1.01))
        axes.legend(loc="lower right")
        variants = [trials.chosen_for(reader, "poster"), centred.chosen_for(reader)]
        columns = [*curves.values(), *(totals_of(reader, shown) for shown in variants)]
        rows.append([bias, *(f"{trials.auc(totals):.3f}" for totals in columns)])
    print_table("AUC", ["Bias", UNBIASED, OURS, FIRST, "Poster's method", "Centred target"], rows)
    save_figure(figure, out / "evidence-roc.png")


def bound_row(trials: Trials, totals: Floats, false_alarm: float) -> list[str]:
    threshold, gaps = threshold_for(false_alarm), np.abs(totals - trials.targets)
    under_h0, under_h1 = gaps[trials.truth == 0], gaps[trials.truth == 1]
    # A smaller gap gives a bound too, if every trial that exceeds it is counted as an error.
    tried = [(gap, bounds(threshold, gap)) for gap in np.quantile(gaps, np.linspace(0, 1, 201))]
    tightest = Rates(
        max(limit.detection - float(np.mean(under_h1 > gap)) for gap, limit in tried),
        min(limit.false_alarm + float(np.mean(under_h0 > gap)) for gap, limit in tried),
    )
    columns = (bounds(threshold, 0), trials.rates(totals, threshold), tried[-1][1], tightest)
    return [f"{rates.detection:.3f} / {rates.false_alarm:.3f}" for rates in columns]


def report_bounds(trials: Trials, chosen: dict[str, Floats]) -> None:
    totals = {bias: totals_of(reader, chosen[bias]) for bias, reader in READERS.items()}
    print_table(
        "Gap between the biased total and the target",
        ["Bias", "Median", "90th percentile", "Largest"],
        [
            [
                bias,
                *(f"{gap:.4f}" for gap in np.quantile(abs(each - trials.targets), [0.5, 0.9, 1])),
            ]
            for bias, each in totals.items()
        ],
    )
    print_table(
        "Detection / false alarm; a bound is the least detection and the most false alarm",
        ["Bias", "Unbiased", "Ours, measured", "Bound from the largest gap", "Tightest bound"],
        [
            [bias, *bound_row(trials, each, false_alarm)]
            for bias, each in totals.items()
            for false_alarm in BOUNDED_FALSE_ALARMS
        ],
    )
    threshold = threshold_for(FALSE_ALARM)
    printed = bounds(threshold, 0, divisor=SPREAD**2)
    print(
        f"\nDividing by the variance, as the poster prints it, a gap of 0 would give "
        f"{printed.detection:.3f} / {printed.false_alarm:.3f} where the true rates are "
        f"{bounds(threshold, 0).detection:.3f} / {FALSE_ALARM:.3f}."
    )


def report_wrong_weights(trials: Trials, chosen: dict[str, Floats], out: Path) -> None:
    figure, rows = new_figure(8.4, 3.9), []
    naive, values = trials.chosen_for(Reader((1.0,) * SHOWN)), np.array(TRUE_VALUES)
    threshold = threshold_for(FALSE_ALARM)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (bias, (parameter, assumed, make)) in zip(panels, MISTAKES.items(), strict=True):
        readers = [make(SHOWN, value) for value in TRUE_VALUES]
        aucs = {UNBIASED: np.full(len(values), trials.auc(trials.unbiased))}
        for name, shown in ((OURS, chosen[bias]), (NAIVE, naive), (FIRST, trials.first_few)):
            aucs[name] = np.array([trials.auc(totals_of(reader, shown)) for reader in readers])
        for name, curve in aucs.items():
            draw_line(axes, name, values, curve, name)
        axes.axvline(assumed, color=MUTED, linewidth=1)
        axes.set(title=f"{bias}, assumed {assumed}", xlabel=f"True {parameter}")
        for index in map(TRUE_VALUES.index, TABLED_VALUES):
            rates = trials.rates(totals_of(readers[index], chosen[bias]), threshold)
            figures = (aucs[OURS][index], aucs[FIRST][index], *rates)
            rows.append([f"{bias}, {assumed}", f"{values[index]}", *(f"{x:.3f}" for x in figures)])
    panels[0].set_ylabel("AUC")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    headings = ["Assumed", "True", "AUC, ours", f"AUC, first {SHOWN}", "Detection", "False alarm"]
    print_table("Wrong weights", headings, rows)
    save_figure(figure, out / "evidence-wrong-weights.png")


@click.command(help=__doc__)
@click.option("--trials", "each", default=20_000, type=click.IntRange(10), help="Per hypothesis.")
@click.option("--seed", default=0, type=click.IntRange(0))
@click.option("--out", default="results", type=click.Path(file_okay=False, path_type=Path))
def main(each: int, seed: int, out: Path) -> None:
    print(
        f"{SHOWN} of {COUNT} observations, m = {SEPARATION}, σ = 1, {each:,} trials per "
        "hypothesis. The poster gives no parameters; these are ours."
    )
    trials = Trials.draw(each, seed)
    chosen = {bias: trials.chosen_for(reader) for bias, reader in READERS.items()}
    report_roc(trials, chosen, out)
    report_bounds(trials, chosen)
    report_wrong_weights(trials, chosen, out)
    print(f"\nThe plots are in {out}.")


if __name__ == "__main__":
    main()
