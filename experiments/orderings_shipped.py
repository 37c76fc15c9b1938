"""Train the weights that a study uses until it has a pilot of its own.

    python -m unanchor.experiments.orderings_shipped --out platform/unanchor/ordering/shipped

The crowd here shares no constant with the reference raters on which orderings are judged.
"""

from pathlib import Path

import click
import numpy as np
from scipy.special import expit

from unanchor.arrays import Floats
from unanchor.ordering.registry import LEARNED
from unanchor.ordering.unresponsive import RandomOrder
from unanchor.simulation.crowds import Items
from unanchor.simulation.reference import InventedCrowd
from unanchor.simulation.sessions import run_sessions
from unanchor.training.orderings import train_orderings
from unanchor.training.sequences import Pilot

BOTH_DIRECTIONS = InventedCrowd(
    strengths=(-2.5, -1.2, 1.2, 2.5),
    strength_spread=0.2,
    decays=(0.4, 0.6, 0.8),
    leniency=0.0,
    leniency_spread=1.2,
    sharpness=2.2,
    sharpness_spread=0.9,
    charm_spread=0.8,
    scorer_noise=1.2,
    star_weights=(1, 1, 1, 1, 1),
)
RATERS, PILOT_LENGTH = 1000, 40


def varied_scores(length: int, rng: np.random.Generator) -> Floats:
    """Calibrated log-odds from a scorer of any strength, on a list with any share of positives."""
    share, separation = rng.uniform(0.1, 0.8), rng.uniform(0.8, 3.2)
    signal = rng.normal(separation * ((rng.random(length) < share) - 0.5))
    scores: Floats = separation * signal + np.log(share / (1 - share))
    return scores


@click.command(help=__doc__)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="results/shipped")
@click.option("--effort", default=1.5, help="Training rounds, relative to `unanchor train`.")
def main(out: Path, effort: float) -> None:
    rng = np.random.default_rng(0)
    scores = np.concatenate([varied_scores(PILOT_LENGTH, rng) for _ in range(RATERS)])
    truth = (rng.random(len(scores)) < expit(scores)).astype(float)
    items: Items = BOTH_DIRECTIONS.perceive(scores, truth, rng)
    lists = np.arange(len(scores)).reshape(RATERS, -1)
    raters = BOTH_DIRECTIONS.recruit(RATERS, rng)
    pilot = Pilot.from_frame(run_sessions(RandomOrder(), raters, items, lists, rng).log(items))
    examples = [varied_scores(50, rng) for _ in range(4000)]
    training = train_orderings(pilot, examples, LEARNED, effort=effort)
    out.mkdir(parents=True, exist_ok=True)
    for name, content in training.files(pilot="simulated raters of both directions").items():
        (out / name).write_bytes(content)
        click.echo(out / name)


if __name__ == "__main__":
    main()
