"""What every ordering promises, tried on made-up lists before anyone takes part."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from math import sqrt

import numpy as np

from unanchor.errors import UnanchorError
from unanchor.ordering.interface import Choice, History, Ordering, step_rng

CHECK_SECONDS = 45.0
DRAWS = 300
LISTS = ([0.3], [0.0] * 4, [1.2, -2.0, 0.4, -0.7, 3.1, -2.0], np.linspace(-4, 3, 50).tolist())

Rater = Callable[[float, int], bool]
"""From an item's score and position to the answer."""
RATERS: dict[str, Rater] = {
    "agrees with every score": lambda score, _position: score > 0,
    "disagrees with every score": lambda score, _position: score <= 0,
    "always says yes": lambda _score, _position: True,
    "always says no": lambda _score, _position: False,
    "disagrees now and then": lambda score, position: (score > 0) != (position % 3 == 1),
}

Choose = Callable[[History, Sequence[float], np.random.Generator], Choice]


class _OutOfTime(Exception):
    pass


def contract_problems(ordering: Ordering, longest: int = 0) -> list[str]:
    """Whether it copes with any answers, a seed replays it, and its probabilities are true.

    `longest` is the length of the study's longest list.
    """
    deadline, made = time.monotonic() + CHECK_SECONDS, 0

    def choose(history: History, remaining: Sequence[float], rng: np.random.Generator) -> Choice:
        nonlocal made
        if time.monotonic() > deadline:
            raise _OutOfTime
        made += 1
        return ordering.choose(history, remaining, rng)

    try:
        return _sequence_problems(choose, longest) or _probability_problems(choose)
    except _OutOfTime:
        return [f"it is too slow to check: {made:,} choices took {CHECK_SECONDS:g} seconds."]


def _sequence_problems(choose: Choose, longest: int) -> list[str]:
    first = {rater: [_sequence(choose, scores, rater) for scores in LISTS] for rater in RATERS}
    *_, last = RATERS
    if longest > len(LISTS[-1]):
        _sequence(choose, np.linspace(-4, 3, longest).tolist(), last)
    if first[last] != [_sequence(choose, scores, last) for scores in LISTS]:
        return [
            "the same seed and answers gave two different sequences. "
            "Take all randomness from rng, and keep no state between calls."
        ]
    return []


def _probability_problems(choose: Choose) -> list[str]:
    for history in (History([], []), History([0.5, -1.0], [1, 0])):
        choices = [choose(history, LISTS[2], step_rng(seed, 0)) for seed in range(DRAWS)]
        counts = Counter(choice.item for choice in choices)
        for item, stated in sorted(set(choices)):
            # Five standard errors, and a few draws more for rare choices.
            allowed = 5 * sqrt(DRAWS * stated * (1 - stated)) + 3
            if abs(counts[item] - DRAWS * stated) > allowed:
                return [
                    f"it gave a choice the probability {stated:.3g}, "
                    f"but made that choice in {counts[item]} of {DRAWS} tries."
                ]
    return []


def _sequence(choose: Choose, scores: list[float], rater: str) -> list[Choice]:
    remaining = list(scores)
    shown: list[float] = []
    decisions: list[int] = []
    choices = []
    for position in range(len(scores)):
        try:
            choices.append(choose(History(shown, decisions), remaining, step_rng(1, position)))
        except UnanchorError as error:
            case = f"At item {position + 1} of {len(scores)}, for a rater who {rater}."
            raise UnanchorError(f"{error} ({case})" if position else str(error)) from None
        shown = [*shown, remaining.pop(choices[-1].item)]
        decisions = [*decisions, int(RATERS[rater](shown[-1], position))]
    return choices
