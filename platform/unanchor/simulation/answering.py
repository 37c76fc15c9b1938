"""How simulated raters turn what they feel about an item into a study's kind of answer."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit, softmax

from unanchor.arrays import Floats, Integers
from unanchor.ordering.memory import fade
from unanchor.responses.rating import Rating
from unanchor.simulation.crowds import FADING, Items, Raters
from unanchor.study.settings.response import ResponseSettings
from unanchor.study.wording import WORDING

SLIDER_STOPS = 101


class AnswerSet:
    """The answers on offer, from the lowest up. Arrays hold a label as its place in this list."""

    def __init__(self, response: ResponseSettings) -> None:
        kind = response.answer_kind
        self.column = kind.column
        self.sent = [option.sent for option in kind.choices(WORDING)]
        if isinstance(kind, Rating) and not self.sent:
            self.sent = [kind.write(stop) for stop in np.linspace(*kind.ends, SLIDER_STOPS)]
        if not self.are_labels:
            self.sent.sort(key=lambda sent: float(kind.parse(sent)))
        self.values = np.array([kind.parse(sent) for sent in self.sent])
        self.as_decision = np.array([response.as_decision(v) or 0 for v in self.values], float)

    @property
    def are_labels(self) -> bool:
        return self.column == "choice"


YES_NO = AnswerSet(ResponseSettings())


class Reaction(NamedTuple):
    answer: Integers
    """A place in the `AnswerSet`."""
    anchor: Floats
    """The anchoring state before the answer. For a label, how present the true one was."""
    expected: Floats
    """The chance of a yes, the mean rating, or the chance of the true label."""
    error: Floats
    """How far what went before moved the answer: a chance, or a distance on the rating scale."""


class Answering(Protocol):
    def answer(self, rows: Integers, luck: Floats) -> Reaction:
        """Show each rater one of the items. `luck` is uniform from 0 to 1."""


class Grading:
    """An ordered logit, of which yes or no is the case with two steps."""

    def __init__(self, raters: Raters, items: Items, answers: AnswerSet) -> None:
        self._raters, self._items, self._values = raters, items, answers.values
        self._cuts = np.linspace(-raters.reach, raters.reach, len(answers.values) + 1)[1:-1]
        self._usual = items.quality.mean(), items.charm.mean()

    def answer(self, rows: Integers, luck: Floats) -> Reaction:
        raters, quality, charm = self._raters, self._items.quality[rows], self._items.charm[rows]
        above, freely_above = (
            expit(lean[:, None] - self._cuts) for lean in raters.leanings(quality, charm)
        )
        answer, steps = (luck[:, None] < above).sum(axis=1), np.diff(self._values)
        expected, moved = self._values[0] + above @ steps, (above - freely_above) @ steps
        reaction = Reaction(answer, raters.memory[0], expected, np.abs(moved))
        raters.record(self._items.score[rows], answer / len(steps))
        raters.move_on(quality - self._usual[0], charm - self._usual[1])
        return reaction


class Labelling:
    """The true label is favoured by the rater's sharpness, and recent ones by their strength."""

    def __init__(self, raters: Raters, items: Items, answers: AnswerSet) -> None:
        self._items, self._labels = items, np.eye(len(answers.values))
        _, self._sharpness, self._strength = raters.traits.T
        self._recent = np.zeros((len(raters.traits), len(self._labels)))

    def answer(self, rows: Integers, luck: Floats) -> Reaction:
        is_true = self._labels[self._items.quality[rows].astype(int)]
        free = is_true * (self._sharpness + self._items.charm[rows])[:, None]
        chances = softmax(free + self._strength[:, None] * self._recent, axis=1)
        answer = (luck[:, None] >= chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
        error = np.abs(chances - softmax(free, axis=1)).sum(axis=1) / 2
        anchor, right = ((is_true * each).sum(axis=1) for each in (self._recent, chances))
        self._recent = fade(self._recent, self._labels[answer], FADING)
        return Reaction(answer, anchor, right, error)


def start_answering(raters: Raters, items: Items, answers: AnswerSet) -> Answering:
    return (Labelling if answers.are_labels else Grading)(raters, items, answers)
