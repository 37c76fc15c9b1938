"""How well different raters agree about the same item."""

from dataclasses import dataclass

import numpy as np

from unanchor.analysis.models.decisions import Decisions, codes_of, sum_by


@dataclass(frozen=True)
class RaterAgreement:
    alpha: float | None
    """Krippendorff's: 1 for full agreement and 0 for chance. Ratings count as an interval scale."""
    pairs_agreeing: float | None
    """The chance that two raters gave an item the same answer; None for ratings."""


def rater_agreement(decisions: Decisions) -> RaterAgreement | None:
    """From each rater's first answer about an item. None if no item has two raters."""
    first = np.zeros(len(decisions), dtype=bool)
    first[np.unique(decisions.rater_and_item, return_index=True)[1]] = True
    rows = first & (decisions.peers > 0)
    if not rows.any():
        return None
    item, answer = codes_of(decisions.item[rows]), decisions.answer[rows]
    counts, total = np.bincount(item), len(item)
    if decisions.answer_column == "rating":
        squares = sum_by(item, (answer - (sum_by(item, answer) / counts)[item]) ** 2)
        observed, expected = np.sum(squares * counts / (counts - 1)) / total, answer.var(ddof=1)
        return RaterAgreement(float(1 - observed / expected) if np.ptp(answer) else None, None)
    label = answer.astype(np.intp)
    cell = codes_of(item * (label.max() + 1) + label)
    agreeing = float(np.mean((np.bincount(cell)[cell] - 1) / (counts[item] - 1)))
    by_chance = float(np.mean(np.bincount(label)[label] - 1)) / (total - 1)
    alpha = (agreeing - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return RaterAgreement(alpha, agreeing)
