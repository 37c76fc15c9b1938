"""Scoring labelled items without letting any label score its own item."""

from collections.abc import Sequence

import pandas as pd
from numpy.typing import ArrayLike

from unanchor.arrays import Floats
from unanchor.scoring.tabular import TabularScorer
from unanchor.scoring.text import TextScorer


def cross_fit_scores(
    inputs: "Sequence[str] | pd.Series[str] | pd.DataFrame", truth: ArrayLike, seed: int = 0
) -> Floats:
    """Calibrated log-odds for texts, or for a frame of features. NaN is an unknown truth."""
    if isinstance(inputs, pd.DataFrame):
        return TabularScorer(seed).cross_fit(inputs, truth)
    return TextScorer(seed).cross_fit(list(inputs), truth)
