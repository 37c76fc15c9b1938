"""A panel as its chair sees it: coverage by file, and progress by reviewer. It holds no answer."""

from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from unanchor.store.panel import Reviewer
from unanchor.tasks.panel.board import Board
from unanchor.tasks.panel.views import title_of

State = Literal["reading", "away", "wanted", "done", "handed_on", "out"]


class ReviewerLine(NamedTuple):
    who: Reviewer
    state: State
    """wanted: they were told that they are done, and now there is more for them."""
    reviews: int
    share: int
    sittings: int
    conflicts: int
    corrections: int


class FileLine(NamedTuple):
    item: str
    title: str
    wanted: int
    readers: list[Reviewer]
    holders: list[Reviewer]
    conflicts: list[Reviewer]
    is_short: bool


def reviewer_lines(board: Board) -> list[ReviewerLine]:
    shares = board.shares()
    return [
        ReviewerLine(
            who,
            _state(board, row, int(shares[row])),
            len(pile.reviews),
            int(shares[row]),
            pile.sittings,
            len(pile.conflicts),
            sum(pile.latest[item] is not step for item, step in pile.reviews.items()),
        )
        for row, (who, pile) in enumerate(zip(board.reviewers, board.piles, strict=True))
        if who.stage != "declined"
    ]


def _state(board: Board, row: int, share: int) -> State:
    who = board.reviewers[row]
    if not who.can_work:
        return "handed_on" if who.handed_on_at and who.counts else "out"
    if who.rest == "done" or ((who.called_at or 0) > who.seen_at and who.stage == "finished"):
        return "wanted" if share > board.loads[row] else "done"
    return "reading" if who.seen_at >= board.silent_before and not who.rest else "away"


def files_by_need(board: Board, search: str = "") -> list[int]:
    """Those that are short of reviewers first, and then those that lack most reviews."""
    lacking = np.maximum(board.wanted - board.read.sum(axis=0), 0)
    order = np.lexsort((-lacking, ~board.is_short_of_reviewers))
    items = board.snapshot.items
    return [row for row in order.tolist() if search.casefold() in items[row].id.casefold()]


def file_line(board: Board, column: int) -> FileLine:
    item, people = board.snapshot.items[column].id, board.reviewers
    return FileLine(
        item,
        title_of(board.snapshot, item),
        int(board.wanted[column]),
        list(compress(people, board.read[:, column])),
        list(compress(people, board.held[:, column])),
        [who for who, pile in zip(people, board.piles, strict=True) if item in pile.conflicts],
        bool(board.is_short_of_reviewers[column]),
    )
