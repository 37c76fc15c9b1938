"""The model's parameters as one vector, with their limits and their priors.

In order: the coefficients, the lower triangle of the traits' Cholesky factor, each group's drift
variance, the drift's shape (the log of its time constant, and its opening), and for ratings the
log of the noise's variance.
Ratings are standardised, so the same limits serve both kinds of answer.
"""

from typing import NamedTuple

import numpy as np

from unanchor.analysis.models.standards import Layout, Spreads
from unanchor.arrays import Floats, Mask

# A standard that keeps less of itself from one answer to the next cannot be told from a pull.
LEAST_PERSISTENCE, MOST_PERSISTENCE = 0.7, 0.995
# The least variance of the drift. At 0 its precision would be infinite.
NO_DRIFT = 1e-4


class _Kind(NamedTuple):
    start: float
    centre: float
    deviation: float
    """With `centre`, a normal prior."""
    low: float = -np.inf
    high: float = np.inf


def _log_time(persistence: float) -> float:
    return float(np.log(-1 / np.log(persistence)))


# The priors keep the fit finite where the data says nothing, as with perfectly separated answers.
# Only the prior on the drift's pace is informative: the persistence is probably between 0.74 and
# 0.98. Short sequences of yes and no hardly show it, and without drift it is undefined.
_COEFFICIENT = _Kind(0, 0, 10)
_TRAIT, _BETWEEN_TRAITS = _Kind(0.5, 0, 3), _Kind(0, 0, 3)
_DRIFT = _Kind(0.1, 0, 2.5, low=NO_DRIFT)
_USUAL_PACE = _log_time(0.92)
_PACE = _Kind(
    _USUAL_PACE, _USUAL_PACE, 0.65, _log_time(LEAST_PERSISTENCE), _log_time(MOST_PERSISTENCE)
)
_OPENING = _Kind(1, 1, 1, low=0.02, high=1)
_NOISE = _Kind(-1, 0, 10, low=-7)


class Parameters:
    def __init__(self, coefficients: int, layout: Layout, has_noise: bool) -> None:
        self.has_noise, self._traits = has_noise, len(layout.traits)
        rows, columns = self._triangle = np.tril_indices(self._traits)
        parts = [
            [_COEFFICIENT] * coefficients,
            [_TRAIT if same else _BETWEEN_TRAITS for same in rows == columns],
            [_DRIFT] * layout.drift_groups,
            [_PACE, _OPENING] * bool(layout.drift_groups),
            [_NOISE] * has_noise,
        ]
        ends = np.cumsum([len(part) for part in parts])
        self.places = [slice(end - len(part), end) for part, end in zip(parts, ends, strict=True)]
        self.coefficients, self._root, self.drift, self._shape, self._noise = self.places
        kinds = np.array([kind for part in parts for kind in part], dtype=float)
        self._start, self._centre, deviation, self._low, self._high = kinds.T
        self.prior_precision = deviation**-2

    def start(self, like: "tuple[Parameters, Floats] | None" = None) -> Floats:
        """With the spreads of an earlier fit, where they correspond."""
        values: Floats = self._start.copy()
        if like:
            for own, theirs in zip(self.places[1:], like[0].places[1:], strict=True):
                if len(values[own]) == len(like[1][theirs]):
                    values[own] = like[1][theirs]
            # Zero is a stationary point for a standard deviation, and a fit would stay there.
            root = values[self._root]
            root[(self._start[self._root] > 0) & (np.abs(root) < 0.05)] = 0.05
        return values

    def spreads(self, values: Floats) -> Spreads:
        root = np.zeros((self._traits, self._traits))
        root[self._triangle] = values[self._root]
        log_time, opening = values[self._shape].tolist() or (0.0, 1.0)
        return Spreads(root, values[self.drift], float(np.exp(-np.exp(-log_time))), opening)

    def noise(self, values: Floats) -> float:
        return float(np.exp(values[self._noise]).sum())

    def rates(self, values: Floats) -> Floats:
        """How fast each spread, as `Standards` takes it, changes with its entry here."""
        rates = np.ones(len(values))
        persistence = self.spreads(values).persistence
        rates[self._shape][:1] = -persistence * np.log(persistence)
        rates[self._noise] = self.noise(values)
        return rates[self.coefficients.stop :]

    def log_prior(self, values: Floats) -> float:
        return float(self.prior_gradient(values) @ (values - self._centre)) / 2

    def prior_gradient(self, values: Floats) -> Floats:
        return np.asarray(self.prior_precision * (self._centre - values))

    def within_limits(self, values: Floats) -> Floats:
        return values.clip(self._low, self._high)

    def held(self, values: Floats, push: Floats) -> Mask:
        """Which parameters are on a limit and pushed against it."""
        return np.asarray((values <= self._low) & (push < 0) | (values >= self._high) & (push > 0))

    def distance(self, start: Floats, end: Floats) -> float:
        """The largest move of any parameter, in proportion where it is large."""
        return float(np.max(np.abs(end - start) / np.maximum(1, np.abs(start))))

    def room(self, start: Floats, step: Floats) -> float:
        """The share of a step that moves no parameter too far, and stops at the first limit."""
        inside = self.within_limits(start + step) - start
        shares = inside[step != 0] / step[step != 0]
        return min(
            float(shares.min(initial=1)) + 1e-9, 1 / max(1.0, self.distance(start, start + step))
        )

    def for_intervals(
        self, information: Floats, gradient: Floats, free: Mask
    ) -> tuple[Floats, Mask]:
        """The information and the parameters that count as estimated.

        A drift that was estimated as none might still be there, so its size stays uncertain: less
        so, the more steeply the likelihood falls from there. Its shape has no bearing meanwhile.
        """
        information, free = information.copy(), free.copy()
        none = self.drift.start + np.flatnonzero(~free[self.drift])
        information[none, self._shape] = information[self._shape, none] = 0
        information[none, none] += gradient[none] ** 2
        free[self.drift] = True
        return information, free
