"""Drawing a list of items, with its gold items in their places."""

from collections.abc import Sequence

import numpy as np

from unanchor.study.item import Item
from unanchor.study.settings import Design


def count_positive(length: int, share: float) -> int:
    return int(length * share + 0.5)


def drawable(settings: Design, items: Sequence[Item]) -> list[Item]:
    set_aside = {*settings.practice.items, *settings.gold.items}
    return [item for item in items if item.id not in set_aside]


class Lists:
    def __init__(self, settings: Design, items: Sequence[Item]) -> None:
        self._lengths = settings.items_per_participant
        self._share = settings.items.positive_share
        self._gold = settings.gold
        pool = drawable(settings, items)
        self._ids = [item.id for item in pool]
        signs = [settings.is_positive(item.truth) for item in pool]
        self._negative, self._positive = (
            np.flatnonzero([sign == wanted for sign in signs]) for wanted in (0, 1)
        )

    def draw(self, rng: np.random.Generator) -> list[str]:
        """Apart from the gold items, in the order of the items file."""
        length = int(rng.integers(*self._lengths, endpoint=True))
        if self._share is None:
            rows = rng.choice(len(self._ids), length, replace=False).tolist()
        else:
            positive = count_positive(length, self._share)
            rows = [
                *rng.choice(self._positive, positive, replace=False),
                *rng.choice(self._negative, length - positive, replace=False),
            ]
        listed = [self._ids[row] for row in sorted(rows)]
        for position, item in sorted(self._place_gold(length, rng)):
            listed.insert(position - 1, item)
        return listed

    def _place_gold(self, length: int, rng: np.random.Generator) -> list[tuple[int, str]]:
        items, positions, count = self._gold.items, self._gold.positions, self._gold.count
        if len(positions) < len(items):
            items = [items[row] for row in rng.choice(len(items), count, replace=False)]
            positions = positions or (rng.choice(length + count, count, replace=False) + 1).tolist()
        return list(zip(positions, items, strict=True))
