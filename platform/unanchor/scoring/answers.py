"""Scores for items from the answers that an earlier crowd gave about them."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder

LOGISTIC_DEVIATION = np.pi / np.sqrt(3)
LEAST_NOISE = 0.25
"""As a share of the answers' spread. With few answers to an item, a fit explains too much."""


def log_odds_from_answers(
    raters: "pd.Series[str]", items: "pd.Series[str]", answers: "pd.Series[float]", threshold: float
) -> "pd.Series[float]":
    """By item, the log-odds that a usual rater's answer lies above the threshold.

    Each rater's leniency is allowed for, and an item with few answers is drawn towards the mean.
    """
    encoder = OneHotEncoder()
    design = encoder.fit_transform(pd.DataFrame({"item": items, "rater": raters}))
    fit = Ridge(alpha=1, tol=1e-10).fit(design, answers)
    noise = max(np.std(answers - fit.predict(design)), LEAST_NOISE * answers.std(ddof=0))
    names = encoder.categories_[0]
    levels = fit.intercept_ + fit.coef_[: len(names)]
    return pd.Series(LOGISTIC_DEVIATION * (levels - threshold) / noise, names)
