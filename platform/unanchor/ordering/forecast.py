"""What a learned ordering sees: a person's likely answer to each remaining item, and its cost."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from unanchor.arrays import Floats
from unanchor.ordering.objectives import OBJECTIVES, Objective
from unanchor.ordering.rater import LAPSE, LOGISTIC_SPREAD, Belief, RaterModel, appeal_of, cue_of

BANDS = np.linspace(-1, 1, 9, dtype=np.float32)[:, None, None]
"""Items are grouped by a typical rater's answer, from a sure no to a sure yes."""
BAND_WIDTH = 2 / (len(BANDS) - 1)
PERSON_FEATURES = 5
ITEM_FEATURES = len(BANDS) + 4
STATE_FEATURES = len(BANDS) + PERSON_FEATURES + 6
SIDES = np.array([0, 1, -1], np.float32)[:, None, None]
"""No anchor, an anchor that pulls, and one that pushes."""
ANSWERS = SIDES[1:]
"""Yes and no."""


class View(NamedTuple):
    """Arrays are indexed by feature (where they have several), participant and remaining item."""

    belief: Belief
    odds: Floats
    """How likely each kind of rater now is, up to a factor."""
    person: Floats
    """Expected leniency, sharpness, direction (-1 to 1), relative strength, squared leniency."""
    appeal: Floats
    items: Floats
    """Features that add up over a list (the cue, then the bands), followed by the others."""
    cost: Floats
    """Expected cost of showing the item now; about 1 on average in a random order."""

    @property
    def cues(self) -> Floats:
        cues: Floats = self.items[0]
        return cues

    @property
    def shares(self) -> Floats:
        return self.items[: len(BANDS) + 1]


class Forecaster:
    def __init__(
        self, rater: RaterModel, objective: Objective, horizon: int, cost_unit: float = 1.0
    ) -> None:
        """`horizon` is the longest list trained on. Longer ones are seen as lists of that size."""
        self.rater, self.objective = rater, objective
        self.horizon, self.cost_unit = horizon, cost_unit
        leniency, sharpness, strength = rater.traits.T
        size, ones = np.abs(strength), np.ones_like(strength)
        person = [leniency, sharpness, np.sign(strength), size / (size.mean() + 1e-9), leniency**2]
        # Averaged under the odds, these give a person's features; the last row is the divisor.
        self._person = np.array([*person, ones])
        self._moments = np.array([*person, leniency * sharpness, sharpness**2, size, ones])
        self._usual_leniency = float(leniency.mean())
        self.order_matters = objective == "neutral" or bool(strength.any())
        """False when every order has the same cost, because the anchor moves nobody."""

    def tensors(self) -> dict[str, Floats]:
        settings = [OBJECTIVES.index(self.objective), self.horizon, self.cost_unit]
        # Saved weights hold these under the key "outlook".
        return self.rater.tensors() | {"outlook": np.array(settings, float)}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Floats]) -> Self:
        objective, horizon, cost_unit = tensors["outlook"].tolist()
        rater = RaterModel.from_tensors(tensors)
        return cls(rater, OBJECTIVES[int(objective)], int(horizon), cost_unit)

    def view(self, belief: Belief, remaining: Floats) -> View:
        odds = np.exp(belief.evidence - belief.evidence.max(axis=1, keepdims=True))
        moments = self._moments @ odds.T
        moments = moments[:-1] / moments[-1]
        leniency, sharpness, direction, _, square, product, sharp_square, size = moments[..., None]

        scores = remaining.astype(np.float32)
        appeal, cues = appeal_of(self.rater.curve, scores), cue_of(scores)
        mean = leniency + sharpness * appeal
        variance = square + appeal * (2 * product + sharp_square * appeal) - mean * mean
        # Answers are expected values from -1 (no) to 1 (yes), averaged over the doubt about traits.
        shifted = mean + SIDES * (size * belief.state[:, None])
        free, pulled, pushed = np.tanh(shifted / np.sqrt(4 + 4 * LOGISTIC_SPREAD * variance))
        repeats = 0.5 + 0.5 * direction
        answer = pushed + repeats * (pulled - pushed)

        if self.objective == "error":
            twice = repeats * abs(pulled - free) + (1 - repeats) * abs(pushed - free)
        elif self.objective == "accuracy":
            twice = (free - answer) * cues
        else:
            twice = ((1 + ANSWERS * answer) * abs(self.memory_after(belief, cues)[0])).sum(axis=0)
        cost = twice / (2 * self.cost_unit)

        items = np.empty((ITEM_FEATURES, *scores.shape), np.float32)
        items[0], items[-3], items[-2], items[-1] = cues, free, answer, cost
        typical = np.tanh((appeal + self._usual_leniency) / 3)
        np.maximum(1 - abs(typical - BANDS) / BAND_WIDTH, 0, out=items[1:-3])
        return View(belief, odds, moments[:PERSON_FEATURES], appeal, items, cost)

    def memory_after(self, belief: Belief, cues: Floats) -> tuple[Floats, Floats]:
        """The anchoring state and its cell after a yes and after a no to each item."""
        return self.rater.step((belief.state[:, None], belief.cell[:, None]), ANSWERS, cues)

    def person_after(self, view: View) -> tuple[Floats, Floats]:
        """`person` after a yes and after a no to each item (Bayes' rule), and the chance of yes."""
        weighted = view.odds[..., None] * self._person.T
        before = (1 + LAPSE) * weighted.sum(axis=1).T[:, None, :, None]
        change = self.rater.answers(view.appeal, view.belief.state[:, None]) @ weighted
        after = before + ANSWERS * change.transpose(2, 0, 1)[:, None]
        return after[:-1] / after[-1], after[-1, 0] / (2 * before[-1, 0])

    def situation(self, view: View) -> Floats:
        count = view.cost.shape[1]
        mix = view.shares.sum(axis=2) / count
        state, cell, _ = view.belief
        return describe(state, cell, view.person, mix, min(count, self.horizon))


def describe(state: Floats, cell: Floats, person: Floats, mix: Floats, count: int) -> Floats:
    """One row of features per situation: `count` items left, whose mean shares are `mix`."""
    features = np.empty((STATE_FEATURES, *state.shape), np.float32)
    features[0], features[1], features[2] = 3 * state, 3 * abs(state), cell
    features[3:7], features[7] = person[:4], person[4] - person[0] ** 2
    features[8], features[9], features[10:] = count / 25 - 1, 2 / (count + 1), 3 * mix
    return features.reshape(STATE_FEATURES, -1).T
