"""Order-induced error: how far the earlier answers and items moved an answer, net of drift."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from unanchor.analysis.models.arms import Part
from unanchor.analysis.models.contrasts import (
    Difference,
    default_reference,
    differences,
    with_holm,
)
from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.terms_fit import Fitting, Quantity, TermsFit, degrees_of_freedom
from unanchor.arrays import Floats

ANSWERS, ITEMS = "answers", "items"
ROWS_TO_CHOOSE_MEMORY = 40_000
# What a fading memory must gain in log-likelihood over one of the last step alone.
PRICE_OF_MEMORY = 3.0
# The memory is chosen for its fit, so the memories share the 5% of false alarms between them.
LEVEL_OF_LAST_STEP, LEVEL_OF_FADING = 0.03, 0.004


class Memory(NamedTuple):
    """How much of the fading mean of the answers, and of the items, is kept at each step."""

    answers: float
    items: float

    @property
    def fading(self) -> int:
        return (self.answers > 0) + (self.items > 0)


LAST_STEP = Memory(0, 0)
USUAL_DECAY, OTHER_DECAYS = 0.7, (0.5, 0.85)


@dataclass(frozen=True)
class InducedError:
    """A share of the decisions, or for ratings the mean shift in points.

    `pull` is the log-odds of a yes that a long run of yeses adds, or the weight of the earlier
    ratings: negative means contrast.
    """

    decay: float | None = None
    item_decay: float | None = None
    found: bool = False
    """Whether the log as a whole shows an effect of history that drift cannot explain."""
    pull: dict[str, Estimate] = field(default_factory=dict)
    pull_differs: bool = False
    conditions: dict[str, Estimate] = field(default_factory=dict)
    contrasts: dict[str, Difference] = field(default_factory=dict)


class MemoryFit(NamedTuple):
    memory: Memory
    fitted: TermsFit


def order_induced_error(
    frame: pd.DataFrame, reference: str | None = None, memory: Memory | None = None
) -> InducedError:
    """From a tidy frame. Naming the `memory` saves the fits that would choose it."""
    model = DecisionModel(Decisions.of(frame))
    return induced_error(model, fit_memory(model, memory), reference)


def fit_memory(model: DecisionModel, memory: Memory | None = None) -> MemoryFit | None:
    """The model with fading means of the answers and the items, by default the best one."""
    decisions = model.decisions
    if model.too_little or decisions.answer_column == "choice":
        return None
    if memory is None and len(decisions) > 2 * ROWS_TO_CHOOSE_MEMORY:
        # Runs of rows from all over the log, so that every condition has a say.
        sample = np.arange(len(decisions)) // 1000 % (len(decisions) // ROWS_TO_CHOOSE_MEMORY) == 0
        best = fit_memory(replace(model, decisions=decisions.where(sample)))
        memory = best.memory if best else LAST_STEP
    memory, fitting = _search(model) if memory is None else (memory, _start(model, memory))
    return MemoryFit(memory, fitted) if (fitted := fitting.finish()) else None


def _search(model: DecisionModel) -> tuple[Memory, Fitting]:
    """Other decays are tried only where the usual one holds some promise."""
    tried = {LAST_STEP: _start(model, LAST_STEP)}

    def gain(memory: Memory) -> float:
        if memory not in tried:
            tried[memory] = _start(model, memory)
        return tried[memory].log_likelihood() - tried[LAST_STEP].log_likelihood()

    def best() -> Memory:
        return max(tried, key=lambda m: tried[m].log_likelihood() - PRICE_OF_MEMORY * m.fading)

    if gain(Memory(USUAL_DECAY, 0)) > 0:
        for decay in OTHER_DECAYS:
            gain(Memory(decay, 0))
    if model.strength_from and gain(Memory(0, USUAL_DECAY)) > 0:
        gain(best()._replace(items=USUAL_DECAY))
    return best(), tried[best()]


def _start(model: DecisionModel, memory: Memory) -> Fitting:
    return model.start_fit(_history(model, memory))


def _history(model: DecisionModel, memory: Memory) -> dict[str, Floats]:
    terms = {ANSWERS: model.decisions.fading_mean(model.signed_answer, memory.answers)}
    if model.strength_from:
        terms[ITEMS] = model.decisions.fading_mean(model.strength_once_answered, memory.items)
    return terms


class _Arm(NamedTuple):
    errors: Floats
    mean: Quantity
    wald: float
    """The statistic for no effect of history at all."""
    terms: int


def _measure(model: DecisionModel, fitted: TermsFit, names: list[str], part: Part) -> _Arm:
    """Compare each expected answer with what it would be had nothing gone before."""
    weights = [fitted.coefficient(name, part.shares, part.raters) for name in names]
    sizes = np.array([weight.value for weight in weights])
    gradients = np.array([weight.gradient for weight in weights])
    covariance = fitted.covariance(gradients, part.raters)
    history = np.column_stack([fitted.terms[name][part.rows] for name in names])
    mean, variance = (values[part.rows] for values in fitted.fit.prediction)
    shift = history @ sizes
    shift[shift == 0] = 1e-9
    change = model.in_points(mean, variance) - model.in_points(mean - shift, variance)
    change /= 100 if model.decisions.binary else 1
    moved = history * (change / shift)[:, None]
    # Noise in the weights would itself count as error, so its expected square is taken off.
    noise = np.sum(moved.T @ moved * covariance)
    errors = np.abs(change) * np.sqrt(max(0.0, 1 - noise / (change @ change)))
    gradient = np.sign(shift) @ moved @ gradients / len(shift)
    wald = float(sizes @ np.linalg.pinv(covariance) @ sizes)
    return _Arm(errors, Quantity(float(errors.mean()), gradient, part.raters), wald, len(names))


def _clear(wald: float, terms: int, raters: int, memory: Memory) -> bool:
    freedom = degrees_of_freedom(raters)
    p = chdtrc(terms, wald) if np.isinf(freedom) else fdtrc(terms, freedom, wald / terms)
    return bool(p < (LEVEL_OF_FADING if memory.fading else LEVEL_OF_LAST_STEP))


def induced_error(
    model: DecisionModel, best: MemoryFit | None, reference: str | None
) -> InducedError:
    if best is None:
        return InducedError()
    (memory, fitted), arms = best, model.arms
    names = model.decisions.conditions[1]
    reference = reference or default_reference(names) or names[0]
    varies = {t: model.varies_within_items(fitted.terms[t]) for t in _history(model, memory)}
    groups = {
        code: _measure(model, fitted, terms, arms.part(np.arange(arms.count) == code))
        for code in range(arms.count)
        if arms.sound[code] and (terms := [term for term in varies if varies[term][code]])
    }
    errors = np.full(len(model.decisions), np.nan)
    conditions, pulls = dict.fromkeys(names, Estimate()), {}
    for name in names:
        if arms.too_little[name] or not (arm := groups.get(arms.group_of[name])):
            continue
        part = arms.only(name)
        errors[part.rows], found = arm.errors, fitted.test(arm.mean)
        # A size cannot be negative, so its own interval is no test of whether there is any.
        clear = _clear(arm.wald, arm.terms, part.raters, memory)
        conditions[name] = replace(found.plain, low=max(found.low or 0.0, 0.0) * clear)
        pulls[name] = fitted.coefficient(ANSWERS, part.shares, part.raters)

    def error_from_weights(name: str) -> float:
        own, theirs = (groups[arms.group_of[arm]].mean for arm in (name, reference))
        return fitted.error(own.less(theirs))

    others = [name for name in pulls if name != reference and reference in pulls]
    gaps = with_holm({name: fitted.test(pulls[name].less(pulls[reference])) for name in others})
    wald = sum(arm.wald for arm in groups.values())
    terms_tested = sum(arm.terms for arm in groups.values())
    return InducedError(
        decay=memory.answers,
        item_decay=memory.items if model.strength_from else None,
        found=bool(groups) and _clear(wald, terms_tested, arms.everyone.raters, memory),
        pull={n: fitted.test(pulls[n]).plain if n in pulls else Estimate() for n in names},
        pull_differs=any(gap.clear for gap in gaps.values()),
        conditions=conditions,
        contrasts=differences(model.decisions, errors, reference, error_from_weights),
    )
