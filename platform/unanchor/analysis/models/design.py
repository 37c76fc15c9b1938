"""The fixed effects' columns, kept as they were given: a million rows are never copied."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unanchor.arrays import Codes, Floats, Mask


class Runs:
    """Groups whose rows mostly lie together, which makes sums over them quick."""

    def __init__(self, codes: Codes, count: int) -> None:
        self.count, self._starts = count, np.flatnonzero(np.diff(codes, prepend=-1))
        self._codes, self._lengths = codes[self._starts], np.diff(self._starts, append=len(codes))

    def sums(self, values: Floats) -> Floats:
        by_run = np.add.reduceat(values, self._starts)
        return np.asarray(np.bincount(self._codes, by_run, self.count), dtype=float)

    def by_row(self, by_group: Floats) -> Floats:
        return np.repeat(by_group[self._codes], self._lengths)


@dataclass(frozen=True)
class Design:
    """First come the coefficients of `own`, one for each group, and then those of `shared`."""

    own: list[Floats]
    shared: list[Floats]
    group: Codes
    groups: int

    @property
    def width(self) -> int:
        return len(self.own) * self.groups + len(self.shared)

    @cached_property
    def _runs(self) -> Runs:
        return Runs(self.group, self.groups)

    def times(self, coefficients: Floats) -> Floats:
        own, shared = np.split(coefficients, [len(self.own) * self.groups])
        total = np.zeros(len(self.group))
        for column, weights in zip(self.own, own.reshape(-1, self.groups), strict=True):
            total += column * self._runs.by_row(weights)
        for column, weight in zip(self.shared, shared, strict=True):
            total += column * weight
        return total

    def products(self, values: Floats) -> Floats:
        """Of each column with the values."""
        own = [self._runs.sums(column * values) for column in self.own]
        return np.concatenate([*own, [column @ values for column in self.shared]])

    def columns(self) -> Iterator[Floats]:
        for column in self.own:
            yield from (column * (self.group == code) for code in range(self.groups))
        yield from self.shared

    def where(self, rows: Mask) -> "Design":
        own, shared = ([column[rows] for column in part] for part in (self.own, self.shared))
        return Design(own, shared, self.group[rows], self.groups)
