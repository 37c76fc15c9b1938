"""The biased reader of Mourad and Tewfik (2016), who adds up evidence with uneven weights."""

from dataclasses import dataclass
from math import isfinite
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unanchor.arrays import Floats
from unanchor.errors import UnanchorError

Indexes = NDArray[np.intp]

MAX_POSITIONS = 100
MAX_MAGNITUDE = 1e12
"""No weight or ratio may be larger, which keeps every sum far from overflow."""


@dataclass(frozen=True)
class Reader:
    """Updates a total by `L_k = L_(k-1) + p_k * l_k`, where `l_k` is a log-likelihood ratio.

    `p_k` is the weight of position `k`, times `confirmation` where `l_k` is positive.

    >>> Reader((1, 0.5), confirmation=0.5).total([4, -2])
    1.0
    """

    weights: tuple[float, ...]
    confirmation: float = 1.0
    """What evidence for yes counts, relative to evidence for no. Below 1 favours no."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.weights) <= MAX_POSITIONS:
            raise UnanchorError(f"Give 1 to {MAX_POSITIONS} weights, not {len(self.weights)}.")
        for weight in (*self.weights, self.confirmation):
            if not isfinite(weight) or abs(weight) > MAX_MAGNITUDE:
                raise UnanchorError(f"A weight must lie within ±{MAX_MAGNITUDE:g}, not {weight}.")
        if not any(self.weights):
            raise UnanchorError("Every weight is 0, so no evidence could move this reader.")
        if self.confirmation < 0:
            raise UnanchorError(f"The confirmation weight is negative: {self.confirmation}.")

    @classmethod
    def anchoring(cls, shown: int, decay: float) -> Self:
        """Each observation counts `decay` times as much as the one before."""
        return cls(tuple(decay**position for position in range(shown)))

    @classmethod
    def confirming(cls, shown: int, discount: float) -> Self:
        """Favours no: evidence for yes counts `discount` times as much, wherever it comes."""
        return cls((1.0,) * shown, confirmation=discount)

    def perceive(self, llrs: ArrayLike) -> Floats:
        """The ratios after the weight by sign, which does not depend on their order."""
        values = np.asarray(llrs, dtype=float)
        return np.where(values > 0, self.confirmation * values, values)

    def updates(self, llrs: ArrayLike) -> Floats:
        """What each observation adds to the total, when read in this order."""
        values = self.perceive(llrs)
        return np.asarray(values * self.weights[: values.shape[-1]], dtype=float)

    def total(self, llrs: ArrayLike) -> float:
        return float(self.updates(llrs).sum())
