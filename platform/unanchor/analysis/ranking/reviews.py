"""A rater's answers about one item are one review: saying it twice makes it no surer."""

from typing import NamedTuple

import numpy as np

from unanchor.analysis.models.decisions import Decisions, codes_of
from unanchor.arrays import Codes, Floats


class Reviews(NamedTuple):
    rater: Codes
    item: Codes
    of_answer: Codes
    """For each answer, the review that it is part of."""

    @classmethod
    def of(cls, decisions: Decisions) -> "Reviews":
        review = codes_of(decisions.item * decisions.raters + decisions.rater)
        first = np.unique(review, return_index=True)[1]
        return cls(decisions.rater[first], decisions.item[first], review)

    def mean(self, columns: Floats) -> Floats:
        """From a row for each answer to one for each review."""
        sums = [np.bincount(self.of_answer, column) for column in columns.T]
        return np.asarray(np.column_stack(sums) / np.bincount(self.of_answer)[:, None])
