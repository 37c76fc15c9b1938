"""Fit the rater model to a pilot by marginal likelihood, over each rater's traits and drift."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import sqrt

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri
from scipy.stats import qmc
from threadpoolctl import threadpool_limits

from unanchor.arrays import Floats
from unanchor.ordering.memory import unroll
from unanchor.ordering.rater import RaterModel, appeal_of, cue_of
from unanchor.simulation.crowds import Drift, FittedCrowd
from unanchor.training.likelihood import Unknowns, run_log_likelihoods
from unanchor.training.pytorch import Tensor, torch
from unanchor.training.sequences import Pilot

KINDS_OF_RATER = 96
# Normal priors as (mean, standard deviation). They are weak, and favour neither direction.
CURVE = [(0.3, 1), (0.5, 2), (0.4, 0.3), (0, 2)]
TRAITS = {
    "leniency": (0, 3),
    "leniency_spread": (0.5, 2),
    "sharpness_spread": (0.3, 1),
    "leniency_per_sharpness": (0, 1),
    "strength": (0, 3),
    "strength_spread": (0.3, 1.5),
}
# The drift's spread at the start is free of its later spread, so a random walk is among its forms.
DRIFT = {"start": (0.3, 1), "step": (0.15, 0.4), "slowness": (1, 1.5), "trend": (0, 1)}
LEAST_KEPT = 0.7
"""A standard that changed any faster could hardly be told from a pull of the last answer."""
INSIGHT = (0, 3)
ITEM_EFFECT = (0, 1)
# A memory starts out treating yes and no alike and ignoring items. The weights that would change
# this (no deviation given) are freed only on strong evidence: they move the neutral point, which
# only the first few decisions of each sequence can locate.
MEMORIES: dict[str, list[tuple[float, float | None]]] = {
    "fading": [(0, 1), (0, None), (0, None), (0, None)],
    "lstm": [
        *[(0, 0.3), (0, None), (0, None), (0, None)],
        *[(0, 1), (0, None), (0, None), (0, None)],
        *[(1.5, 0.3), (0, None), (0, None), (0, None)],
        *[(0, None), (0.5, 0.2), (0, None), (0, 0.1)],
    ],
}
HELD, FREED = 0.02, 0.7
STRONG_EVIDENCE = 7.0
"""A gain in log-posterior that chance alone gives in under 1% of pilots."""


@dataclass(frozen=True)
class Form:
    """Which model to fit."""

    memory: str | None
    """None for a model with the same traits and drift, and no history."""
    lopsided: bool = False
    uses_truth: bool = False
    drifts: bool = True


@dataclass(frozen=True)
class Fit:
    form: Form
    parameters: dict[str, Tensor]
    log_posterior: float

    def log_likelihoods(self, pilot: Pilot) -> Floats:
        """One for each run of `pilot`, which may hold other raters than those fitted."""
        return _log_likelihoods(self.form, self.parameters, pilot).numpy()

    def crowd(self, pilot: Pilot) -> FittedCrowd:
        values = {name: tensor.numpy() for name, tensor in self.parameters.items()}
        mean, root = _traits(self.parameters["traits"])
        traits = (mean + _normal_points() @ root.T).numpy()
        model = RaterModel(str(self.form.memory), values["memory"], values["curve"], traits)
        effects = values["items"][pilot.items[pilot.items > 0]]
        spread = sqrt(np.mean(effects**2)) if len(effects) else 0.0
        start, step, kept = (abs(part.item()) for part in _drift(self.parameters["drift"]))
        insight = float(values["insight"][0]) * self.form.uses_truth
        return FittedCrowd(model, insight, spread, Drift(start, step, kept))


def one_thread() -> threadpool_limits:
    """The arrays are too small to gain from threads, and one thread makes a seed repeat exactly."""
    return threadpool_limits(1)


def fit_to_simulate(pilot: Pilot) -> Fit:
    """Unlike an ordering, simulated raters may know more of the truth than the scorer does."""
    return fit_best(pilot, "lstm", uses_truth=True)


def fit_best(pilot: Pilot, memory: str, uses_truth: bool = False) -> Fit:
    """The plain memory, unless the pilot clearly calls for the lopsided one."""
    plain = fit(pilot, Form(memory, False, uses_truth))
    lopsided = fit(pilot, Form(memory, True, uses_truth), start=plain)
    return lopsided if lopsided.log_posterior > plain.log_posterior + STRONG_EVIDENCE else plain


def finds_drift(pilot: Pilot, form: Form) -> bool:
    """Whether this model fits clearly worse when every rater's standard is held still."""
    drifting = fit(pilot, form)
    steady = fit(pilot, replace(form, drifts=False), start=drifting)
    return drifting.log_posterior > steady.log_posterior + STRONG_EVIDENCE


