"""Items' qualities from a few raters each.

    answer = mean + leniency + scale × quality + noise

Each rater has their own leniency, scale and size of noise. A quality is normal about the mean of
its raters' *piles*, so a rater who was given better items is not taken for a lenient one. Given the
scales and spreads the posterior is normal, and one sparse system yields both its mean and, with
noise added to the right-hand side, draws from it. Those then renew the scales and spreads.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from unanchor.arrays import Codes, Floats

MOST_ROUNDS = 30
SETTLED = 0.003
"""How far a round may still move the qualities, as a root mean square in standard deviations."""
FEWEST_DRAWS, MOST_DRAWS, CELLS_FOR_DRAWS = 4, 16, 4_000_000
# What the priors are worth, in answers: a rater's spread, and their noise given that spread.
PRIOR_ANSWERS_FOR_SPREAD, PRIOR_ANSWERS_FOR_NOISE = 10, 20
SCALE_DEVIATION = 0.3
LEAST_NOISE = 1e-3


class Spreads(NamedTuple):
    """Variances, of answers standardised to 1. The defaults are both start and weak prior."""

    leniency: float = 0.15
    pile: float = 0.05
    quality: float = 0.4


@dataclass(frozen=True)
class Effects:
    """Each array has a last axis for the columns of the answers, or for draws."""

    mean: Floats
    leniency: Floats
    pile: Floats
    quality: Floats


@dataclass(frozen=True)
class PanelFit:
    """In the answers' units."""

    level: Floats
    """For each item, the answer to expect from the average rater."""
    own_variance: Floats
    """What would stay unknown about each level if the raters were known."""
    shared_errors: Floats
    """Draws of the rest of the error, which items with the same raters have in common."""
    leniency: Floats
    scale: Floats
    noise: Floats
    """A variance for each rater."""

    @property
    def variance(self) -> Floats:
        return np.asarray(self.own_variance + np.square(self.shared_errors).mean(axis=1))


def _indicator(codes: Codes) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


