"""The chance that each item is truly positive, without the help of its own truth.

First a latent-class model weighs the score and every rater's vote, using no truth at all. Then
whatever truth there is corrects that estimate, cross-fitted by item: a few known items move it
a little, and many take over.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from unanchor.analysis.models.decisions import Decisions, sum_by
from unanchor.analysis.models.summary import rater_means
from unanchor.arrays import Floats
from unanchor.scoring.calibration import assume_scale, calibrate
from unanchor.scoring.folds import FOLDS, assign_folds

ROUNDS = 25
# Before any evidence, raters are taken to be right four times in five.
PRIOR_YES_RATES = (0.2, 0.8)
# Each rater is drawn towards the crowd with the weight of this many decisions.
CROWD_WEIGHT = 8
# Raters who misjudge an item often do so together, so many votes count for less than their number.
VOTE_CORRELATION = 0.15
ITEMS_TO_CALIBRATE = 20_000
LARGEST_LOG_ODDS = 8

Rows = NDArray[np.bool_]


class Posterior(NamedTuple):
    """Log-odds that the truth is positive."""

    combined: Floats
    scorer: Floats
    """From the calibrated score alone; NaN without one."""


def _ridge(features: Floats, target: Floats, offset: Floats, weights: Floats) -> Floats:
    """Logistic regression with a standard normal prior on each coefficient."""
    coefficients = np.zeros(features.shape[1])
    for _ in range(50):
        chance = expit(offset + features @ coefficients)
        curvature = (features.T * (weights * chance * (1 - chance))) @ features
        gradient = (weights * (target - chance)) @ features - coefficients
        step = np.linalg.solve(curvature + np.eye(len(coefficients)), gradient)
        coefficients += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    return coefficients


def on_log_odds_scale(score: Floats) -> Floats:
    """The score as well as it can be read without truth; NaN stays NaN."""
    given, log_odds = ~np.isnan(score), score.copy()
    if given.any():
        log_odds[given] = assume_scale(score[given])[0]
    return log_odds


def _features(decisions: Decisions, score: Floats) -> Floats:
    """What is known of each row without any truth. The first column is the estimate so far."""
    item, rater, yes = decisions.item, decisions.rater, decisions.decision
    votes = np.bincount(item)
    discount = 1 / (1 + (votes - 1) * VOTE_CORRELATION)
    margin = on_log_odds_scale(score).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    item_margin = sum_by(item, np.nan_to_num(margin)) / votes
    line = np.column_stack([np.ones(len(votes)), item_margin / 2])
    belief = expit(item_margin + discount * sum_by(item, 2 * yes - 1) * logit(PRIOR_YES_RATES[1]))
    prior = item_margin
    for _ in range(ROUNDS):
        rates = []
        for weight, assumed in zip((1 - belief[item], belief[item]), PRIOR_YES_RATES, strict=True):
            crowd = (weight @ yes + CROWD_WEIGHT * assumed) / (weight.sum() + CROWD_WEIGHT)
            own = sum_by(rater, weight * yes) + CROWD_WEIGHT * crowd
            rates.append(own / (sum_by(rater, weight) + CROWD_WEIGHT))
        if_yes, if_no = np.log(rates[1] / rates[0]), np.log((1 - rates[1]) / (1 - rates[0]))
        vote = np.where(yes == 1, if_yes[rater], if_no[rater])
        evidence = discount * sum_by(item, vote)
        belief = expit(prior + evidence)
        prior = item_margin + line @ _ridge(line, belief, item_margin, np.ones(len(votes)))

    sign = 2 * yes - 1
    agreement = np.nan_to_num(rater_means(decisions, np.sign(margin) * sign))[rater]
    leniency = rater_means(decisions, yes)[rater] - yes.mean()
    streak = np.log1p(decisions.streak)
    return np.column_stack(
        [
            (prior + evidence)[item],
            np.ones(len(yes)),
            np.nan_to_num(margin),
            evidence[item] / 2,
            vote / 2,
            sign,
            sign * agreement,
            leniency,
            streak - streak.mean(),
        ]
    )


def posterior(
    decisions: Decisions, scores_without: Callable[[Rows], Floats] | None = None
) -> Posterior:
    """`scores_without` relearns the scores with some rows' truth hidden, if they came from it."""
    truth, score, item = decisions.truth, decisions.score, decisions.item
    features = _features(decisions, score)
    combined, scorer = features[:, 0].copy(), on_log_odds_scale(score)
    if np.isnan(truth).all():
        return Posterior(combined, scorer)
    first_rows = np.unique(item, return_index=True)[1]
    names = decisions.frame.get("item", decisions.frame["participant"]).iloc[first_rows]
    keys = [
        name if "item" in decisions.frame and name else str(at) for at, name in enumerate(names)
    ]
    fold_of = assign_folds(keys, seed=0)[item]
    # An item is one fact about the truth, however often it was judged.
    weights = 1 / np.bincount(item)[item]
    for fold in range(FOLDS):
        held_out = fold_of == fold
        training = ~held_out & ~np.isnan(truth)
        if scores_without:
            score = scores_without(held_out)
            features = _features(decisions, score)
        correction = _ridge(
            features[training], truth[training], features[training, 0], weights[training]
        )
        combined[held_out] = features[held_out, 0] + features[held_out] @ correction
        if not np.isnan(score).all():
            examples = first_rows[training[first_rows]]
            examples = examples[:: len(examples) // ITEMS_TO_CALIBRATE + 1]
            labels = np.full(len(truth), np.nan)
            labels[examples] = truth[examples]
            scorer[held_out] = calibrate(score, labels)[held_out]
    return Posterior(combined, scorer)
