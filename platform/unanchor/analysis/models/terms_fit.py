"""A fitted model's coefficients by term and by group of conditions, and their intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.estimate import margin, two_sided_p
from unanchor.analysis.models.fitting import Fit, Fitter
from unanchor.arrays import Codes, Floats

# With fewer, the spread between raters is too poorly known to generalise from.
FEWEST_RATERS_TO_GENERALISE = 8


class Quantity(NamedTuple):
    """A function of the parameters, with its gradient, and how many raters it rests on."""

    value: float
    gradient: Floats
    raters: int

    def times(self, factor: float) -> "Quantity":
        return Quantity(self.value * factor, self.gradient * factor, self.raters)

    def less(self, other: "Quantity") -> "Quantity":
        raters = min(self.raters, other.raters)
        return Quantity(self.value - other.value, self.gradient - other.gradient, raters)

    def over(self, other: "Quantity") -> "Quantity":
        ratio = self.value / other.value
        return Quantity(ratio, (self.gradient - ratio * other.gradient) / other.value, self.raters)


@dataclass(frozen=True)
class TermsFit:
    fit: Fit
    terms: dict[str, Floats]
    places: dict[str, range]
    """Where each term's coefficients are: one for each group, or one for all."""
    repeats: float = 1.0
    """How many times over the rows hold the information in the answers."""

    def coefficient(self, term: str, shares: Floats, raters: int) -> Quantity:
        """The mean of the groups' coefficients, with these weights."""
        gradient = np.zeros(len(self.fit.values))
        gradient[self.places[term]] = shares if len(self.places[term]) > 1 else 1
        return Quantity(float(gradient @ self.fit.values), gradient, raters)

    def contribution(self, term: str, group: Codes) -> Floats:
        """What the term adds to each row's log-odds or standardised rating."""
        weights = self.fit.values[self.places[term]]
        return np.asarray(self.terms[term] * (weights[group] if len(weights) > 1 else weights))

    def covariance(self, gradients: Floats, raters: int) -> Floats:
        """Of the quantities with these gradients, one in each row.

        Raters may differ in an effect itself, which the model's own error leaves out; but the
        error from their scatter is noisy. So the larger of the two is taken.
        """
        own = self.repeats * gradients @ self.fit.covariance @ gradients.T
        if raters < FEWEST_RATERS_TO_GENERALISE:
            return own
        clustered = gradients @ self.fit.clustered @ gradients.T * raters / (raters - 1)
        return max(own, clustered, key=np.trace)

    def error(self, quantity: Quantity) -> float:
        return float(self.covariance(quantity.gradient[None], quantity.raters).item() ** 0.5)

    def test(self, quantity: Quantity) -> Difference:
        value, error = quantity.value, max(self.error(quantity), 1e-12)
        freedom = degrees_of_freedom(quantity.raters)
        half, p = margin(error, freedom), two_sided_p(value, error, freedom)
        return Difference(estimate=value, low=value - half, high=value + half, p=p)


class Fitting(NamedTuple):
    """A fit under way. Models can be compared before any is given its intervals."""

    fitter: Fitter
    terms: dict[str, Floats]
    places: dict[str, range]
    repeats: float

    def log_likelihood(self) -> float:
        return self.fitter.sweep.log_likelihood if self.fitter.converge() else -np.inf

    def finish(self) -> TermsFit | None:
        """None if the fit does not settle."""
        fit = self.fitter.finish()
        return TermsFit(fit, self.terms, self.places, self.repeats) if fit.converged else None


def degrees_of_freedom(raters: int) -> float:
    return raters - 1 if raters >= FEWEST_RATERS_TO_GENERALISE else np.inf