class _Panel:
    def __init__(self, rater: Codes, item: Codes, answers: Floats) -> None:
        self.rater, self.item, self.answers = rater, item, answers
        self.by_rater, self.by_item = _indicator(rater), _indicator(item)
        self.counts = np.bincount(rater)
        self.readers = (self.by_item / np.bincount(item)[item, None]).T.tocsr() @ self.by_rater
        self.ends = np.cumsum([1, len(self.counts), len(self.counts)])
        self.spreads = Spreads()

        # People who use more of the scale have both a larger scale and more noise.
        own_mean = self.by_rater.T @ answers / self.counts[:, None]
        squares = np.bincount(rater, np.square(answers - own_mean[rater]).mean(axis=1))
        usual = (squares.sum() + 1) / ((self.counts - 1).sum() + 1)
        self.width = np.sqrt(
            (squares / usual + PRIOR_ANSWERS_FOR_SPREAD)
            / (self.counts - 1 + PRIOR_ANSWERS_FOR_SPREAD)
        )
        self.width /= np.average(self.width, weights=self.counts)
        self.scale, self.noise = self.width, self.width**2 * usual / 2

        draws = int(np.clip(CELLS_FOR_DRAWS / len(rater), FEWEST_DRAWS, MOST_DRAWS))
        unknowns = self.ends[-1] + self.by_item.shape[1]
        self.luck = np.random.default_rng(0).standard_normal((len(rater) + unknowns, draws))
        self.solution = np.zeros((unknowns, answers.shape[1] + draws))
        self.equations = self._equations()

    def _equations(self) -> sparse.csr_array:
        """A row for each answer and each prior, before the scales and weights."""
        raters, items = (sparse.eye_array(size) for size in self.readers.shape[::-1])
        blocks = [
            [np.ones((len(self.rater), 1)), self.by_rater, None, self.by_item],
            [np.ones((1, 1)), None, None, None],
            [None, raters, None, None],
            [None, None, raters, None],
            [None, None, -self.readers, items],
        ]
        equations = sparse.block_array(blocks, format="csr")
        equations.sort_indices()
        return equations

    def solve(self) -> tuple[Effects, Effects]:
        """The posterior mean, and draws of the error about it."""
        rows, columns = self.answers.shape
        sizes = [1, len(self.counts), len(self.counts), self.readers.shape[0]]
        variances = np.append(self.noise[self.rater], np.repeat([100, *self.spreads], sizes))
        weights, system = variances**-0.5, self.equations.copy()
        system.data[2 : 3 * rows : 3] = self.scale[self.rater]
        system.data *= np.repeat(weights, np.diff(system.indptr))
        norms = np.sqrt(np.bincount(system.indices, system.data**2))[:, None]
        system.data /= norms[system.indices, 0]
        transposed = system.T.tocsr()
        targets = np.zeros((len(weights), columns))
        targets[:rows] = self.answers * weights[:rows, None]

        def normal(flat: Floats) -> Floats:
            return np.ravel(transposed @ (system @ flat.reshape(self.solution.shape)))

        right = np.ravel(transposed @ np.hstack([targets, self.luck]))
        operator = LinearOperator((len(right), len(right)), normal, dtype=float)
        flat, _ = cg(operator, right, np.ravel(self.solution * norms), rtol=1e-3, maxiter=500)
        self.solution = flat.reshape(self.solution.shape) / norms
        means, errors = np.split(self.solution, [columns], axis=1)
        return Effects(*np.split(means, self.ends)), Effects(*np.split(errors, self.ends))

    def renew(self, means: Effects, errors: Effects) -> None:
        def expected(of: Floats, also: Floats) -> Floats:
            """The posterior mean of a product, summed over each rater's answers."""
            return np.bincount(self.rater, of.mean(axis=1) + also.mean(axis=1)).astype(float)

        rater, item = self.rater, self.item
        rest, rest_error = self.answers - means.mean - means.leniency[rater], -errors.mean
        rest_error = rest_error - errors.leniency[rater]
        quality, quality_error = means.quality[item], errors.quality[item]
        squares = expected(quality**2, quality_error**2)
        products = expected(quality * rest, quality_error * rest_error)
        firmness = self.noise / (SCALE_DEVIATION * self.width) ** 2 / self.answers.shape[1] ** 0.5
        scale = (products + firmness * self.width) / (squares + firmness)
        misses = expected(rest**2, rest_error**2) - 2 * scale * products + scale**2 * squares
        usual = self.width**2 * (np.sum(misses / self.width**2) + 0.5) / (len(rater) + 1)
        noise = (misses + PRIOR_ANSWERS_FOR_NOISE * usual) / (self.counts + PRIOR_ANSWERS_FOR_NOISE)
        self.scale = scale / np.average(scale, weights=self.counts)
        self.noise = np.maximum(noise, LEAST_NOISE)
        parts = (
            (effects.leniency, effects.pile, effects.quality - self.readers @ effects.pile)
            for effects in (means, errors)
        )
        self.spreads = Spreads(*map(_renewed_spread, *parts, self.spreads, Spreads()))


def _renewed_spread(means: Floats, errors: Floats, present: float, prior: float) -> float:
    """MacKay's update, which settles far sooner than EM's where the variance is small."""
    measured = max(len(errors) * (1 - np.square(errors).mean() / present), 0)
    return float((len(means) * np.square(means).mean() + prior) / (measured + 1))


def fit_panel(rater: Codes, item: Codes, answers: Floats) -> PanelFit:
    """`answers` has one column, or one for each label with a 1 where it was chosen."""
    centre = answers.mean(axis=0)
    unit = float(np.sqrt(np.square(answers - centre).mean())) or 1.0
    panel = _Panel(rater, item, (answers - centre) / unit)
    means, errors = panel.solve()
    for _ in range(MOST_ROUNDS):
        panel.renew(means, errors)
        before, (means, errors) = means.quality, panel.solve()
        if np.sqrt(np.square(means.quality - before).mean()) < SETTLED:
            break

    def usual_answer(effects: Effects) -> Floats:
        return np.asarray(effects.mean + panel.counts @ effects.leniency / len(rater))

    # An item's error given the raters' is known exactly, so only the rest is taken from the draws.
    weight = (panel.scale / panel.noise)[rater]
    own = 1 / (np.bincount(item, weight * panel.scale[rater]) + 1 / panel.spreads.quality)
    passed_on = panel.readers @ errors.pile / panel.spreads.quality
    passed_on -= panel.by_item.T @ (weight[:, None] * (errors.mean + errors.leniency[rater]))
    return PanelFit(
        level=centre + unit * (usual_answer(means) + means.quality),
        own_variance=unit**2 * own,
        shared_errors=unit * (usual_answer(errors) + own[:, None] * passed_on),
        leniency=unit * (means.mean + means.leniency - usual_answer(means)),
        scale=panel.scale,
        noise=unit**2 * panel.noise,
    )
