"""What a ranking says about itself: what it gained over the plain mean, and what it lacks."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from unanchor.analysis.models.consistency import RaterAgreement
from unanchor.analysis.ranking.model import PanelFit
from unanchor.analysis.ranking.order import Disturbance
from unanchor.analysis.ranking.reviews import Reviews
from unanchor.arrays import Floats
from unanchor.spelling import count

FEWEST_SHARED = 5


class ErrorShares(NamedTuple):
    """Of the variance of the plain mean's error."""

    leniency: float
    order: float
    noise: float


def error_shares(reviews: Reviews, fit: PanelFit, disturbance: Disturbance) -> ErrorShares:
    item, counts = reviews.item, np.bincount(reviews.item)

    def square_of_mean(added: Floats) -> float:
        return float(np.mean((np.bincount(item, added) / counts) ** 2))

    parts: list[float] = [
        float(np.mean([square_of_mean(column[reviews.rater]) for column in fit.leniency.T])),
        square_of_mean(reviews.mean(disturbance.shift[:, None])[:, 0]),
        float(np.mean(np.bincount(item, fit.noise[reviews.rater]) / counts**2)),
    ]
    return ErrorShares(*(np.divide(parts, sum(parts))).tolist())


def on_gain(shares: ErrorShares, disturbance: Disturbance, plain: str) -> list[str]:
    order = f", and {shares.order:.0%} from order and drift" * bool(disturbance.causes)
    sentences = [
        f"Of the error in the plain {plain}, {shares.leniency:.0%} came from which raters an item "
        f"happened to get{order}. The estimates allow for that. The other {shares.noise:.0%} is "
        "noise, which only more reviews lessen much."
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


def on_overlap(reviews: Reviews) -> list[str]:
    """Warnings, where raters have too few items in common to be compared."""
    raters = int(reviews.rater.max()) + 1
    shared = np.bincount(reviews.rater, np.bincount(reviews.item)[reviews.item] > 1)
    cause = None
    if raters == 1:
        return ["There is one rater, so nothing tells their noise from the items' differences."]
    links = sparse.coo_array((np.ones(len(reviews.item)), (reviews.rater, raters + reviews.item)))
    links.resize(links.shape[1], links.shape[1])
    if not shared.any():
        cause = "no item was judged by two of them"
    elif (groups := connected_components(links, directed=False)[0]) > 1:
        cause = f"they fall into {groups:,} groups with no item in common"
    elif few := int(np.sum(shared < FEWEST_SHARED)):
        cause = f"{few:,} of {count(raters, 'rater')} share fewer than {FEWEST_SHARED} items"
    if not cause:
        return []
    return [
        f"Raters overlap too little to compare them all: {cause}. A lenient rater then cannot be "
        "told from one who had better items, and the estimates rest partly on assumption."
    ]