def fit(pilot: Pilot, form: Form, start: Fit | None = None, item_count: int = 0) -> Fit:
    memory = MEMORIES[form.memory] if form.memory else []
    priors: dict[str, Sequence[tuple[float, float]]] = {
        "curve": CURVE,
        "traits": list(TRAITS.values()),
        "drift": list(DRIFT.values()),
        "memory": [(mean, sd or (FREED if form.lopsided else HELD)) for mean, sd in memory],
        "insight": [INSIGHT],
        "items": [ITEM_EFFECT] * (max(item_count, int(pilot.items.max())) + 1),
    }
    mean, deviation = torch.tensor([prior for group in priors.values() for prior in group]).T
    # Steps sized to each parameter's likely uncertainty let L-BFGS finish in a few dozen.
    step = deviation.clamp(max=6 / sqrt(pilot.decisions))
    step[-len(priors["items"]) :] = 0.5

    def named(values: Tensor) -> dict[str, Tensor]:
        parts = torch.split(values, [len(group) for group in priors.values()])
        return dict(zip(priors, parts, strict=True))

    first = torch.cat(list(start.parameters.values())) if start else mean

    def loss(moves: Floats) -> tuple[float, Floats]:
        moved = torch.tensor(moves, dtype=torch.float32, requires_grad=True)
        values = first + moved * step
        total = (((values - mean) / deviation) ** 2).sum() / 2
        total = total - _log_likelihoods(form, named(values), pilot).double().sum()
        return total.item(), torch.autograd.grad(total, moved)[0].double().numpy()

    options = {"maxiter": 80, "ftol": 0.004 / pilot.decisions, "maxcor": 30}
    best = minimize(loss, np.zeros(len(mean)), jac=True, method="L-BFGS-B", options=options)
    return Fit(form, named(first + torch.tensor(best.x, dtype=torch.float32) * step), -best.fun)


@cache
def _normal_points() -> Tensor:
    """Evenly spread points, in mirrored pairs, with the covariance of a standard normal."""
    half = ndtri(qmc.Halton(3, scramble=False).random(KINDS_OF_RATER // 2 + 1)[1:])
    points = np.vstack([half, -half])
    points = points @ np.linalg.inv(np.linalg.cholesky(points.T @ points / len(points))).T
    return torch.tensor(points, dtype=torch.float32)


def _traits(parameters: Tensor) -> tuple[Tensor, Tensor]:
    """The mean of leniency, sharpness and strength, and a square root of their covariance."""
    named = dict(zip(TRAITS, parameters, strict=True))
    mean = torch.stack([named["leniency"], torch.tensor(1.0), named["strength"]])
    spreads = [named[f"{trait}_spread"] for trait in ("leniency", "sharpness", "strength")]
    root = torch.diag(torch.stack(spreads))
    root[0, 1] = named["leniency_per_sharpness"]
    return mean, root


def _drift(parameters: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    start, step, slowness, _trend = torch.split(parameters, 1)
    return start, step, LEAST_KEPT + (1 - LEAST_KEPT) * torch.sigmoid(slowness)


def _unknowns(traits: Tensor, drift: Tensor) -> Unknowns:
    """Leniency, sharpness, strength and drift."""
    mean, root = _traits(traits)
    start, step, kept = _drift(drift)
    covariance = torch.zeros(4, 4)
    covariance[:3, :3], covariance[3, 3:] = root @ root.T, start**2
    return Unknowns(
        mean=torch.cat([mean, torch.zeros(1)]),
        covariance=covariance,
        kept=torch.cat([torch.ones(3), kept]),
        steps=torch.cat([torch.zeros(3), step]),
    )


def _log_likelihoods(form: Form, parameters: dict[str, Tensor], pilot: Pilot) -> Tensor:
    signs, scores, items = map(torch.from_numpy, (pilot.signs, pilot.scores, pilot.items))
    states = torch.zeros_like(signs)
    if form.memory:
        neutral, cues = states[:, 0], cue_of(scores, torch.tanh)
        weights = parameters["memory"].unbind()
        steps, _ = unroll(form.memory, weights, (neutral, neutral), signs.T, cues.T, torch.tanh)
        states = torch.stack(steps, dim=1)
    offsets = parameters["items"][items] * (items > 0)
    if form.uses_truth:
        offsets = offsets + parameters["insight"] * torch.from_numpy(pilot.surprises)
    appeal = appeal_of(parameters["curve"].unbind(), scores, torch.tanh)
    ones = torch.ones_like(signs)
    terms = torch.stack([ones, appeal, states, ones], dim=2)
    drift = parameters["drift"] * form.drifts
    trend = drift[-1] * torch.linspace(-1, 1, signs.shape[1])
    return run_log_likelihoods(
        signs, terms, offsets + trend, _unknowns(parameters["traits"], drift)
    )
