"""A whole panel at one moment: what each file still needs, and each reviewer's share of that."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unanchor.arrays import Integers
from unanchor.store.database import Connection
from unanchor.store.panel import Reviewer, read_further_reviews, read_reviewers, read_steps
from unanchor.store.schema import Mode
from unanchor.store.study_store import read_study
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.panel.pile import Pile

_DAY = 86_400


class Awaited(NamedTuple):
    """Reviewers whom `participants` promises, and who have yet to come."""

    number: int
    since: float


class Board:
    """Its matrices have a row for each reviewer and a column for each file."""

    def __init__(
        self,
        snapshot: Snapshot,
        rows: dict[str, int],
        reviewers: Sequence[Reviewer],
        piles: Sequence[Pile],
        further: dict[str, int],
        awaited: Awaited,
        now: float,
    ) -> None:
        design, shape = snapshot.settings, (len(reviewers), len(rows))
        self.snapshot, self.rows, self.now = snapshot, rows, now
        self.reviewers, self.piles, self.awaited = reviewers, piles, awaited
        self.silent_before = now - design.timeout_minutes * 60
        self._lapsed_before = min(self.silent_before, now - design.keep_share_days * _DAY)

        self.wanted = np.full(len(rows), design.reviews_per_item)
        for item in further.keys() & rows.keys():
            self.wanted[rows[item]] = max(further[item], design.reviews_per_item)
        self.can_work = np.array([each.can_work for each in reviewers], bool)
        self.read, self.held, barred = np.zeros((3, *shape), bool)
        for row, (reviewer, pile) in enumerate(zip(reviewers, piles, strict=True)):
            self.read[row], barred[row] = pile.read & reviewer.counts, pile.barred
            if pile.open and reviewer.can_work and reviewer.seen_at >= self.silent_before:
                self.held[row, rows[pile.open.item]] = True
        self.taken = self.read | self.held
        self.need: Integers = np.maximum(self.wanted - self.taken.sum(axis=0), 0)
        """How many reviews of each file nobody has given or is giving."""
        self.could_read = ~barred & ~self.held & self.can_work[:, None]
        self.may_take = self.could_read & (self.need > 0)
        self.loads: Integers = self.taken.sum(axis=1)

    def row_of(self, who: int) -> int | None:
        return next((row for row, each in enumerate(self.reviewers) if each.id == who), None)

    def has_room(self, row: int, item: str) -> bool:
        """Whether this reviewer's answer would be one of those that the file is to have."""
        column = self.rows[item]
        others = self.taken[:, column].sum() - self.taken[row, column]
        return bool(others < self.wanted[column])

    def is_counted_on(self, reviewer: Reviewer) -> bool:
        """Whether their share is kept for them. One who was told that they are done has none."""
        heard_of = max(reviewer.seen_at, reviewer.called_at or 0)
        return reviewer.can_work and reviewer.rest != "done" and heard_of >= self._lapsed_before

    @property
    def awaited_counted_on(self) -> int:
        return self.awaited.number if self.awaited.since >= self._lapsed_before else 0

    def level(self, among: Sequence[int] | Integers, awaited: int) -> float:
        """The load to which these reviewers must all rise to do the rest, as far as each can."""
        loads = np.pad(self.loads[among], (0, awaited))
        most = np.pad(
            self.may_take[among].sum(axis=1), (0, awaited), constant_values=(self.need > 0).sum()
        )
        takers = self.may_take[among].sum(axis=0) + awaited
        work = np.minimum(self.need, takers).sum()
        # The work that a level absorbs is linear between these corners.
        corners = np.unique([0, *loads, *(loads + most)])
        absorbed = np.clip(corners[:, None] - loads, 0, most).sum(axis=1)
        if not (above := int(np.searchsorted(absorbed, work))):
            return 0.0
        span = slice(above - 1, above + 1)
        return round(float(np.interp(work, absorbed[span], corners[span])), 6)

    def shares(self) -> Integers:
        """How many files each would read in all, if everyone did their part."""
        level = self.level(np.flatnonzero(self.can_work), self.awaited.number)
        shares: Integers = np.clip(
            int(np.ceil(level)), self.loads, self.loads + self.may_take.sum(axis=1)
        )
        return shares

    def is_beyond_share(self, row: int) -> bool:
        """Whether the file that they hold is one more than their part."""
        working = np.flatnonzero(self.can_work)
        even = (self.loads[working].sum() + self.need.sum()) / (
            len(working) + self.awaited.number or 1
        )
        return bool(self.read[row].sum() >= max(even, self.level(working, self.awaited.number)))

    def count_reviews(self) -> tuple[int, int]:
        """Of those that are wanted, how many are in; and how many are wanted."""
        return int(np.minimum(self.read.sum(axis=0), self.wanted).sum()), int(self.wanted.sum())

    @cached_property
    def is_short_of_reviewers(self) -> NDArray[np.bool_]:
        """Whether each file needs more reviews than the present reviewers can give."""
        takers: Integers = self.may_take.sum(axis=0) + self.awaited.number
        return self.need > takers

    @property
    def further_to_come(self) -> Integers:
        """The part of `need` that the chair has queued."""
        queued: Integers = self.wanted - self.snapshot.settings.reviews_per_item
        to_come: Integers = np.minimum(queued, self.need)
        return to_come


class BoardReader:
    """It reads a reviewer's steps again only when they have changed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._rows = {item.id: row for row, item in enumerate(snapshot.items)}
        self._empty = Pile((), self._rows)
        self._piles: dict[str, tuple[int, Pile]] = {}

    def within(self, connection: Connection, mode: Mode) -> Callable[[], Board]:
        """Reads the board, as often as a reviewer's request changes it in this transaction."""
        now, study = time.time(), read_study(connection)
        further = read_further_reviews(connection, mode)

        def read() -> Board:
            reviewers = read_reviewers(connection, mode, self._snapshot.fingerprint)
            piles = [self._pile(connection, each) for each in reviewers]
            missing = max(0, study.target - len(reviewers)) if mode == "live" else 0
            awaited = Awaited(missing, study.frozen_at or now)
            return Board(self._snapshot, self._rows, reviewers, piles, further, awaited, now)

        return read

    def _pile(self, connection: Connection, reviewer: Reviewer) -> Pile:
        if reviewer.revision is None or reviewer.retracted:
            self._piles.pop(reviewer.pseudonym, None)
            return self._empty
        revision, pile = self._piles.get(reviewer.pseudonym, (None, self._empty))
        if revision != reviewer.revision:
            pile = Pile(read_steps(connection, reviewer.id), self._rows)
            self._piles[reviewer.pseudonym] = reviewer.revision, pile
        return pile
