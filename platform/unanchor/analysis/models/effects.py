"""Signed order effects, net of raters, items and drift, for the log and for each condition."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from unanchor.analysis.models import terms
from unanchor.analysis.models.arms import Part
from unanchor.analysis.models.contrasts import Difference, default_reference, with_holm
from unanchor.analysis.models.decision_model import STRENGTH, DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.labels import model_of_labels
from unanchor.analysis.models.terms import TERMS, Effect, Scale, Term
from unanchor.analysis.models.terms_fit import Quantity, TermsFit
from unanchor.arrays import Floats, Mask
from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion

CONTEXT_DECAY = 0.7
LAGS = 5
# A ratio to the item's own weight needs that weight to be this many standard errors above 0.
CLEAR_WEIGHT = 3

NO_STRENGTH = "that takes a truth, a score or items that several raters judged"
UNSETTLED = "the answers vary too little for the model to settle"
ADAPTIVE = "the order reacted to the answers, so the items before are no fair comparison"
FIXED_ORDER = "raters met the items in much the same order, so it cannot be told from the item"


class TermEffects(NamedTuple):
    overall: Effect
    conditions: dict[str, Effect]
    contrasts: dict[str, Difference]
    """Each other condition's estimate minus the reference's."""


def order_effect(frame: pd.DataFrame, term: str) -> Effect:
    """One of the `TERMS`, from a tidy frame."""
    history = _history(frame, term)
    return replace(history.effects(term).overall, unadjusted=history.unadjusted(term))


def order_effects(frame: pd.DataFrame, term: str, reference: str | None = None) -> TermEffects:
    """The same by condition, and quicker for leaving out the unadjusted value."""
    return _history(frame, term).effects(term, reference)


def _history(frame: pd.DataFrame, term: str) -> "History":
    if term not in TERMS:
        raise UnanchorError(f'There is no order effect "{term}". {suggestion(term, TERMS)}')
    return History(DecisionModel(Decisions.of(frame)))


@dataclass(frozen=True)
class History:
    """Fits each model when an effect first needs it."""

    of_log: DecisionModel
    _fits: dict[str, TermsFit | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def model(self) -> DecisionModel:
        choice = self.of_log.decisions.answer_column == "choice"
        return model_of_labels(self.of_log) if choice else self.of_log

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.of_log.decisions.answer_column, self.model.unit)

    def _values(self, name: str) -> Floats:
        model, decisions = self.model, self.model.decisions
        if name == "context":
            return decisions.fading_mean(model.strength, CONTEXT_DECAY)
        if name == "previous_strength":
            return decisions.previous(model.strength_once_answered)
        if name == "streak":
            return np.log1p(decisions.streak)
        return decisions.previous(model.signed_answer)

    def _fit(self, name: str) -> TermsFit | None:
        """No earlier answer is in the context's model, and one at a time in the others."""
        name = "previous_decision" if name == "previous_strength" else name
        if name not in self._fits:
            own = {name: self._values(name)}
            if name != "context" and self.model.strength_from:
                own["previous_strength"] = self._values("previous_strength")
                # Left out, a contrast with these would pass for a pull of the answer they shaped.
                own["older items"] = self.model.decisions.previous(self._values("context"))
            self._fits[name] = self.model.fit(own, drift=name != "context" or self._few_raters)
        return self._fits[name]

    @cached_property
    def _few_raters(self) -> bool:
        """In a random order drift cannot bias the context, only widen its scatter.

        The scatter between raters shows that, where there are enough of them.
        """
        return not self.model.arms_generalise

    def _ruled_out(self, name: str) -> Effect | None:
        """The result, if no condition can have this effect."""
        term = TERMS[name]
        if self.scale.answer not in term.cases:
            return terms.not_had(term, f"it is not defined for a {self.scale.answer}")
        if reason := self.of_log.too_little or self.model.too_little:
            return terms.too_little(term, reason)
        if name in ("context", "previous_strength") and not self.model.strength_from:
            return terms.too_little(term, NO_STRENGTH)
        return None

    def _obstacles(self, name: str) -> list[str]:
        """For each group, why the effect cannot be had in it; empty if it can."""
        varies = self.model.varies_within_items(self._values(name))
        adaptive = self.model.adaptive_groups & (name == "context")
        return list(np.select([adaptive, ~varies], [ADAPTIVE, FIXED_ORDER], ""))

    def _pooled(self, name: str) -> Mask:
        possible = np.array([not reason for reason in self._obstacles(name)])
        sound = possible & self.model.arms.sound
        return sound if sound.any() else possible

    def effects(self, name: str, reference: str | None = None) -> TermEffects:
        term, names = TERMS[name], self.of_log.decisions.conditions[1]
        reference = reference or default_reference(names)
        contrasts = {other: Difference() for other in names if other != reference}
        nothing = self._ruled_out(name)
        if not nothing and not (pooled := self._pooled(name)).any():
            nothing = terms.not_had(term, self._obstacles(name)[0])
        if nothing or not (fitted := self._fit(name)):
            nothing = nothing or terms.too_little(term, UNSETTLED)
            return TermEffects(nothing, dict.fromkeys(names, nothing), contrasts)

        arms, obstacles = self.model.arms, self._obstacles(name)
        conditions, quantities = {}, {}
        for condition in names:
            if reason := self.of_log.arms.too_little[condition] or arms.too_little[condition]:
                conditions[condition] = terms.too_little(term, reason)
            elif reason := obstacles[arms.group_of[condition]]:
                conditions[condition] = terms.not_had(term, reason)
            else:
                conditions[condition] = self._effect(name, fitted, arms.only(condition))
                quantities[condition] = self._quantity(name, fitted, arms.only(condition))
        for other in contrasts:
            if (own := quantities.get(other)) and (theirs := quantities.get(reference or "")):
                contrasts[other] = fitted.test(own.less(theirs))
        if len(names) == 1:
            return TermEffects(conditions[names[0]], conditions, {})
        overall, contrasts = self._effect(name, fitted, arms.part(pooled)), with_holm(contrasts)
        sentence = overall.sentence
        if any(contrast.clear for contrast in contrasts.values()):
            sentence = overall.prefaced(
                f"The conditions differ in the effect of {term.subject}. On average:"
            )
        if left_out := [f'"{arm}"' for arm in names if not pooled[arms.group_of[arm]]]:
            sentence += f" This leaves out {', '.join(left_out)}, where it cannot be measured."
        return TermEffects(replace(overall, sentence=sentence), conditions, contrasts)

    def _quantity(self, name: str, fitted: TermsFit, part: Part) -> Quantity | None:
        """The coefficient in the units that are reported."""
        weight = fitted.coefficient(name, part.shares, part.raters)
        if name in ("previous_decision", "streak"):
            return weight
        if name == "previous_strength":
            return weight.times(self.model.unit)
        own = fitted.coefficient(STRENGTH, part.shares, part.raters)
        return weight.over(own) if own.value > CLEAR_WEIGHT * fitted.error(own) else None

    def _effect(self, name: str, fitted: TermsFit, part: Part) -> Effect:
        term, quantity = TERMS[name], self._quantity(name, fitted, part)
        if quantity is None:
            return terms.too_little(term, "the answers hardly follow the items' own strength")
        found, aside = fitted.test(quantity), ""
        if name == "context":
            aside = f"; they weighed {quantity.value:+z.0%} as much as the item itself"
        elif name == "previous_decision" and self.scale.answer == "rating":
            aside = f"; {quantity.value:+z.2f} for each point of it"
        points = points_apart(self.model, fitted, name, term, part)
        return terms.judged(term, found, points / (quantity.value or 1), self.scale, aside)

    def unadjusted(self, name: str) -> Estimate:
        if self._ruled_out(name) or not (pooled := self._pooled(name)).any():
            return Estimate()
        part = self.model.arms.everyone
        if name == "context":
            part = self.model.arms.part(pooled)
            own = {name: self._values(name)}
            fitted = self.model.fit(own, drift=False) if self._few_raters else self._fit(name)
        else:
            fitted = self.model.fit_unadjusted(name, self._values(name))
        quantity = self._quantity(name, fitted, part) if fitted else None
        return fitted.test(quantity).plain if fitted and quantity else Estimate()

    def lags(self) -> list[Estimate]:
        """The weight of the item one, two, … places back, as a share of the item's own."""
        if self.effects("context").overall.estimate is None:
            return []
        decisions, pooled = self.model.decisions, self._pooled("context")
        part, earlier, columns = self.model.arms.part(pooled), self.model.strength, {}
        for lag in range(1, min(LAGS, int(decisions.step.max())) + 1):
            earlier = decisions.previous(earlier)
            columns[f"lag {lag}"] = earlier * part.rows
        if not (fitted := self.model.fit({}, columns, drift=self._few_raters)):
            return []
        shares = [self._quantity(name, fitted, part) for name in columns]
        return [fitted.test(share).plain if share else Estimate() for share in shares]


def points_apart(
    model: DecisionModel, fitted: TermsFit, name: str, term: Term, part: Part
) -> float:
    """How the mean expected answer differs between the two values that the term compares."""
    weight = fitted.coefficient(name, part.shares, part.raters).value
    mean, variance = (values[part.rows] for values in fitted.fit.prediction)
    without = mean - fitted.contribution(name, model.arms.group)[part.rows]
    after, than = (model.in_points(without + weight * x, variance).mean() for x in term.compared)
    return float(after - than)
