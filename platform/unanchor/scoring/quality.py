"""How well scores predict labels that their model never saw."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from unanchor.arrays import Floats
from unanchor.scoring.calibration import can_calibrate


class Quality(NamedTuple):
    labelled: int
    accuracy: float
    auc: float
    majority_accuracy: float
    """The accuracy of always giving the commoner answer."""

    def __str__(self) -> str:
        return (
            f"accuracy {self.accuracy:.3f} (always the commoner answer: "
            f"{self.majority_accuracy:.3f}), AUC {self.auc:.3f}"
        )


def measure(log_odds: Floats, truth: Floats) -> Quality | None:
    """None unless both answers occur."""
    if not can_calibrate(truth):
        return None
    known = ~np.isnan(truth)
    log_odds, truth = log_odds[known], truth[known]
    return Quality(
        len(truth),
        float(np.mean((log_odds > 0) == truth)),
        float(roc_auc_score(truth, log_odds)),
        float(max(truth.mean(), 1 - truth.mean())),
    )
