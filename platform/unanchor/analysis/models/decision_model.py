"""The model behind every order effect: an answer from its item, its rater and what went before."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unanchor.analysis.models import selection
from unanchor.analysis.models.arms import Arms, why_too_little
from unanchor.analysis.models.decisions import Decisions, codes_of, less_group_mean
from unanchor.analysis.models.design import Design
from unanchor.analysis.models.fitting import Fitter
from unanchor.analysis.models.likelihood import chance, surprise_of_decisions
from unanchor.analysis.models.parameters import Parameters
from unanchor.analysis.models.propagation import Problem
from unanchor.analysis.models.standards import Layout
from unanchor.analysis.models.strength import (
    Strengths,
    has_peers,
    item_covariates,
    learn_strengths,
    standardised,
)
from unanchor.analysis.models.terms_fit import FEWEST_RATERS_TO_GENERALISE, Fitting, TermsFit
from unanchor.arrays import Codes, Floats, Mask

PEERS = "other raters' answers"
STRENGTH, TREND = "strength", "trend"
MOST_SEPARATE_DRIFTS = 8
# Shorter sittings share their rater's traits, since each alone says too little about them.
SHORTEST_SITTING_WITH_OWN_TRAITS = 10
# The share of a term's variance that must be left among the answers about one item.
LEAST_VARIATION = 0.1
# The share of an early effect that is left after each step. At 0, only the first answer has it.
SETTLING_IN = (0.0, 0.6, 0.9)


@dataclass(frozen=True)
class DecisionModel:
    decisions: Decisions
    scored_afterwards: bool = False
    """If so, the score cannot be the one that set the order."""
    person: Codes | None = None
    """Who gave each answer, if one person stands behind several of the `decisions`' raters."""
    repeats: float = 1.0
    """How many times over the rows hold the information in the answers."""

    @cached_property
    def too_little(self) -> str | None:
        """Why no order effect can be estimated, if that is so."""
        return why_too_little(self.decisions.answer[self.decisions.step > 0])

    @cached_property
    def arms(self) -> Arms:
        return Arms.of(self.decisions, self.decisions.rater if self.person is None else self.person)

    @property
    def generalises(self) -> bool:
        return self.arms.everyone.raters >= FEWEST_RATERS_TO_GENERALISE

    @cached_property
    def arms_generalise(self) -> bool:
        parts = [self.arms.only(name) for name, lack in self.arms.too_little.items() if not lack]
        return self.generalises and all(p.raters >= FEWEST_RATERS_TO_GENERALISE for p in parts)

    @cached_property
    def unit(self) -> float:
        """One unit of the model in the answers' terms: ratings are fitted standardised."""
        return 1.0 if self.decisions.binary else float(self.decisions.answer.std()) or 1.0

    @cached_property
    def _ones(self) -> Floats:
        return np.ones(len(self.decisions))

    @cached_property
    def _answers(self) -> Floats:
        answer = self.decisions.answer
        return answer if self.decisions.binary else standardised(answer)

    @cached_property
    def signed_answer(self) -> Floats:
        """About a neutral 0: -1 or +1, or the rating less the mean, in standard deviations."""
        return 2 * self._answers - 1 if self.decisions.binary else self._answers

    @cached_property
    def _covariates(self) -> dict[str, list[Floats]]:
        return item_covariates(self.decisions)

    @cached_property
    def _columns(self) -> list[Floats]:
        return [column for columns in self._covariates.values() for column in columns]

    @cached_property
    def has_item_effects(self) -> bool:
        return has_peers(self.decisions)

    @cached_property
    def strength_from(self) -> list[str]:
        """What tells a strong item from a weak one."""
        return [*self._covariates, *[PEERS] * self.has_item_effects]

    @cached_property
    def _trend(self) -> Floats:
        """Rises by 1 over a sequence of the usual length."""
        share = self.decisions.step / max(self.decisions.usual_length - 1, 1)
        return np.asarray(share - share.mean())

    @cached_property
    def _settling_in(self) -> list[Floats]:
        """What everyone does differently early in a sitting, beyond the straight trend."""
        curves = [kept**self.decisions.step for kept in SETTLING_IN]
        return [_less_part_in(curve, self._trend) for curve in curves]

    @cached_property
    def _rough_strength(self) -> Floats | None:
        """From truth and score alone."""
        if not self._columns:
            return None
        columns = np.column_stack(self._columns)
        return standardised(columns @ np.linalg.lstsq(columns, self.signed_answer)[0])

    @cached_property
    def strengths(self) -> Strengths:
        """The fit of raters and items with no history, which holds each item's effect."""
        layout = self._layout(self._rough_strength, drift=True)
        problem = self._problem([self._ones], [*self._columns, self._trend], layout)
        return learn_strengths(self.decisions, problem, self._columns)

    @cached_property
    def _raw_strength(self) -> Floats:
        weights = self.strengths.fit.values[self.arms.count :]
        known = self.strengths.by_peers + sum(map(np.multiply, self._columns, weights))
        return np.asarray(known - known.mean())

    @cached_property
    def _strength_spread(self) -> float:
        """Of the items' true strengths, which is more than that of their estimates."""
        return float(np.sqrt(self._raw_strength.var() + self.strengths.unknown.mean())) or 1.0

    @cached_property
    def strength(self) -> Floats:
        """Of each row's item, in standard deviations, without this rater's answers."""
        return self._raw_strength / self._strength_spread

    @cached_property
    def strength_once_answered(self) -> Floats:
        """The same, updated by this answer.

        An answer tells something about its item that nobody else has. Unless the strength takes
        that in, a contrast with the previous item passes in part for one with the previous answer.
        """
        fit, unknown = self.strengths.fit, self.strengths.unknown
        expected = fit.stand_ins.values - fit.errors
        if not self.has_item_effects:
            return self.strength
        if self.decisions.binary:
            residual = surprise_of_decisions(self._answers, expected, unknown).residual
        else:
            residual = (self._answers - expected) / (unknown + 1 / self.strengths.evidence)
        return self.strength + unknown * residual / self._strength_spread

    @cached_property
    def hidden_selection(self) -> bool:
        """Whether items followed from the answers before them, by a score that the log lacks."""
        if self.too_little or ("score" in self.strength_from and not self.scored_afterwards):
            return False
        return selection.items_follow_answers(self.decisions)

    @property
    def _has_strengths(self) -> bool:
        choice = self.decisions.answer_column == "choice"
        return bool(self.strength_from and not self.too_little and not choice)

    @cached_property
    def adaptive_groups(self) -> Mask:
        if not self._has_strengths:
            return np.zeros(self.arms.count, dtype=bool)
        residuals = self.strengths.fit.residuals
        return np.array(
            selection.reacting_groups(self.decisions, self.arms.group, self.strength, residuals)
        )

    @cached_property
    def adaptive(self) -> set[str]:
        """The conditions whose order reacts to the answers."""
        return {name for name, code in self.arms.group_of.items() if self.adaptive_groups[code]}

    @cached_property
    def unshuffled(self) -> set[str]:
        """The conditions whose order is plainly no shuffle: adaptive, patterned or fixed."""
        if not self._has_strengths:
            return set()
        before = self.decisions.previous(self.strength)
        patterned = selection.patterned_groups(self.decisions, self.arms.group, self.strength)
        found = self.adaptive_groups | patterned | ~self.varies_within_items(before)
        return {name for name, code in self.arms.group_of.items() if found[code]}

    def varies_within_items(self, term: Floats) -> Mask:
        """For each group, whether the term can be told from the item: not so in one fixed order."""
        if not self.has_item_effects:
            return np.ones(self.arms.count, dtype=bool)
        term = less_group_mean(term, self.arms.group)
        left = term - self.decisions.sum_of_peers(term) / np.maximum(self.decisions.peers, 1)
        return self.arms.sums(left**2) > LEAST_VARIATION * self.arms.sums(term**2)

    def _met_by_peers(self, term: Floats) -> Floats:
        """A covariate for the part of the term's effect that the item's strength has taken in."""
        if self.hidden_selection:
            # Mundlak's device: the term's mean per item also takes up the reason why that item
            # came where it did, leaving only comparisons of an item with itself.
            return term - less_group_mean(term, self.decisions.item)
        return self.strengths.taken_in(self.decisions, term)

    @cached_property
    def drift_group(self) -> Codes:
        """A condition may change how much standards drift, and that must not pass for a pull."""
        at_start = self.arms.group[np.arange(len(self.decisions)) - self.decisions.step]
        return codes_of(at_start * (self.arms.count <= MOST_SEPARATE_DRIFTS))

    def _layout(self, slope_on: Floats | None, drift: bool) -> Layout:
        decisions = self.decisions
        by_sitting = drift and decisions.usual_length >= SHORTEST_SITTING_WITH_OWN_TRAITS
        holder = decisions.sequence if by_sitting else decisions.rater
        cluster = np.zeros(holder.max() + 1, dtype=np.intp)
        cluster[holder] = self.arms.person
        traits = [self._ones, *([] if slope_on is None else [slope_on])]
        drift_group = self.drift_group if drift else None
        return Layout(decisions.step == 0, holder, traits, drift_group, cluster)

    @cached_property
    def _other_covariates(self) -> list[Floats]:
        """Truth and score less their part in the strength, which so keeps its whole weight."""
        if len(self._columns) == 1 and not self.has_item_effects:
            return []
        return [_less_part_in(column, self.strength) for column in self._columns]

    def _problem(self, own: list[Floats], shared: list[Floats], layout: Layout) -> Problem:
        design, nothing = Design(own, shared, self.arms.group, self.arms.count), 0 * self._ones
        parameters = Parameters(design.width, layout, has_noise=not self.decisions.binary)
        return Problem(self._answers, design, layout, parameters, nothing, nothing)

    def start_fit(
        self, own: dict[str, Floats], shared: dict[str, Floats] | None = None, drift: bool = True
    ) -> Fitting:
        """Each group has its own coefficients for `own`, and all have the same for `shared`."""
        shared = {**(shared or {}), TREND: self._trend}
        terms = own | shared
        own = own | ({STRENGTH: self.strength} if self.strength_from else {})
        peers = map(self._met_by_peers, terms.values()) if self.has_item_effects else []
        problem = self._problem(
            [*own.values(), self._ones],
            [*shared.values(), *self._settling_in, *self._other_covariates, *peers],
            self._layout(self.strength if self.strength_from else None, drift),
        )
        problem = replace(problem, extra_variance=self.strengths.unknown)
        groups, first = self.arms.count, (len(own) + 1) * self.arms.count
        places = {name: range(at * groups, (at + 1) * groups) for at, name in enumerate(own)}
        places |= {name: range(at, at + 1) for at, name in enumerate(shared, first)}
        return Fitting(Fitter(problem, self.strengths.fit), terms, places, self.repeats)

    def fit(
        self, own: dict[str, Floats], shared: dict[str, Floats] | None = None, drift: bool = True
    ) -> TermsFit | None:
        return self.start_fit(own, shared, drift).finish()

    def fit_unadjusted(self, name: str, term: Floats) -> TermsFit | None:
        """As in the literature: the term alone, for everyone, with rater and item effects."""
        layout = self._layout(self._rough_strength, drift=False)
        problem = self._problem([], [term, self._ones, *self._columns], layout)
        learnt = learn_strengths(self.decisions, problem, self._columns, self.strengths)
        learnt.fitter.converge()
        centred = term - term.mean()
        # The errors take the item effects as given, though those could do part of the term's work.
        weighted = learnt.fit.standards.solve(centred)
        shared = weighted @ learnt.taken_in(self.decisions, term) / (weighted @ centred or 1)
        repeats = self.repeats / (1 - np.clip(shared, 0, 0.99))
        return Fitting(learnt.fitter, {name: term}, {name: range(1)}, repeats).finish()

    def in_points(self, mean: Floats, variance: Floats) -> Floats:
        """The expected answer: the chance of a yes in percent, or the rating less the mean."""
        return 100 * chance(mean, variance) if self.decisions.binary else self.unit * mean


def _less_part_in(values: Floats, centred: Floats) -> Floats:
    return values - centred * (values @ centred / (centred @ centred or 1.0))
