"""What the trained orderings share: a rater model, a network, and one file holding both."""

import hashlib
from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np
from safetensors.numpy import load, save

from unanchor.arrays import Floats
from unanchor.ordering.batch import BatchOrdering, best_of
from unanchor.ordering.forecast import Forecaster, View
from unanchor.ordering.rater import Belief


class LearnedOrdering(BatchOrdering[Belief]):
    name: ClassVar[str]
    memory: ClassVar[str]
    """The kind of rater model that it is trained on."""

    def __init__(self, forecaster: Forecaster, weights: Mapping[str, Floats]) -> None:
        self.forecaster, self.weights = forecaster, weights
        self.version = f"{self.name}-{hashlib.sha256(self.to_bytes()).hexdigest()[:12]}"

    def to_bytes(self) -> bytes:
        return save({**self.weights, **self.forecaster.tensors()})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        tensors = load(content)
        return cls(Forecaster.from_tensors(tensors), tensors)

    def start(self, count: int) -> Belief:
        return self.forecaster.rater.start(count)

    def observe(self, state: Belief, scores: Floats, decisions: Floats) -> Belief:
        return self.forecaster.rater.observe(state, scores, decisions)

    def probabilities(self, state: Belief, remaining: Floats) -> Floats:
        if not self.forecaster.order_matters:
            return np.full(remaining.shape, 1 / remaining.shape[1])
        return self.chances(self.preferences(self.forecaster.view(state, remaining)), remaining)

    def chances(self, preferences: Floats, remaining: Floats) -> Floats:
        return best_of(preferences, remaining)

    @abstractmethod
    def preferences(self, view: View) -> Floats:
        """Higher for the items that it would rather show now."""
