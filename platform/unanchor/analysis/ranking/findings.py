"""What a ranking says about itself: what it gained over the plain mean, and what it lacks."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from unanchor.analysis.models.consistency import RaterAgreement
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.ranking.model import PanelFit
from unanchor.analysis.ranking.order import Disturbance
from unanchor.analysis.wording import counted
from unanchor.arrays import Floats

FEWEST_SHARED = 5


class ErrorShares(NamedTuple):
    """Of the variance of the plain mean's error."""

    leniency: float
    order: float
    noise: float


def error_shares(decisions: Decisions, fit: PanelFit, disturbance: Disturbance) -> ErrorShares:
    item, counts = decisions.item, np.bincount(decisions.item)

    def square_of_mean(added: Floats) -> float:
        return float(np.mean((np.bincount(item, added) / counts) ** 2))

    parts = [
        np.mean([square_of_mean(column[decisions.rater]) for column in fit.leniency.T]),
        square_of_mean(disturbance.shift),
        np.mean(np.bincount(item, fit.noise[decisions.rater]) / counts**2),
    ]
    return ErrorShares(*(np.divide(parts, sum(parts))).tolist())


def on_gain(shares: ErrorShares, disturbance: Disturbance, plain: str) -> list[str]:
    sentences = [
        f"Of the error in the plain {plain}, {shares.leniency:.0%} came from which raters an item "
        f"happened to get, and {shares.order:.0%} from order and drift. The estimates allow for "
        f"both. The other {shares.noise:.0%} is noise, which only more reviews lessen much."
    ]
    if disturbance.causes:
        sentences.append(f"Answers were corrected for {' and for '.join(disturbance.causes)}.")
    elif disturbance.was_sought:
        sentences.append("No clear effect of order or drift was found, so none was corrected for.")
    else:
        sentences.append(
            "Order and drift were not estimated. That takes yes/no answers or ratings, in a known "
            "order, in sittings of ten or more."
        )
    return sentences


def on_agreement(agreement: RaterAgreement | None) -> list[str]:
    if not agreement or agreement.alpha is None:
        return []
    return [
        f"Agreement between raters, as Krippendorff's alpha, is {agreement.alpha:.2f}: "
        "1 is full agreement, and 0 is chance."
    ]


def on_overlap(decisions: Decisions) -> list[str]:
    """Warnings, where raters have too few items in common to be compared."""
    raters = decisions.raters
    shared = np.bincount(decisions.rater, decisions.peers > 0)
    cause = None
    if raters == 1:
        return ["There is one rater, so nothing tells their noise from the items' differences."]
    links = sparse.coo_array((np.ones(len(decisions)), (decisions.rater, raters + decisions.item)))
    links.resize(links.shape[1], links.shape[1])
    if not shared.any():
        cause = "no item was judged by two of them"
    elif (groups := connected_components(links, directed=False)[0]) > 1:
        cause = f"they fall into {groups:,} groups with no item in common"
    elif few := int(np.sum(shared < FEWEST_SHARED)):
        cause = f"{few:,} of {counted(raters, 'rater')} share fewer than {FEWEST_SHARED} items"
    if not cause:
        return []
    return [
        f"Raters overlap too little to compare them all: {cause}. A lenient rater then cannot be "
        "told from one who had better items, and the estimates rest partly on assumption."
    ]
