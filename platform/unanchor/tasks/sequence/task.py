"""Drawing a list of items, and showing them in an ordering's order."""

from collections.abc import Mapping, Sequence

import numpy as np

from unanchor.ordering.interface import History, step_rng
from unanchor.ordering.registry import build_ordering
from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.tasks.interface import Done, Screen, Step


def count_positive(length: int, share: float) -> int:
    return int(length * share + 0.5)


def design_problems(settings: Design, items: Sequence[Item]) -> list[str]:
    """Why lists cannot be drawn from these items, by key."""
    longest, share = settings.items_per_participant[1], settings.items.positive_share
    file = settings.items.file
    if longest > len(items):
        return [f"items_per_participant: asks for {longest} items, but {file} has {len(items)}."]
    if share is None:
        return []
    if all(item.truth is None for item in items):
        return ["items.positive_share: needs items.truth, to know which items are positive."]
    positive = count_positive(longest, share)
    problems = []
    for kind, truth, needed in (("positive", 1, positive), ("negative", 0, longest - positive)):
        if (held := sum(item.truth == truth for item in items)) < needed:
            problems.append(
                f"items.positive_share: a list of {longest} needs {needed} {kind} items, "
                f"but {file} has {held}."
            )
    return problems


class SequenceTask:
    def __init__(
        self,
        settings: Design,
        items: Sequence[Item],
        scores: Mapping[str, float],
        models: Mapping[str, bytes],
    ) -> None:
        self._lengths = settings.items_per_participant
        self._share = settings.items.positive_share
        self._items = {item.id: item for item in items}
        self._ids = list(self._items)
        self._negative, self._positive = (
            np.flatnonzero([item.truth == truth for item in items]) for truth in (0, 1)
        )
        self._scores = scores
        self._orderings = {name: build_ordering(name, models) for name in settings.conditions}

    def draw_list(self, rng: np.random.Generator) -> list[str]:
        length = int(rng.integers(*self._lengths, endpoint=True))
        if self._share is None:
            rows = list(rng.choice(len(self._ids), length, replace=False))
        else:
            positive = count_positive(length, self._share)
            rows = [
                *rng.choice(self._positive, positive, replace=False),
                *rng.choice(self._negative, length - positive, replace=False),
            ]
        return [self._ids[row] for row in sorted(rows)]

    def count_steps(self, condition: str, listed: Sequence[str]) -> int:
        return len(listed)

    def next_step(
        self, condition: str, listed: Sequence[str], done: Sequence[Done], seed: int
    ) -> Step:
        scores, ordering = self._scores, self._orderings[condition]
        shown = {step.item for step in done}
        remaining = [item for item in listed if item not in shown]
        choice = ordering.choose(
            History([scores[step.item] for step in done], [step.decision or 0 for step in done]),
            [scores[item] for item in remaining],
            step_rng(seed, len(done) + 1),
        )
        return Step("judge", remaining[choice.item], float(choice.probability), ordering.version)

    def screen(self, step: Step) -> Screen:
        return Screen("task", self._items[step.item])
