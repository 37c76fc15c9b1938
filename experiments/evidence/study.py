"""Run the example evidence study on simulated readers: a pilot, a fit, then the main study.

Run: python -m unanchor.experiments.evidence.study
"""

import json
from dataclasses import replace
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from unanchor.analysis.log import read_log
from unanchor.analysis.models.agreement import Agreement, measure_agreement
from unanchor.analysis.report.agreement_figure import agreement_figure
from unanchor.evidence.conditions import CONTROL, RANDOM, SELECTED
from unanchor.evidence.fitting import fit_reader
from unanchor.evidence.reader import MAX_POSITIONS, Reader
from unanchor.experiments.evidence.output import print_table
from unanchor.plotting import save_figure
from unanchor.simulation.readers import simulate_readers
from unanchor.study.folder import EXAMPLES, open_folder
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.evidence.weights import review_llrs, train_weights

PLANTED = {
    "Anchoring": Reader.anchoring(MAX_POSITIONS, 0.7),
    "Confirmation": Reader.confirming(MAX_POSITIONS, 0.4),
    "Both": replace(Reader.anchoring(MAX_POSITIONS, 0.7), confirmation=0.4),
    "None": Reader((1.0,) * MAX_POSITIONS),
}


def recovery_row(snapshot: Snapshot, reader: Reader, readers: int, pilots: int) -> list[str]:
    llrs = review_llrs(snapshot)
    planted = np.array([*reader.weights[: snapshot.settings.evidence.shown], reader.confirmation])
    fits = []
    for seed in range(pilots):
        log = simulate_readers(snapshot, reader, (RANDOM,), readers, seed)
        read = [[llrs[review] for review in json.loads(cell)] for cell in log["shown"]]
        fit = fit_reader(read, log["decision"], log["participant"])
        fits.append([*fit.weights, fit.confirmation])
    estimates, lows, highs = np.moveaxis(np.array(fits), -1, 0)
    return [
        ", ".join(f"{value:.2f}" for value in planted),
        ", ".join(f"{value:.2f}" for value in estimates.mean(axis=0)),
        f"{np.abs(estimates - planted).mean():.2f}",
        f"{np.mean((lows <= planted) & (planted <= highs)):.0%}",
    ]


def train(root: Path, untrained: Snapshot, reader: Reader, readers: int) -> Snapshot:
    pilot = simulate_readers(untrained, reader, (RANDOM,), readers, seed=0)
    train_weights(open_folder(root), untrained, read_log(pilot))
    return build_snapshot(open_folder(root))


def agreement_cells(result: Agreement) -> list[str]:
    return [f"{result.conditions[name].agreement.estimate:.3f}" for name in (RANDOM, SELECTED)]


@click.command(help=__doc__)
@click.option("--pilots", default=100, type=click.IntRange(1), help="For each kind of reader.")
@click.option("--readers", default=200, type=click.IntRange(20), help="In each condition.")
@click.option("--out", default="results", type=click.Path(file_okay=False, path_type=Path))
def main(pilots: int, readers: int, out: Path) -> None:
    recovered, matched = [], []
    for bias, reader in PLANTED.items():
        with TemporaryDirectory() as scratch:
            root = copytree(EXAMPLES / "products", Path(scratch) / "study")
            untrained = build_snapshot(open_folder(root))
            recovered.append([bias, *recovery_row(untrained, reader, readers, pilots)])
            trained = train(root, untrained, reader, readers)
        few = simulate_readers(trained, reader, (RANDOM, SELECTED), readers, seed=1)
        # A live study's control is as biased as everyone else; only a simulation has the other.
        as_live, ideal = (
            measure_agreement(
                pd.concat([few, simulate_readers(trained, control, (CONTROL,), readers, 2)])
            )
            for control in (reader, PLANTED["None"])
        )
        matched.append([bias, *agreement_cells(as_live), *agreement_cells(ideal)])
        if bias == "Anchoring":
            figure = agreement_figure(as_live)
            figure.suptitle("Simulated readers who anchor")
            save_figure(figure, out / "evidence-study.png")
    print_table(
        f"Three weights and confirmation, from {pilots} pilots of {readers} simulated readers",
        ["Bias", "Planted", "Mean fit", "Mean error", "Intervals that cover"],
        recovered,
    )
    print_table(
        f"Agreement in the main study, with {readers} simulated readers in each condition",
        [
            "Bias",
            "With the control: random",
            "selected",
            "With unbiased readers: random",
            "selected",
        ],
        matched,
    )


if __name__ == "__main__":
    main()
