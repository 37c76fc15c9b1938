"""Judge every ordering on simulated raters who give ratings on seven points.

    python -m unanchor.experiments.orderings_ratings

The learned orderings use their shipped weights. The raters fitted to faces need the real data.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from unanchor.analysis.log import read_log
from unanchor.arrays import Floats, Integers
from unanchor.experiments.orderings_cases import invent_items
from unanchor.ordering.memory import fade
from unanchor.ordering.registry import BASELINE, ORDERINGS, SHIPPED, build_ordering, model_files
from unanchor.scoring.answers import log_odds_from_answers
from unanchor.simulation.answering import AnswerSet
from unanchor.simulation.crowds import FADING, Crowd, Items
from unanchor.simulation.rating_crowd import fit_rating_crowd
from unanchor.simulation.reference import REFERENCE
from unanchor.simulation.sessions import Sessions, run_sessions
from unanchor.study.settings.response import ResponseSettings

RATERS, LENGTH, PILOT_RATERS = 4000, 30, 20
SEVEN_POINTS = AnswerSet(ResponseSettings(kind="scale", points=7))
FRESH_LISTS = np.arange(RATERS * LENGTH).reshape(RATERS, LENGTH)


def sessions(name: str, crowd: Crowd, items: Items, lists: Integers, seed: int) -> Sessions:
    """Every ordering meets the same raters."""
    ordering = build_ordering(name, model_files([name], SHIPPED).files)
    rng = np.random.default_rng(seed)
    return run_sessions(ordering, crowd.recruit(len(lists), rng), items, lists, rng, SEVEN_POINTS)


def context_spread(strengths: Floats) -> float:
    """The root mean square of the earlier items' fading mean, about each list's mean."""
    contexts = [np.zeros(len(strengths))]
    for strength in (strengths.T - strengths.mean(axis=1))[:-1]:
        contexts.append(fade(contexts[-1], strength, FADING))
    return float(np.sqrt(np.mean(np.square(contexts))))


def context_cut(length: int, rng: np.random.Generator) -> float:
    """By `balanced`, with normal strengths and scores that correlate 0.9 with them."""
    lists = FRESH_LISTS.ravel()[: FRESH_LISTS.size // length * length].reshape(-1, length)
    strengths, noise = rng.normal(size=(2, lists.size))
    items = Items(0.9 * strengths + np.sqrt(0.19) * noise, noise * np.nan, strengths, 0 * noise)
    balanced, shuffled = (
        context_spread(strengths[sessions(name, REFERENCE["none"], items, lists, 0).item])
        for name in ("balanced", BASELINE)
    )
    return 1 - balanced / shuffled


def cases(
    data: Path | None, rng: np.random.Generator
) -> Iterator[tuple[str, Crowd, Items, Integers]]:
    items = invent_items(REFERENCE["none"], FRESH_LISTS.size, rng)
    crowds = {name: REFERENCE[name] for name in ("context", "contrast", "repeating", "drift")}
    crowds["context and drift"] = replace(crowds["context"], drift=crowds["drift"].drift)
    for name, crowd in crowds.items():
        yield name, crowd, items, FRESH_LISTS
    if data:
        log = read_log(data / "faces/beauty.csv")
        people = log.frame["participant"]
        in_pilot = people.isin(rng.choice(people.unique(), PILOT_RATERS, replace=False))
        pilot = log.frame[in_pilot]
        scores = log_odds_from_answers(pilot["participant"], pilot["item"], pilot["rating"], 3)
        fitted = fit_rating_crowd(replace(log, frame=log.frame[~in_pilot]), dict(scores))
        click.echo(f"Fitted to faces: {fitted}", err=True)
        lists = np.sort(rng.random((RATERS, len(scores))).argsort(axis=1)[:, :LENGTH], axis=1)
        faces = fitted.perceive(scores.to_numpy(), np.full(len(scores), np.nan), rng)
        yield "fitted to faces", fitted, faces, lists


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), envvar="UNANCHOR_DATA")
@click.option("--seed", default=2027, show_default=True)
def main(data: Path | None, seed: int) -> None:
    rng, others = np.random.default_rng(seed), [name for name in ORDERINGS if name != BASELINE]
    cuts = (f"{length} items {context_cut(length, rng):.1%}" for length in (10, 20, 30, 100))
    click.echo(f"Cut in the context by balanced: {', '.join(cuts)}\n")
    click.echo(f"| Raters | Error in random order | {' | '.join(f'`{n}`' for n in others)} |")
    click.echo("|---" * (len(others) + 2) + "|")
    for name, crowd, items, lists in cases(data, rng):
        errors = {
            each: sessions(each, crowd, items, lists, seed).error.mean() for each in ORDERINGS
        }
        base = errors[BASELINE]
        cells = [f"{100 * (1 - errors[each] / base):z.0f}" if base else "–" for each in others]
        click.echo(f"| {name} | {base:.3f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
