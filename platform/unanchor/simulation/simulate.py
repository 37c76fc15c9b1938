"""A study's conditions, run on simulated raters."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd

from unanchor.analysis.models.estimate import margin
from unanchor.errors import UnanchorError
from unanchor.ordering.registry import build_ordering
from unanchor.progress import Progress, quietly
from unanchor.simulation.answering import AnswerSet
from unanchor.simulation.crowds import Crowd, Items
from unanchor.simulation.reference import REFERENCE
from unanchor.simulation.sessions import run_sessions
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import task_of

MOST_DECISIONS = 5_000_000
CELLS_PER_BATCH = 20_000


def perceived_items(snapshot: Snapshot, crowd: Crowd) -> Items:
    """What the scorer missed about an item belongs to the study, so the study's seed draws it."""
    scores = np.array([snapshot.scores[item.id] for item in snapshot.items])
    settings, rng = snapshot.settings, np.random.default_rng(snapshot.seed)
    answers, truths = AnswerSet(settings.response), [item.truth for item in snapshot.items]
    items = crowd.perceive(scores, np.array([*map(settings.is_positive, truths)], float), rng)
    if answers.are_labels:
        places = {label: place for place, label in enumerate(answers.values)}
        truth = np.array([places.get(label) for label in truths], float)
        invented = rng.integers(len(places), size=len(truth))
        return items._replace(truth=truth, quality=np.where(np.isnan(truth), invented, truth))
    return items._replace(truth=np.array(truths, float))


def draw_lists(snapshot: Snapshot, count: int, rng: np.random.Generator) -> list[list[int]]:
    """As rows of the items, without the gold items, which count towards no result."""
    gold = set(snapshot.settings.gold.items)
    rows = {item.id: row for row, item in enumerate(snapshot.items) if item.id not in gold}
    drawn = (task_of(snapshot).draw_list(rng) for _ in range(count))
    return [[rows[item] for item in listed if item in rows] for listed in drawn]


def simulate_blocks(
    snapshot: Snapshot,
    crowd: Crowd,
    lists: Sequence[Sequence[int]],
    seed: int,
    *,
    same_raters: bool,
    progress: Progress = quietly,
) -> pd.DataFrame:
    """Give each list to every condition. Participant n has list n // k and condition n % k.

    With `same_raters`, one rater takes a list under all k conditions, as no real person could.
    """
    items, names = perceived_items(snapshot, crowd), snapshot.settings.conditions
    answers = AnswerSet(snapshot.settings.response)
    by_length = defaultdict(list)
    for block, listed in enumerate(lists):
        by_length[len(listed)].append(block)
    batches = [
        batch
        for length, blocks in by_length.items()
        for batch in np.array_split(blocks, ceil(len(blocks) * length / CELLS_PER_BATCH))
    ]
    logs = []
    for arm, name in enumerate(names):
        ordering = build_ordering(snapshot.settings.orderings[name], snapshot.models)
        for number, blocks in enumerate(batches):
            rng = np.random.default_rng((seed, number, 0 if same_raters else arm, 1))
            raters = crowd.under(name).recruit(len(blocks), rng)
            batch = np.array([lists[block] for block in blocks])
            log = run_sessions(ordering, raters, items, batch, rng, answers).log(items, answers)
            logs.append(log.assign(participant=blocks[log["participant"]] * len(names) + arm))
            progress("Simulating raters", len(logs) / (len(names) * len(batches)))
    whole = pd.concat(logs).sort_values("participant", kind="stable", ignore_index=True)
    listed_as, arms = np.divmod(whole["participant"].to_numpy(), len(names))
    whole.insert(1, "condition", pd.Series(pd.Categorical.from_codes(arms, pd.Index(names))))
    whole.insert(2, "list", listed_as + 1)
    return whole


def simulate_study(
    snapshot: Snapshot,
    crowd: Crowd = REFERENCE["contrast"],
    participants: int = 120,
    seed: int = 0,
) -> pd.DataFrame:
    """An ordinary decision log of matched blocks, marked as simulated."""
    longest = snapshot.settings.items_per_participant[1]
    if participants * longest > MOST_DECISIONS:
        raise UnanchorError(
            f"{participants:,} participants would make up to {participants * longest:,} decisions, "
            f"and the limit is {MOST_DECISIONS:,}. Ask for fewer with --participants."
        )
    blocks = ceil(participants / len(snapshot.settings.conditions))
    lists = draw_lists(snapshot, blocks, np.random.default_rng(seed))
    log = simulate_blocks(snapshot, crowd, lists, seed, same_raters=False)
    log = log[log["participant"] < participants].drop(columns="expected")
    names = np.array([f"sim{n + 1:0{len(str(participants))}}" for n in range(participants)], object)
    return log.assign(
        participant=names[log["participant"]],
        condition=log["condition"].astype(str),
        item=np.array([item.id for item in snapshot.items], object)[log["item"]],
        truth=log["truth"].convert_dtypes(),
        simulated=1,
    )


def expected_results(
    snapshot: Snapshot, crowd: Crowd, seed: int, progress: Progress = quietly
) -> pd.DataFrame:
    """A log in which the same many raters meet every condition, to compare those precisely."""
    raters = int(np.clip(60_000 / snapshot.settings.items_per_participant[1], 200, 2000))
    lists = draw_lists(snapshot, raters, np.random.default_rng(seed))
    return simulate_blocks(snapshot, crowd, lists, seed, same_raters=True, progress=progress)


def chance_of_right(log: pd.DataFrame) -> "pd.Series[float]":
    """NaN where the truth is unknown, and for ratings, which are near or far rather than right."""
    right = log["expected"].where(log["truth"].notna() & ("rating" not in log))
    return right.where(log["truth"] != 0, 1 - right)


def summarise(log: pd.DataFrame) -> pd.DataFrame:
    """By condition: order-induced `error` and expected `accuracy`, each with a 95% margin."""
    measures = pd.DataFrame({"error": log["order_error"], "accuracy": chance_of_right(log)})
    people = measures.groupby([log["condition"], log["participant"]], observed=True).mean()
    conditions = people.groupby("condition", observed=True)
    table = conditions.mean().join((margin(1) * conditions.sem()).add_suffix("_margin"))
    return table.assign(raters=conditions.size()).set_axis(table.index.astype(str))
