"""The vectorised environment: many raters drawn from the fitted model, one list each."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import expit

from unanchor.arrays import Floats, Integers
from unanchor.ordering.batch import without
from unanchor.ordering.forecast import Forecaster, View
from unanchor.ordering.objectives import Objective
from unanchor.ordering.rater import RaterModel, appeal_of
from unanchor.simulation.crowds import FittedCrowd

LONGEST_EPISODE = 50


class Episodes:
    """A batch of raters part of the way through lists of one length."""

    def __init__(self, forecaster: Forecaster, lists: Floats, rng: np.random.Generator) -> None:
        self._forecaster, self._rng = forecaster, rng
        self._raters = FittedCrowd(forecaster.rater).recruit(len(lists), rng)
        self._belief = forecaster.rater.start(len(lists))
        self.remaining = lists
        self.rows = np.arange(len(lists))

    @property
    def left(self) -> int:
        return int(self.remaining.shape[1])

    def view(self) -> View:
        return self._forecaster.view(self._belief, self.remaining)

    def show(self, picked: Integers) -> Floats:
        """Show each rater one item, and return their decisions."""
        model, scores = self._forecaster.rater, self.remaining[self.rows, picked]
        lean, _ = self._raters.leanings(appeal_of(model.curve, scores), np.zeros_like(scores))
        decisions: Floats = (self._rng.random(len(scores)) < expit(lean)).astype(np.float32)
        self._raters.record(scores, decisions)
        self._belief = model.observe(self._belief, scores[:, None], decisions[:, None])
        self.remaining = without(self.remaining, picked)
        return decisions


class Environment:
    def __init__(
        self, forecaster: Forecaster, lists: Sequence[Floats], rng: np.random.Generator
    ) -> None:
        self.forecaster, self.rng = forecaster, rng
        self._lengths = [min(len(scores), forecaster.horizon) for scores in lists]
        # Shuffled and repeated to one width, so that any list can join a batch of any length.
        shuffled = [np.resize(rng.permutation(scores), forecaster.horizon) for scores in lists]
        self._lists = np.array(shuffled, np.float32)

    @classmethod
    def around(
        cls,
        rater: RaterModel,
        objective: Objective,
        lists: Sequence[Floats],
        rng: np.random.Generator,
    ) -> Self:
        """An environment for lists like these scores, with costs scaled to a random order's."""
        horizon = min(max(map(len, lists)), LONGEST_EPISODE)
        environment = cls(Forecaster(rater, objective, horizon), lists, rng)
        episodes, costs = environment.begin(8000), []
        while episodes.left:
            costs.append(np.abs(episodes.view().cost).mean())
            episodes.show(rng.integers(episodes.left, size=len(episodes.rows)))
        environment.forecaster.cost_unit = max(float(np.mean(costs)), 1e-4)
        return environment

    def begin(self, decisions: int) -> Episodes:
        """As many raters as will make about this many decisions."""
        length = self.rng.choice(self._lengths)
        lists = self.rng.choice(self._lists, max(decisions // max(length, 5), 2))
        return Episodes(self.forecaster, lists[:, :length], self.rng)
