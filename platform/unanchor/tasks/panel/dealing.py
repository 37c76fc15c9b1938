"""Which files a reviewer may be given next."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from unanchor.arrays import Integers
from unanchor.tasks.panel.board import Board
from unanchor.tasks.panel.pile import NO_FILE

HAND = 20
"""The ordering chooses among this many. With the whole queue to choose from, it could give one
reviewer all the strong files."""
_LOOK_AHEAD = 4
_ACQUAINTED = 5
"""Two reviewers get this many files in common early, even if they never work at the same time."""


def hand_for(board: Board, row: int, seed: int) -> list[str]:
    """Files that would all do equally well, in the order of the items file. None if they are done.

    Someone is done when they have read their share, and the others can do the rest without them.
    So the last to be told so leaves nothing behind that they could have read.
    """
    others = [
        other
        for other, reviewer in enumerate(board.reviewers)
        if other != row and board.is_counted_on(reviewer)
    ]
    awaited, may_take = board.awaited_counted_on, board.may_take[row]
    needs_them = may_take & (board.need > board.may_take[others].sum(axis=0) + awaited)
    share = board.level([row, *others], awaited)
    is_within_share = board.loads[row] < share
    files: Integers = np.flatnonzero(may_take if is_within_share else needs_them)
    if not len(files):
        return []
    files = _least(files, board.piles[row].put_off_at[files])
    files = _least(files, _clashes(board, row, files))
    files = _least(files, ~needs_them[files])
    shared = (board.taken & board.taken[row]).sum(axis=1)
    if board.loads[row] < share / 2:  # later on, it could cost others their even shares
        strangers = shared < min(_ACQUAINTED, _usual_overlap(board, share) / 2)
        files = _least(files, ~board.taken[strangers][:, files].any(axis=0))
    # Files that need most go first. Left to the end, they would need people who are done.
    files = _least(files, -board.need[files])
    files = _least(files, shared @ board.taken[:, files])
    # Fixed for the reviewer, so that a file which the ordering passes over stays in the hand.
    shuffled = np.random.default_rng(seed).random(len(board.need))
    hand = files[np.argsort(shuffled[files])[:HAND]]
    return [board.snapshot.items[file].id for file in sorted(hand)]


def _least(files: Integers, costs: NDArray[np.integer | np.bool_]) -> Integers:
    least: Integers = files[costs == costs.min()]
    return least


def _usual_overlap(board: Board, share: float) -> float:
    """How many files two reviewers would have in common if files were dealt at random."""
    colleagues = max(1, int(board.can_work.sum()) + board.awaited.number - 1)
    return share * (board.snapshot.settings.reviews_per_item - 1) / colleagues


def _clashes(board: Board, row: int, files: Integers) -> Integers:
    """How many readers met each file at the point where this one would, or after the same file."""
    taken = board.taken[:, files]
    points = np.array([pile.point[files] for pile in board.piles]) * taken
    afters = np.where(taken, [pile.after[files] for pile in board.piles], NO_FILE)
    sitting = board.piles[row].reviews_in(board.reviewers[row].sitting)
    point, before = len(sitting) + 1, board.rows[sitting[-1].item] if sitting else NO_FILE

    def count(point: int, before: int) -> Integers:
        clashes: Integers = ((points == point) | ((afters == before) & (afters != NO_FILE))).sum(0)
        return clashes

    if len(files) > _LOOK_AHEAD:
        return count(point, before)
    # The last file leaves no choice, so the last few are planned together.
    fewest = np.full(len(files), np.iinfo(int).max)
    for order in permutations(range(len(files))):
        befores = [before, *files[list(order)]]
        total = sum(count(point + at, befores[at])[file] for at, file in enumerate(order))
        fewest[order[0]] = min(fewest[order[0]], total)
    return fewest
