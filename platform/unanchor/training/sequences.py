"""A pilot log as the padded arrays that the rater model is fitted to."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from unanchor.arrays import Floats, Integers
from unanchor.errors import UnanchorError

LONGEST_RUN = 50
"""Longer sequences are cut into runs, since the time of a fit grows with the longest."""
MOST_CELLS = 40_000
FEWEST_RATERS = 10
FEWEST_DECISIONS = 200
FEWEST_VIEWS = 5
"""An item seen less often than this gets no effect of its own."""


@dataclass(frozen=True)
class Pilot:
    """One row per run of decisions by one rater."""

    signs: Floats
    """1 for yes, -1 for no, and 0 after the end of the run."""
    scores: Floats
    surprises: Floats
    """The truth less the scorer's probability of it; 0 where the truth is unknown."""
    items: Integers
    """Numbered from 1; 0 for an item without an effect of its own."""
    raters: Integers

    @property
    def decisions(self) -> int:
        return int(np.count_nonzero(self.signs))

    def rows(self, chosen: Integers) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def from_frame(cls, log: pd.DataFrame, name: str = "The pilot", seed: int = 0) -> Self:
        """From a tidy log in order, scores as log-odds. A large one is sampled, run by run."""
        sequence = log.groupby(
            [column for column in ("participant", "sequence") if column in log], observed=True
        )
        part, column = np.divmod(sequence.cumcount().to_numpy(), LONGEST_RUN)
        row, runs = pd.factorize(sequence.ngroup().to_numpy() * (len(log) + 1) + part)
        _check_size(log, name, int(column.max(initial=0)))
        width = int(column.max()) + 1
        row = np.random.default_rng(seed).permutation(len(runs))[row]
        height = min(len(runs), MOST_CELLS // width)
        kept = row < height
        log, row, column = log[kept], row[kept], column[kept]

        def padded(values: np.typing.ArrayLike, dtype: type = np.float32) -> np.ndarray:
            table: np.ndarray = np.zeros((height, width), dtype)
            table[row, column] = values
            return table

        scores = log["score"].to_numpy(float)
        truth = log["truth"].to_numpy(float, na_value=np.nan) if "truth" in log else np.nan
        items = np.zeros(len(log), int)
        if "item" in log:
            common = log["item"].map(log["item"].value_counts()).astype(float) >= FEWEST_VIEWS
            items = pd.factorize(log["item"].where(common))[0] + 1
        return cls(
            signs=padded(2 * log["decision"].to_numpy(float) - 1),
            scores=padded(scores),
            surprises=padded(np.nan_to_num(truth - 0.5 - 0.5 * np.tanh(scores / 2))),
            items=padded(items, np.int64),
            raters=padded(pd.factorize(log["participant"])[0], np.int64)[:, 0],
        )


def _check_size(log: pd.DataFrame, name: str, last_column: int) -> None:
    raters = log["participant"].nunique()
    if raters < FEWEST_RATERS or len(log) < FEWEST_DECISIONS:
        raise UnanchorError(
            f"{name}: has {len(log):,} usable decisions by {raters:,} raters. A rater model needs "
            f"at least {FEWEST_DECISIONS} by {FEWEST_RATERS}, and is better with 300 raters."
        )
    if last_column == 0:
        raise UnanchorError(f"{name}: no sequence has a second decision, so order plays no part.")
    if log["decision"].nunique() == 1:
        raise UnanchorError(f"{name}: every decision is the same, so there is nothing to learn.")
