"""Who gets which items. A randomised block gives one list to one participant of every condition."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from unanchor.store.database import Connection
from unanchor.store.places import Place, count_opened, find_vacancy, open_places
from unanchor.store.schema import Mode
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


def wanted_by_condition(snapshot: Snapshot, target: int) -> Counter[str]:
    """How the first `target` places are shared out."""
    conditions = snapshot.settings.conditions
    blocks, rest = divmod(target, len(conditions))
    wanted = Counter(dict.fromkeys(conditions, blocks))
    if rest:
        wanted.update(draw_block(snapshot, blocks).conditions[:rest])
    return wanted


def find_place(connection: Connection, snapshot: Snapshot, mode: Mode, limit: int) -> Place | None:
    """A free or abandoned place among the first `limit`; a new block opens only if none is."""
    if place := find_vacancy(connection, snapshot, mode, limit):
        return place
    opened = count_opened(connection, snapshot, mode)
    if opened >= limit:
        return None
    number = opened // len(snapshot.settings.conditions)
    block = draw_block(snapshot, number)
    places = [
        Place(slot, number, condition, block.listed)
        for slot, condition in enumerate(block.conditions, start=opened)
    ]
    open_places(connection, snapshot, mode, places)
    return places[0]


def outside_the_blocks(snapshot: Snapshot, condition: str, seed: int) -> Place:
    """A list of their own, for someone who takes no place."""
    return Place(None, None, condition, task_of(snapshot).draw_list(np.random.default_rng(seed)))
