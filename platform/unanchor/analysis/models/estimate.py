"""A number with its 95% interval."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from unanchor.analysis.models.decisions import sum_by
from unanchor.arrays import Codes, Floats


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Any part that the data cannot support is None."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


def margin(error: float, degrees_of_freedom: float = np.inf) -> float:
    """Half the width of a 95% interval."""
    return float(stdtrit(degrees_of_freedom, 0.975) * error)


def two_sided_p(estimate: float, error: float, degrees_of_freedom: float) -> float:
    return float(2 * stdtr(degrees_of_freedom, -abs(estimate) / error))


def share(values: Floats, rater: Codes) -> Estimate:
    """The mean of the 0/1 values that are not NaN, with participants as the unit.

    Wilson's interval on the effective number of decisions, which stays inside 0 to 1.
    """
    known = ~np.isnan(values)
    if not known.any():
        return Estimate()
    values, rater = values[known], rater[known]
    mean, raters = float(values.mean()), int(np.count_nonzero(np.bincount(rater)))
    if raters < 2:
        return Estimate(estimate=mean)
    totals = sum_by(rater, values - mean)
    variance = float(totals @ totals) / len(values) ** 2 * raters / (raters - 1)
    effective = min(len(values), mean * (1 - mean) / variance) if variance > 0 else len(values)
    pull = margin(1, raters - 1) ** 2 / effective
    centre = (mean + pull / 2) / (1 + pull)
    half = float(np.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull))
    return Estimate(estimate=mean, low=max(0.0, centre - half), high=min(1.0, centre + half))
