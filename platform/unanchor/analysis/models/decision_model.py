"""The model behind every order effect: a decision from its item, its rater and one history term."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, logit

from unanchor.analysis.models.decisions import Decisions, codes_of, less_group_mean
from unanchor.analysis.models.estimate import margin
from unanchor.analysis.models.mixed import MixedFit, RandomEffect, fit_mixed
from unanchor.arrays import Floats

FEWEST_WITH_HISTORY = 100
FEWEST_OF_EACH_ANSWER = 15
# With fewer, the spread between raters is too poorly known to generalise from.
FEWEST_RATERS_TO_GENERALISE = 8
# In simulation, estimates vary about 5% more than the approximate fit's errors say.
ERROR_ALLOWANCE = 1.05
PEERS = "other raters' decisions"


class TermsFit(NamedTuple):
    """For each term, its coefficient and half the width of its 95% interval."""

    estimates: list[float]
    margins: list[float]
    fit: MixedFit


def _standardised(values: Floats) -> Floats:
    """Mean 0 and spread 1, with missing values at the mean."""
    centred = np.nan_to_num(values - np.nanmean(values))
    return np.asarray(centred / (centred.std() or 1))


def _usable(values: Floats) -> bool:
    return bool(np.mean(~np.isnan(values)) >= 0.5 and np.nanmin(values) < np.nanmax(values))


@dataclass(frozen=True)
class DecisionModel:
    decisions: Decisions
    scored_afterwards: bool = False
    """If so, the score cannot be the one that set the order."""

    @cached_property
    def too_little(self) -> str | None:
        """Why no order effect can be estimated, if that is so."""
        later = self.decisions.decision[self.decisions.step > 0]
        if len(later) < FEWEST_WITH_HISTORY:
            return f"{len(later)} decisions follow another, and {FEWEST_WITH_HISTORY} are needed"
        if min(later.sum(), len(later) - later.sum()) < FEWEST_OF_EACH_ANSWER:
            return f"it takes at least {FEWEST_OF_EACH_ANSWER} of each answer"
        return None

    @cached_property
    def strength_from(self) -> list[str]:
        """What tells a strong item from a weak one."""
        known = [name for name in ("truth", "score") if _usable(getattr(self.decisions, name))]
        if not known and _usable(self._peer_log_odds):
            return [PEERS]
        return known

    @cached_property
    def _peer_log_odds(self) -> Floats:
        yeses, votes = self.decisions.peer_votes
        rate = np.clip(self.decisions.decision.mean(), 0.01, 0.99)
        return np.where(votes > 0, logit((yeses + rate) / (votes + 1)), np.nan)

    @cached_property
    def _covariates(self) -> Floats:
        columns = []
        for source in self.strength_from:
            own_column = source in ("truth", "score")
            values = getattr(self.decisions, source) if own_column else self._peer_log_odds
            columns.append(values)
            # An adaptive order picks extreme scores, where a straight line fits worst; the
            # misfit would then pass for an order effect.
            if source == "score" and len(np.unique(values[~np.isnan(values)])) > 10:
                knots = np.nanquantile(values, [0.25, 0.5, 0.75])
                columns += [np.maximum(values, knot) for knot in knots]
        return np.column_stack([np.ones(len(self.decisions)), *map(_standardised, columns)])

    @cached_property
    def strength(self) -> Floats:
        """How strongly each row's item calls for a yes, in standard deviations."""
        return _standardised(fit_mixed(self.decisions.decision, self._covariates).log_odds)

    @cached_property
    def hidden_selection(self) -> bool:
        """Whether items followed from the answers before them, by a score that the log lacks."""
        later = self.decisions.step > 0
        if self.too_little or ("score" in self.strength_from and not self.scored_afterwards):
            return False
        kind = codes_of(self.decisions.kind[later])
        before = self.decisions.previous(self.decisions.decision)[later]
        before = less_group_mean(before, self.decisions.rater[later])
        between = np.sum((before - less_group_mean(before, kind)) ** 2)
        kinds = int(kind.max())
        return bool(kinds and before.any() and chdtrc(kinds, between / before.var()) < 0.001)

    @cached_property
    def has_item_effects(self) -> bool:
        # Other raters' decisions already are an item effect; two would count them twice.
        return self.decisions.items_recur and PEERS not in self.strength_from

    @property
    def generalises(self) -> bool:
        return self.decisions.raters >= FEWEST_RATERS_TO_GENERALISE

    @cached_property
    def _random_effects(self) -> list[RandomEffect]:
        ones = np.ones((len(self.decisions), 1))
        traits = np.column_stack([ones, self.strength]) if self.strength_from else ones
        effects = [RandomEffect(self.decisions.rater, traits)] if self.decisions.raters > 1 else []
        if self.has_item_effects:
            effects.append(RandomEffect(self.decisions.item, ones))
        return effects

    def fit(self, *terms: Floats) -> TermsFit | None:
        """The terms' coefficients in one model, or None if the fit does not settle."""
        covariates = [self._covariates]
        if self.hidden_selection and self.decisions.items_recur:
            # Mundlak's device: a term's mean per item takes up the reason why that item came
            # where it did, leaving only comparisons of an item with itself.
            covariates += [term - less_group_mean(term, self.decisions.item) for term in terms]
        fixed = np.column_stack([*covariates, *terms])
        fit = fit_mixed(self.decisions.decision, fixed, self._random_effects, len(terms))
        if not fit.converged:
            return None
        errors, freedom = fit.model_errors, np.inf
        if self.generalises:
            # Raters may differ in the effect itself, which the model's own error leaves out.
            errors = list(map(max, errors, fit.clustered_errors))
            freedom = self.decisions.raters - 1.0
        margins = [margin(ERROR_ALLOWANCE * error, freedom) for error in errors]
        return TermsFit(fit.coefficients[-len(terms) :].tolist(), margins, fit)
