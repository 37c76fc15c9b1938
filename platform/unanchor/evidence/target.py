"""Where a reader of a few observations should land."""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from unanchor.arrays import Floats


def rescale_total(total: float, count: int, shown: int, separation: float = 0.0) -> float:
    """Map a total over `count` observations to the scale of `shown`: the poster's `T`.

    `T = sqrt(N'/N) * (L_N - E[L_N | H0]) + E[L_N' | H0]`, where one ratio has the mean
    `-separation² / 2` under H0 and `separation` is `m / σ`.

    The separation only adds a constant, so the ROC curve is the same for any value. At 0, `T` has
    the sign of `L_N`: a reader who says yes above zero then decides as the unbiased one does.
    """
    shown = min(shown, count)
    null_mean = -(separation**2) / 2
    return sqrt(shown / count) * (total - count * null_mean) + shown * null_mean


def derive_target(llrs: ArrayLike, shown: int, separation: float = 0.0) -> float:
    """The target for showing `shown` of these observations."""
    values = np.asarray(llrs, dtype=float)
    return rescale_total(float(values.sum()), len(values), shown, separation)


def gaussian_llrs(observations: ArrayLike, mean: float, sigma: float = 1.0) -> Floats:
    """The log-likelihood ratios of `N(mean, sigma²)` against `N(0, sigma²)`."""
    return np.asarray((2 * mean * np.asarray(observations) - mean**2) / (2 * sigma**2), float)
