"""A tidy log as arrays, with what came before each decision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from unanchor.analysis.log.columns import ONE_CONDITION
from unanchor.analysis.models.mixed import Codes
from unanchor.arrays import Floats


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

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Decisions":
        """From a frame with the standard column names and numeric values, in any row order."""
        rater = sequence = codes_of(frame["participant"])
        if "sequence" in frame:
            sequence = codes_of(rater * len(frame) + codes_of(frame["sequence"]))
        order = np.lexsort((frame["position"].to_numpy(), sequence))
        return cls(frame.iloc[order], rater[order], sequence[order])

    def __len__(self) -> int:
        return len(self.rater)

    def where(self, keep: "np.ndarray[tuple[int, ...], np.dtype[np.bool]]") -> "Decisions":
        return Decisions(
            self.frame[keep], codes_of(self.rater[keep]), codes_of(self.sequence[keep])
        )

    def _numbers(self, column: str) -> Floats:
        if column not in self.frame:
            return np.full(len(self), np.nan)
        return self.frame[column].to_numpy(dtype=float, na_value=np.nan)

    @cached_property
    def raters(self) -> int:
        return int(self.rater.max(initial=-1)) + 1

    @cached_property
    def decision(self) -> Floats:
        return self._numbers("decision")

    @cached_property
    def truth(self) -> Floats:
        return self._numbers("truth")

    @cached_property
    def score(self) -> Floats:
        return self._numbers("score")

    @cached_property
    def correct(self) -> Floats:
        """1 or 0, and NaN where the truth is not known."""
        return 1 - np.abs(self.decision - self.truth)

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
        return self.item if self.items_recur else np.nan_to_num(self.truth, nan=2).astype(np.intp)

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

    def trace(self, decay: float) -> Floats:
        """A fading mean of the earlier decisions, coded -1 and +1; 0 at the start."""
        fading = (1 - decay) * decay ** np.arange(128)
        running = np.convolve(np.roll(2 * self.decision - 1, 1), fading)[: len(self)]
        carried_over = running[np.arange(len(self)) - self.step] * decay**self.step
        trace: Floats = running - carried_over
        return trace

    @cached_property
    def peer_votes(self) -> tuple[Floats, Floats]:
        """The yeses and the number of decisions that other raters gave this row's item."""
        own = codes_of(self.item * self.raters + self.rater)
        yeses = sum_by(self.item, self.decision)[self.item] - sum_by(own, self.decision)[own]
        return yeses, (np.bincount(self.item)[self.item] - np.bincount(own)[own]).astype(float)
