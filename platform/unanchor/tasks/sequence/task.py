"""Showing a list in an ordering's order, after any practice, with any feedback and breaks."""

from collections.abc import Mapping, Sequence

import numpy as np

from unanchor.ordering.registry import live_ordering
from unanchor.store.schema import PAUSES, StepKind
from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.tasks.interface import Done, Screen, Step
from unanchor.tasks.ordered import Chooser
from unanchor.tasks.sequence.lists import Lists

_FROM_THE_LIST = ("judge", "gold")


def _judged(done: Sequence[Done]) -> list[Done]:
    return [step for step in done if step.kind in _FROM_THE_LIST]


def _count_practice(done: Sequence[Done]) -> int:
    return sum(step.kind == "practice" for step in done)


def _set_step(kind: StepKind, item: str) -> Step:
    """A step that no ordering chooses."""
    return Step(kind, item, 1.0, kind)


class SequenceTask:
    def __init__(
        self,
        settings: Design,
        items: Sequence[Item],
        scores: Mapping[str, float],
        models: Mapping[str, bytes],
    ) -> None:
        self._settings = settings
        self._items = {item.id: item for item in items}
        self._lists = Lists(settings, items)
        self._practice = settings.practice.items
        self._gold = frozenset(settings.gold.items)
        built = {name: live_ordering(name, models) for name in {*settings.orderings.values()}}
        self._choosers = {
            condition: Chooser(settings, scores, built[name])
            for condition, name in settings.orderings.items()
        }

    def draw_list(self, rng: np.random.Generator) -> list[str]:
        return self._lists.draw(rng)

    def count_steps(self, condition: str, listed: Sequence[str]) -> int:
        return len(self._practice) + len(listed)

    def count_pauses(self, condition: str, listed: Sequence[str]) -> int:
        own = self._settings.condition_named(condition)
        breaks = (len(listed) - 1) // own.break_every if own.break_every else 0
        return len(self._practice) + len(listed) * own.feedback + breaks

    def next_step(
        self, condition: str, listed: Sequence[str], done: Sequence[Done], seed: int
    ) -> Step:
        own, judged = self._settings.condition_named(condition), _judged(done)
        last = done[-1].kind if done else None
        if last == "practice" or (own.feedback and last in _FROM_THE_LIST):
            return _set_step("feedback", done[-1].item)
        if not judged:
            if (practised := _count_practice(done)) < len(self._practice):
                return _set_step("practice", self._practice[practised])
        elif own.break_every and len(judged) % own.break_every == 0 and last != "break":
            return _set_step("break", "")
        if listed[len(judged)] in self._gold:
            return _set_step("gold", listed[len(judged)])
        return self._choose(condition, listed, judged, seed)

    def _choose(
        self, condition: str, listed: Sequence[str], judged: Sequence[Done], seed: int
    ) -> Step:
        passed_over = self._gold.union(step.item for step in judged)
        remaining = [item for item in listed if item not in passed_over]
        return self._choosers[condition].choose(judged, remaining, seed, len(judged) + 1)

    def screen(
        self, condition: str, listed: Sequence[str], done: Sequence[Done], step: Step
    ) -> Screen:
        is_feedback = step.kind == "feedback"
        if is_practice := (done[-1] if is_feedback else step).kind == "practice":
            answered, total = _count_practice(done), len(self._practice)
        else:
            answered, total = len(_judged(done)), len(listed)
        values = {
            "is_practice": is_practice,
            "number": answered + (step.kind not in PAUSES),
            "answered": answered,
            "total": total,
        }
        if step.kind == "break":
            return Screen("break", None, values)
        if is_feedback:
            return Screen("feedback", self._items[step.item], values | {"given": done[-1].answer})
        return Screen("task", self._items[step.item], values)
