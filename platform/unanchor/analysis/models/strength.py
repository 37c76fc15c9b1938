"""How strongly each item calls for a yes or a high rating: from truth, score and other raters.

Items and raters are crossed. Each answer sends its item a normal message, net of the rater's
standard, and the raters are refitted on what the other raters' messages say, until both agree.
A rater's own answers never enter the strengths that those answers are then compared with, and
what stays unknown about an item counts as noise, so that later estimates are not shrunk.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unanchor.analysis.models.decisions import Decisions, sum_by
from unanchor.analysis.models.fitting import Fitter
from unanchor.analysis.models.propagation import Problem, Sweep
from unanchor.arrays import Floats

MOST_ROUNDS = 25
# The mean square by which a round may still move the strengths, in the model's units.
SETTLED = 2e-4
FIRST_ITEM_VARIANCE, ITEM_VARIANCE_LIMITS = 0.3, (1e-4, 25.0)


class ItemEffects(NamedTuple):
    """For each item, from every answer about it: what it adds to its truth and score."""

    mean: Floats
    variance: Floats


@dataclass(frozen=True)
class Strengths:
    """By row, in log-odds or standardised ratings."""

    by_peers: Floats
    """What other raters' answers add to the truth and score."""
    unknown: Floats
    """The variance of what neither tells."""
    evidence: Floats
    """The precision of what this answer says about its item."""
    items: ItemEffects | None
    fitter: Fitter

    @property
    def fit(self) -> Sweep:
        return self.fitter.sweep

    def taken_in(self, decisions: Decisions, term: Floats) -> Floats:
        """How much of an effect of the term, on the other raters, `by_peers` would take in."""
        return self.unknown * decisions.sum_of_peers(self.evidence * (term - term.mean()))


def has_peers(decisions: Decisions) -> bool:
    return bool(decisions.item.any() and np.mean(decisions.peers > 0) >= 0.25)


def standardised(values: Floats) -> Floats:
    """Mean 0 and spread 1, with missing values at the mean."""
    centred = np.nan_to_num(values - np.nanmean(values))
    spread = centred.std()
    return np.asarray(centred / spread if spread > 1e-12 else 0 * centred)


def usable(values: Floats) -> bool:
    return bool(np.mean(~np.isnan(values)) >= 0.5 and np.nanmin(values) < np.nanmax(values))


def item_covariates(decisions: Decisions) -> dict[str, list[Floats]]:
    """Standardised columns for the truth and the score, where the log has enough of them."""
    columns = {}
    for source in ("truth", "score"):
        if usable(values := getattr(decisions, source)):
            # An adaptive order picks extreme scores, where a straight line fits worst; the
            # misfit would then pass for an order effect.
            bends = len(np.unique(values[~np.isnan(values)])) > 10
            knots = np.nanquantile(values, [0.25, 0.5, 0.75]) if bends else np.zeros(0)
            parts = [values, *(np.maximum(values, knot) for knot in knots)]
            columns[source] = [standardised(part) for part in parts]
    return columns


def learn_strengths(
    decisions: Decisions, problem: Problem, covariates: list[Floats], like: Strengths | None = None
) -> Strengths:
    """Fit the problem with an effect for each item. `like` is an earlier fit to start from."""
    nothing, variance = problem.offset, FIRST_ITEM_VARIANCE
    from_peers = has_peers(decisions)
    by_peers, unknown = (
        (like.by_peers, like.unknown) if like else (nothing, nothing + variance * from_peers)
    )
    fitter = Fitter(
        replace(problem, offset=by_peers, extra_variance=unknown), like.fit if like else None
    )
    if not from_peers:
        fitter.converge()
        return Strengths(nothing, nothing, nothing, None, fitter)
    item, counts = decisions.item, np.bincount(decisions.item)
    traits = np.column_stack([counts > 0, *(sum_by(item, x) / counts for x in covariates)])
    for _ in range(MOST_ROUNDS):
        length = fitter.step()
        weight = fitter.sweep.standards.diagonal
        evidence = weight / (1 - weight * unknown)
        message = evidence * (by_peers + fitter.sweep.residuals / weight)
        totals = sum_by(item, message), sum_by(item, evidence)
        expected, variance = _population(traits, *totals, variance)
        unknown = 1 / (1 / variance + decisions.sum_of_peers(evidence))
        before = by_peers
        by_peers = unknown * (expected[item] / variance + decisions.sum_of_peers(message))
        fitter.change(replace(problem, offset=by_peers, extra_variance=unknown))
        if np.var(by_peers - before) < SETTLED and length < 1 + 1e-4 * len(decisions):
            break
    left = 1 / (1 / variance + totals[1])
    items = ItemEffects(left * (expected / variance + totals[0]), left)
    return Strengths(by_peers, unknown, evidence, items, fitter)


def _population(
    traits: Floats, messages: Floats, evidence: Floats, variance: float
) -> tuple[Floats, float]:
    """Each item's expected effect, and the variance about that, by Fisher scoring.

    The regression on the traits repeats what the fixed effects do. It speeds the fit, because
    they would otherwise take a shared part over from the items only a little in each round.
    """
    seen, noise = messages / evidence, 1 / evidence
    for _ in range(5):
        root = (variance + noise) ** -0.5
        expected = traits @ np.linalg.lstsq(traits * root[:, None], seen * root)[0]
        excess = np.average((seen - expected) ** 2 - noise, weights=root**4)
        variance = float(np.clip(excess, *ITEM_VARIANCE_LIMITS))
    return expected, variance
