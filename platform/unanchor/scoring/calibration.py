"""From scores on any scale to log-odds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit, ndtri
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from unanchor.arrays import Floats

LARGEST_LOG_ODDS = 20
ASSUMED_SPREAD = 2


class Line(NamedTuple):
    slope: float
    intercept: float

    def __call__(self, scores: Floats) -> Floats:
        return self.slope * scores + self.intercept


def prior_log_odds(truth: Floats) -> float:
    return float(np.log((np.sum(truth == 1) + 1) / (np.sum(truth == 0) + 1)))


def fit_line(scores: Floats, truth: Floats, *, rising: bool = False) -> Line:
    """Platt scaling, over the rows whose truth is not NaN.

    With `rising`, scores that point the wrong way count as telling nothing.
    """
    known = ~np.isnan(truth)
    scores, truth = scores[known], truth[known]
    flat = Line(0.0, prior_log_odds(truth))
    yes, no = np.sum(truth == 1), np.sum(truth == 0)
    if not yes or not no or np.ptp(scores) == 0:
        return flat
    # Targets just short of 0 and 1 keep the slope finite when the scores separate the classes.
    target = np.where(truth == 1, (yes + 1) / (yes + 2), 1 / (no + 2))
    model = LogisticRegression(C=100).fit(
        np.tile(_standardised(scores), 2)[:, None],
        np.repeat([1, 0], len(scores)),
        sample_weight=np.concatenate([target, 1 - target]),
    )
    slope = float(model.coef_[0, 0] / scores.std())
    if rising and slope < 0:
        return flat
    return Line(slope, float(model.intercept_[0] - slope * scores.mean()))


def can_calibrate(truth: Floats) -> bool:
    return bool(np.any(truth == 1) and np.any(truth == 0))


def calibrate(scores: ArrayLike, truth: ArrayLike | None = None) -> Floats:
    """Log-odds that keep the scores' order (or reverse it, if the truth says lower means yes).

    A NaN score stays NaN, and a NaN truth is unknown. Without truth the scale has to be
    assumed: see `assume_scale`.
    """
    log_odds = np.array(scores, dtype=float)
    given = ~np.isnan(log_odds)
    values = log_odds[given]
    labels = np.full(len(values), np.nan) if truth is None else np.asarray(truth, float)[given]
    if not can_calibrate(labels):
        log_odds[given] = assume_scale(values)[0]
    else:
        fits = (fit_line(shape, labels)(shape) for shape in _shapes(values))
        log_odds[given] = min(fits, key=lambda fit: _log_loss(fit, labels))
    return log_odds


def assume_scale(scores: Floats) -> tuple[Floats, str]:
    """Log-odds for scores with no truth to check them against, and what they were taken for."""
    if np.all((scores >= 0) & (scores <= 1)):
        return logit(np.clip(scores, 0.001, 0.999)), "probabilities"
    if scores.min() < 0 < scores.max() and np.abs(scores).max() <= LARGEST_LOG_ODDS:
        return scores, "log-odds"
    return ASSUMED_SPREAD * _normal_ranks(scores), "ranks, with even odds at the median"


def _shapes(scores: Floats) -> list[Floats]:
    """The scores as margins, as probabilities and as ranks. None depends on unit or origin."""
    if np.ptp(scores) == 0:
        return [scores]
    share, edge = (scores - scores.min()) / np.ptp(scores), 0.5 / len(scores)
    return [share, logit((share + edge) / (1 + 2 * edge)), _normal_ranks(scores)]


def _normal_ranks(scores: Floats) -> Floats:
    return np.asarray(ndtri((rankdata(scores) - 0.5) / len(scores)))


def _standardised(scores: Floats) -> Floats:
    return np.asarray((scores - scores.mean()) / scores.std())


def _log_loss(log_odds: Floats, truth: Floats) -> float:
    known = ~np.isnan(truth)
    return float(np.mean(np.logaddexp(0, log_odds[known]) - truth[known] * log_odds[known]))
