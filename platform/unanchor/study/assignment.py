"""Randomised blocks: one list, given to one participant of every condition."""

from typing import NamedTuple

import numpy as np

from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import task_of


class Block(NamedTuple):
    conditions: list[str]
    """In the order in which arrivals get them."""
    listed: list[str]


def draw_block(snapshot: Snapshot, number: int) -> Block:
    rng = np.random.default_rng((snapshot.seed, number))
    conditions = snapshot.settings.conditions
    shuffled = [conditions[index] for index in rng.permutation(len(conditions))]
    return Block(shuffled, task_of(snapshot).draw_list(rng))
