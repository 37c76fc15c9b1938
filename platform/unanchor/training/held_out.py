"""Does a rater's history help to predict raters that the model has not seen?"""

from dataclasses import dataclass, replace

import numpy as np

from unanchor.progress import Tick
from unanchor.training.rater_fit import Form, fit
from unanchor.training.sequences import Pilot

FOLDS = 4
ONE_SIDED_90 = 1.282


@dataclass(frozen=True)
class HeldOut:
    """Log-loss per decision, each rater predicted by a model fitted to other raters."""

    raters: int
    decisions: int
    with_history: float
    without_history: float
    standard_error: float
    """Of the difference, across raters."""

    @property
    def gain(self) -> float:
        return self.without_history - self.with_history

    @property
    def found_effect(self) -> bool:
        return self.gain > ONE_SIDED_90 * self.standard_error


def compare_held_out(pilot: Pilot, form: Form, tick: Tick) -> HeldOut:
    """Both models give each rater a leniency, a sharpness and a drift; only one has an anchor."""
    rater = np.unique(pilot.raters, return_inverse=True)[1]
    losses = np.zeros((2, len(rater)))
    for fold in range(FOLDS):
        held = rater % FOLDS == fold
        seen, unseen = pilot.rows(np.flatnonzero(~held)), pilot.rows(np.flatnonzero(held))
        for row, each in enumerate((form, replace(form, memory=None))):
            model = fit(seen, each, item_count=int(pilot.items.max()))
            losses[row, held] = -model.log_likelihoods(unseen)
        tick((fold + 1) / FOLDS)
    gains = np.bincount(rater, losses[1] - losses[0])
    with_history, without_history = (losses.sum(axis=1) / pilot.decisions).tolist()
    error = float(gains.std(ddof=1) * np.sqrt(len(gains)) / pilot.decisions)
    return HeldOut(len(gains), pilot.decisions, with_history, without_history, error)
