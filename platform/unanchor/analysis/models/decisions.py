"""A tidy log as arrays, with what came before each decision."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from unanchor.analysis.log.columns import ONE_CONDITION, Answer
from unanchor.arrays import Codes, Floats, Mask

TRUTH_BANDS = 10


def codes_of(values: "pd.Series[str] | Codes") -> Codes:
    """Number the distinct values from 0, in order of first appearance."""
    return pd.factorize(values)[0]


def sum_by(codes: Codes, values: Floats, count: int = 0) -> Floats:
    return np.bincount(codes, values, count).astype(float)


def less_group_mean(values: Floats, codes: Codes) -> Floats:
    return values - sum_by(codes, values)[codes] / np.bincount(codes)[codes]


@dataclass(frozen=True)
class Decisions:
    """Rows are grouped by sequence, in the order in which they were decided."""

    frame: pd.DataFrame
    rater: Codes
    sequence: Codes
    answer_column: Answer = "decision"

    @classmethod
    def of(cls, frame: pd.DataFrame, answer: Answer | None = None) -> "Decisions":
        """From a frame with the standard column names and typed values, in any row order."""
        answer = answer or next(column for column in get_args(Answer) if column in frame)
        rater = sequence = codes_of(frame["participant"])
        if "sequence" in frame:
            sequence = codes_of(rater * len(frame) + codes_of(frame["sequence"]))
        order = np.lexsort((frame["position"].to_numpy(), sequence))
        return cls(frame.iloc[order], rater[order], sequence[order], answer)

    def __len__(self) -> int:
        return len(self.rater)

    def where(self, keep: Mask) -> "Decisions":
        rater, sequence = codes_of(self.rater[keep]), codes_of(self.sequence[keep])
        return Decisions(self.frame[keep], rater, sequence, self.answer_column)

    def _numbers(self, column: str) -> Floats:
        if column not in self.frame:
            return np.full(len(self), np.nan)
        return self.frame[column].to_numpy(dtype=float, na_value=np.nan)

    @cached_property
    def raters(self) -> int:
        return int(self.rater.max(initial=-1)) + 1

    @property
    def binary(self) -> bool:
        return self.answer_column == "decision"

    @cached_property
    def labels(self) -> "pd.Index[str]":
        """Of a choice: those given, the commonest first, then any that only the truth has."""
        given = self.frame["choice"].value_counts().index
        true = set(self.frame["truth"].dropna()) if "truth" in self.frame else set()
        labels: pd.Index[str] = pd.Index([*given, *sorted(true - set(given))])
        return labels

    def _answers(self, column: str) -> Floats:
        if self.answer_column != "choice" or column not in self.frame:
            return self._numbers(column)
        codes = self.labels.get_indexer(pd.Index(self.frame[column]))
        return np.where(codes < 0, np.nan, codes)

    @cached_property
    def answer(self) -> Floats:
        """0 or 1, the rating, or the label's place in `labels`."""
        return self._answers(self.answer_column)

    @cached_property
    def decision(self) -> Floats:
        return self._numbers("decision")

    @cached_property
    def truth(self) -> Floats:
        return self._answers("truth")

    @cached_property
    def score(self) -> Floats:
        return self._numbers("score")

    @cached_property
    def correct(self) -> Floats:
        """1 or 0, and NaN where the truth is not known. A rating is neither right nor wrong."""
        unknown = np.isnan(self.truth) | (self.answer_column == "rating")
        return np.where(unknown, np.nan, self.answer == self.truth)

    @cached_property
    def item(self) -> Codes:
        """A decision with no item id counts as the only one about its item."""
        if "item" not in self.frame:
            return np.arange(len(self))
        codes = codes_of(self.frame["item"].mask(self.frame["item"] == ""))
        return codes_of(np.where(codes < 0, len(self) + np.arange(len(self)), codes))

    @cached_property
    def items_recur(self) -> bool:
        """Whether enough items were judged more than once to learn how items differ."""
        return bool(len(self) and np.mean(np.bincount(self.item)[self.item] > 1) >= 0.25)

    @property
    def scorer_unit(self) -> Codes:
        """What to cluster a scorer's answers by: it gives the same one whenever an item recurs."""
        return self.item if self.items_recur else self.rater

    @cached_property
    def kind(self) -> Codes:
        """The item; or where items are not judged twice, the nearest thing to it: its truth."""
        if self.items_recur:
            return self.item
        truth = pd.Series(self.truth)
        if self.answer_column == "rating" and truth.nunique() > TRUTH_BANDS:
            truth = pd.Series(np.ceil(truth.rank(pct=True) * TRUTH_BANDS))
        return pd.factorize(truth, use_na_sentinel=False)[0]

    @cached_property
    def conditions(self) -> tuple[Codes, list[str]]:
        """Each row's condition as an index into the names, which are in alphabetical order."""
        if "condition" not in self.frame:
            return np.zeros(len(self), dtype=np.intp), [ONE_CONDITION]
        codes, names = pd.factorize(self.frame["condition"], sort=True)
        return codes, [str(name) for name in names]

    @cached_property
    def step(self) -> Codes:
        """How many decisions came before this one in its sequence."""
        rows = np.arange(len(self))
        starts = np.diff(self.sequence, prepend=-1) != 0
        return rows - np.maximum.accumulate(np.where(starts, rows, 0))

    @cached_property
    def streak(self) -> Codes:
        return self.noes_before(self.decision)

    def noes_before(self, decision: Floats) -> Codes:
        """The length of the run of noes directly before each row."""
        rows = np.arange(len(self))
        fresh = (self.step == 0) | (self.previous(decision) == 1)
        return rows - np.maximum.accumulate(np.where(fresh, rows, 0))

    def previous(self, values: Floats) -> Floats:
        """The value one decision earlier, and 0 at the start of a sequence."""
        return np.where(self.step == 0, 0.0, np.roll(values, 1))

    def fading_mean(self, values: Floats, decay: float) -> Floats:
        """Of the earlier values in the sequence; 0 at the start."""
        fading = (1 - decay) * decay ** np.arange(128)
        running = np.convolve(np.roll(values, 1), fading)[: len(self)]
        carried_over = running[np.arange(len(self)) - self.step] * decay**self.step
        return np.asarray(running - carried_over)

    @cached_property
    def usual_length(self) -> int:
        """Of the sequence that the median answer belongs to."""
        return int(np.median(np.bincount(self.sequence)[self.sequence]))

    @cached_property
    def rater_and_item(self) -> Codes:
        return codes_of(self.item * self.raters + self.rater)

    def sum_of_peers(self, values: Floats) -> Floats:
        """For each row, the sum over the answers that other raters gave about its item."""
        own = self.rater_and_item
        return sum_by(self.item, values)[self.item] - sum_by(own, values)[own]

    @cached_property
    def peers(self) -> Floats:
        return self.sum_of_peers(np.ones(len(self)))
