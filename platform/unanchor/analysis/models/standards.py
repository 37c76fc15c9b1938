"""What raters add to their answers: a leniency, a slope on the item, and a standard that drifts.

The drift is an AR(1) process within each sequence. Its precision matrix is tridiagonal, so one
LAPACK call covers the whole log; the traits are added by the Woodbury identity. Everything here
is exact for normal observations, and takes time proportional to the rows.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs

from unanchor.analysis.models.decisions import sum_by
from unanchor.analysis.models.design import Runs
from unanchor.arrays import Codes, Floats, Mask


@dataclass(frozen=True)
class Layout:
    """How rows, which are in order within each sequence, hang together."""

    first: Mask
    """Whether the row starts a sequence."""
    holder: Codes
    """Whose traits apply: a rater's, or a rater's in one sitting."""
    traits: list[Floats]
    """What each trait multiplies: ones for the leniency, the item's strength for the slope."""
    drift_group: Codes | None
    """Sequences of a group share the size of their drift. None leaves drift out."""
    cluster: Codes
    """For each holder, the rater: the unit that was sampled."""

    @cached_property
    def drift_groups(self) -> int:
        return 0 if self.drift_group is None else int(self.drift_group.max()) + 1

    @cached_property
    def holders(self) -> Runs:
        return Runs(self.holder, len(self.cluster))

    def sample(self, rows: int) -> Floats:
        """For each holder, how many it stands for in a sample of about so many rows; mostly 0."""
        weights, sizes = np.zeros(len(self.cluster)), np.bincount(self.holder)
        group = np.zeros(len(weights), dtype=np.intp)
        if self.drift_group is not None:
            group[self.holder] = self.drift_group
        for code in np.unique(group):
            members = np.flatnonzero(group == code)
            total = sizes[members].sum()
            chosen = members[:: max(1, total * (group.max() + 1) // rows)]
            weights[chosen] = total / sizes[chosen].sum()
        return weights

    def of_holders(self, kept: Mask) -> "Layout":
        rows = kept[self.holder]
        return Layout(
            self.first[rows],
            (np.cumsum(kept) - 1)[self.holder[rows]],
            [trait[rows] for trait in self.traits],
            None if self.drift_group is None else self.drift_group[rows],
            self.cluster[kept],
        )


@dataclass(frozen=True)
class Spreads:
    trait_root: Floats
    """The lower Cholesky factor of the traits' covariance."""
    drift_variances: Floats
    persistence: float
    """The share of the standard's departure that is left one answer later."""
    opening: float
    """The drift's variance at the start, over the one it tends to: near 0 for a random walk."""


class _Drift:
    def __init__(self, layout: Layout, spreads: Spreads, precision: Floats) -> None:
        self.kept = np.where(layout.first, 0.0, spreads.persistence)
        self.variance = spreads.drift_variances[layout.drift_group]
        self.opening = spreads.opening
        fresh = np.where(layout.first, spreads.opening, 1 - spreads.persistence**2)
        self.stiffness = 1 / (self.variance * fresh)
        beside = -(self.kept * self.stiffness)[1:]
        diagonal = self.stiffness + precision
        diagonal[:-1] -= beside * self.kept[1:]
        self.pivots, self.multipliers, _ = dpttrf(diagonal, beside)
        from_the_end = dpttrf(diagonal[::-1], beside[::-1])[0][::-1]
        self.posterior_variance = 1 / (self.pivots + from_the_end - diagonal)
        self.log_determinant = float(np.log(self.pivots / self.stiffness).sum())

    def solve(self, values: Floats) -> Floats:
        solution: Floats = dpttrs(self.pivots, self.multipliers, values)[0]
        return solution

    def scores(self, parts: list[Floats]) -> tuple[Floats, Floats, Floats]:
        """Each row's share of the gradient in the variance, the persistence and the opening.

        The drift's second moments are those given the traits plus the outer products of `parts`.
        """
        square = self.posterior_variance.copy()
        lagged = np.append(0.0, -self.multipliers * square[1:])
        for part in parts:
            square += part * part
            lagged[1:] += part[1:] * part[:-1]
        before = self.kept * np.roll(square, 1)
        excess = (square + self.kept * (before - 2 * lagged)) * self.stiffness - 1
        by_persistence = (lagged - before) * self.stiffness - excess * self.kept / (
            1 - self.kept**2
        )
        later = self.kept > 0
        return (
            excess / (2 * self.variance),
            by_persistence * later,
            excess * ~later / (2 * self.opening),
        )


class Standards:
    """The covariance V of observations that have these spreads and, besides, `precision`."""

    def __init__(self, layout: Layout, spreads: Spreads, precision: Floats) -> None:
        self.layout, self.spreads, self.precision = layout, spreads, precision
        self.drift = _Drift(layout, spreads, precision) if layout.drift_groups else None
        self._weighted = [self._given_traits(trait) for trait in layout.traits]
        self._information = np.stack([self._by_trait(column) for column in self._weighted], axis=1)
        root = spreads.trait_root
        factor, log_determinants = _inverse_factor(
            np.eye(len(root)) + _between(self._information, root)
        )
        # A square root of each holder's posterior covariance.
        self._posterior_root = root @ factor
        self._columns = self._rotated(self._weighted)
        self.diagonal = precision - sum(column * column for column in self._columns)
        """Of the inverse of V."""
        self.log_determinant = float(log_determinants.sum() - np.log(precision).sum())
        if self.drift:
            self.diagonal -= precision * precision * self.drift.posterior_variance
            self.log_determinant += self.drift.log_determinant

    def _given_traits(self, values: Floats) -> Floats:
        weighted = self.precision * values
        return weighted - self.precision * self.drift.solve(weighted) if self.drift else weighted

    def _by_holder(self, values: Floats) -> Floats:
        return self.layout.holders.sums(values)

    def _by_trait(self, values: Floats) -> Floats:
        return np.column_stack([self._by_holder(values * trait) for trait in self.layout.traits])

    def _rotated(self, columns: list[Floats]) -> list[Floats]:
        """The columns times each holder's posterior root."""
        root, by_row = self._posterior_root, self.layout.holders.by_row
        return [
            reduce(np.add, (by_row(root[:, i, j]) * column for i, column in enumerate(columns)))
            for j in range(len(columns))
        ]

    def solve(self, values: Floats) -> Floats:
        """Apply the inverse of V."""
        result = self._given_traits(values)
        for column in self._columns:
            result -= column * self.layout.holders.by_row(self._by_holder(column * values))
        return result

    def trait_parts(self, residuals: Floats) -> list[Floats]:
        """What each trait adds to each row, by its posterior mean."""
        layout, root = self.layout, self.spreads.trait_root
        means = self._by_trait(residuals) @ root @ root.T
        return [layout.holders.by_row(m) * x for m, x in zip(means.T, layout.traits, strict=True)]

    def scores(self, errors: Floats, residuals: Floats) -> Floats:
        """Each holder's share of the log-likelihood's gradient in the spreads.

        `residuals` is what `solve` made of the `errors`.
        The columns are the root's lower triangle, the drift variances, persistence and opening.
        """
        layout, root = self.layout, self.spreads.trait_root
        pulls = self._by_trait(residuals)
        explained = np.einsum("gij,gjk->gik", self._information, self._posterior_root)
        by_covariance = np.einsum("gi,gj->gij", pulls, pulls) - self._information
        by_covariance += np.einsum("gik,gjk->gij", explained, explained)
        by_root = np.einsum("gij,jk->gik", by_covariance, root)[:, *np.tril_indices(len(root))]
        if self.drift is None or layout.drift_group is None:
            return np.asarray(by_root)
        left = errors - reduce(np.add, self.trait_parts(residuals))
        followed: list[Floats] = [
            trait - weighted / self.precision
            for trait, weighted in zip(layout.traits, self._weighted, strict=True)
        ]
        by_variance, *by_shape = self.drift.scores(
            [self.drift.solve(self.precision * left), *self._rotated(followed)]
        )
        groups = len(self.spreads.drift_variances)
        cells = layout.holder * groups + layout.drift_group
        by_group = sum_by(cells, by_variance, len(pulls) * groups)
        return np.column_stack(
            [by_root, by_group.reshape(len(pulls), -1), *map(self._by_holder, by_shape)]
        )


def _between(matrices: Floats, root: Floats) -> Floats:
    size = len(root)
    return (matrices.reshape(-1, size * size) @ np.kron(root, root)).reshape(-1, size, size)


def _inverse_factor(matrices: Floats) -> tuple[Floats, Floats]:
    """For each matrix, an F with F F' its inverse, and the log of its determinant."""
    lower = np.linalg.cholesky(matrices)
    logs = 2 * np.log(np.diagonal(lower, axis1=1, axis2=2)).sum(axis=1)
    return np.linalg.inv(lower).transpose(0, 2, 1), logs
