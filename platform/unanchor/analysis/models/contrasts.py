"""Each condition against a reference on the same items, with participants as the unit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unanchor.analysis.models.decisions import Decisions, codes_of, less_group_mean, sum_by
from unanchor.analysis.models.estimate import Estimate, margin, two_sided_p
from unanchor.arrays import Floats

REFERENCE = "random"
USUAL_REFERENCES = (REFERENCE, "control", "baseline", "plain", "none")
FEWEST_PER_CONDITION = 3


@dataclass(frozen=True, kw_only=True)
class Difference(Estimate):
    """A condition minus the reference. `p_adjusted` is Holm's, over all conditions compared."""

    p: float | None = None
    p_adjusted: float | None = None

    @property
    def clear(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < 0.05

    @property
    def plain(self) -> Estimate:
        return Estimate(estimate=self.estimate, low=self.low, high=self.high)


def default_reference(conditions: Iterable[str]) -> str | None:
    """A condition named like a control, or else the first of several in alphabetical order."""
    names = sorted(conditions)
    usual = [name for like in USUAL_REFERENCES for name in names if name.casefold() == like]
    return next(iter(usual), names[0] if len(names) > 1 else None)


def accuracy_contrasts(frame: pd.DataFrame, reference: str = REFERENCE) -> dict[str, Difference]:
    """Differences in accuracy, as fractions, from a tidy frame with `condition` and `truth`."""
    decisions = Decisions.of(frame)
    return differences(decisions, decisions.correct, reference)


def differences(
    decisions: Decisions,
    outcome: Floats,
    reference: str,
    outcome_error: Callable[[str], float] = lambda _name: 0.0,
) -> dict[str, Difference]:
    """Regress the outcome on condition within items. Rows whose outcome is NaN are left out.

    Where the outcome is itself estimated, `outcome_error` gives the standard error that this
    adds to a condition's difference.
    """
    condition, names = decisions.conditions
    if reference not in names:
        return {}
    others = [name for name in names if name != reference]
    results = dict.fromkeys(others, Difference())
    known = ~np.isnan(outcome)
    if not others or not known.any():
        return results
    item, rater = codes_of(decisions.kind[known]), decisions.rater[known]
    condition, counts = condition[known], np.bincount(item)

    def raters_in(name: str) -> int:
        return int(np.count_nonzero(np.bincount(rater[condition == names.index(name)])))

    design = np.column_stack(
        [less_group_mean(1.0 * (condition == names.index(name)), item) for name in others]
    )
    gram = design.T @ design
    inverse = np.linalg.pinv(gram, rtol=1e-10)
    centred = less_group_mean(outcome[known], item)
    estimates = inverse @ (design.T @ centred)
    # Item means absorb part of each residual: half of its variance when an item was judged twice.
    residuals = (centred - design @ estimates) * np.sqrt(counts / np.maximum(counts - 1, 1))[item]
    for index, name in enumerate(others):
        if not np.isclose((inverse @ gram)[index, index], 1):
            continue  # No chain of shared items links this condition to the reference.
        if not raters_in(reference):
            continue
        estimate = float(estimates[index])
        weights = design @ inverse[index]
        # The raters who carry the comparison, which is fewer than all when few share items.
        informative = np.sum(sum_by(rater, weights**2)) ** 2 / np.sum(
            sum_by(rater, weights**2) ** 2
        )
        size = min(raters_in(name), raters_in(reference), round(informative))
        if size < FEWEST_PER_CONDITION:
            results[name] = Difference(estimate=estimate)
            continue
        variance = np.sum(sum_by(rater, residuals * weights) ** 2) * size / (size - 1)
        error = float(np.sqrt(variance + outcome_error(name) ** 2))
        if error < 1e-12:
            results[name] = Difference(estimate=estimate)
            continue
        half = margin(error, size - 1)
        results[name] = Difference(
            estimate=estimate,
            low=estimate - half,
            high=estimate + half,
            p=two_sided_p(estimate, error, size - 1),
        )
    return with_holm(results)


def with_holm(results: dict[str, Difference]) -> dict[str, Difference]:
    tested = sorted((result.p, name) for name, result in results.items() if result.p is not None)
    adjusted = 0.0
    for rank, (p, name) in enumerate(tested):
        adjusted = min(1.0, max(adjusted, p * (len(tested) - rank)))
        results[name] = replace(results[name], p_adjusted=adjusted)
    return results
