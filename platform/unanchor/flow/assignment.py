"""Who gets which items. A randomised block gives one list to one participant of every condition."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from unanchor.store.database import Connection
from unanchor.store.places import Place, count_opened, find_vacancies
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


def find_places(
    connection: Connection, snapshot: Snapshot, mode: Mode, limit: int, count: int
) -> list[Place]:
    """So many among the first `limit`, then the rest of any new block; or none if they do not fit.

    Free and abandoned places come first, and a new block opens only when they have run out.
    """
    places = find_vacancies(connection, snapshot, mode, limit, count)
    if len(places) == count:
        return places
    opened = count_opened(connection, snapshot, mode)
    if opened + count - len(places) > limit:
        return []
    while len(places) < count:
        number = opened // len(snapshot.settings.conditions)
        block = draw_block(snapshot, number)
        for condition in block.conditions:
            places.append(Place(opened, number, condition, block.listed))
            opened += 1
    return places


def outside_the_blocks(snapshot: Snapshot, condition: str, seed: int) -> Place:
    """A list of their own, for someone who takes no place."""
    return Place(None, None, condition, task_of(snapshot).draw_list(np.random.default_rng(seed)))
