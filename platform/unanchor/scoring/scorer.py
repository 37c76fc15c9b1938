"""What the text and tabular scorers share: features, a linear model, and calibration."""

from abc import ABC, abstractmethod
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.scoring.calibration import Line, can_calibrate, fit_line, prior_log_odds
from unanchor.scoring.folds import FOLDS, assign_folds
from unanchor.scoring.quality import Quality, measure

Inputs = TypeVar("Inputs")

ENOUGH_TO_CALIBRATE = 2_000


class Scorer(ABC, Generic[Inputs]):
    """Scores each item alone, so the order of items never matters. NaN is an unknown truth."""

    held_out_: Quality | None

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        self.notes: list[str] = []

    @abstractmethod
    def learn_features(self, inputs: Inputs) -> Any:
        """Learn the encoding, which sees no label, and return the inputs' matrix."""

    @abstractmethod
    def features(self, inputs: Inputs) -> Any: ...

    @abstractmethod
    def duplicate_keys(self, inputs: Inputs) -> list[str]:
        """Rows with equal keys would teach a model each other's label."""

    @abstractmethod
    def classifier(self) -> Any: ...

    def fit(self, inputs: Inputs, truth: ArrayLike) -> Self:
        truth = np.asarray(truth, dtype=float)
        if not can_calibrate(truth):
            raise UnanchorError("A scorer needs both positive and negative examples.")
        matrix = self.learn_features(inputs)
        folds = assign_folds(self.duplicate_keys(inputs), self.seed)
        margins, held = np.zeros(len(truth)), np.zeros(len(truth), dtype=bool)
        for fold in range(FOLDS):
            inside = folds == fold
            margins[inside] = self._margins(matrix, truth, ~inside)[inside]
            held |= inside
            if min(np.sum(truth[held] == 0), np.sum(truth[held] == 1)) >= ENOUGH_TO_CALIBRATE:
                break
        line = fit_line(margins[held], truth[held], rising=True)
        self.held_out_ = measure(line(margins[held]), truth[held])
        self._line = Line(line.slope, line.intercept - prior_log_odds(truth[held]))
        known = ~np.isnan(truth)
        self._model = self.classifier().fit(matrix[known], truth[known])
        return self

    def log_odds(self, inputs: Inputs) -> Floats:
        """Log-odds for items as likely to be positive as not: that is, log-likelihood ratios."""
        return self._line(self._model.decision_function(self.features(inputs)))

    def cross_fit(self, inputs: Inputs, truth: ArrayLike) -> Floats:
        """Log-odds for each row from a model and a calibration that never saw its fold's labels."""
        truth = np.asarray(truth, dtype=float)
        matrix = self.learn_features(inputs)
        folds = assign_folds(self.duplicate_keys(inputs), self.seed)
        # Row f: fold f's own margins, and the others' from models that saw neither them nor f.
        margins = np.zeros((FOLDS, len(truth)))
        for first in range(FOLDS):
            for second in range(first, FOLDS):
                one, other = folds == first, folds == second
                unseen = self._margins(matrix, truth, ~one & ~other)
                margins[first, other], margins[second, one] = unseen[other], unseen[one]
        log_odds = np.zeros(len(truth))
        for fold, row in enumerate(margins):
            inside = folds == fold
            log_odds[inside] = fit_line(row[~inside], truth[~inside], rising=True)(row[inside])
        return log_odds

    def _margins(self, matrix: Any, truth: Floats, seen: NDArray[np.bool_]) -> Floats:
        seen = seen & ~np.isnan(truth)
        if not can_calibrate(truth[seen]):
            return np.zeros(len(truth))
        model = self.classifier().fit(matrix[seen], truth[seen])
        return np.asarray(model.decision_function(matrix))
