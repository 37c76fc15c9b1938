"""What the chair can do to a panel under way. Each goes into the audit trail, and only once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from unanchor.errors import UnanchorError
from unanchor.spelling import count, some_of
from unanchor.store import panel
from unanchor.store.database import Connection
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store, read_study, record_action
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.panel.board import Board
from unanchor.tasks.panel.desk import PanelDesk
from unanchor.tasks.registry import desk_of


def is_panel(snapshot: Snapshot) -> bool:
    return isinstance(desk_of(snapshot), PanelDesk)


def read_board(store: Store, connection: Connection, mode: Mode) -> Board:
    desk = desk_of(store.snapshot(read_study(connection).fingerprint))
    if not isinstance(desk, PanelDesk):
        raise UnanchorError("This study is no panel.")
    return desk.board(connection, mode)


@contextmanager
def _steering(store: Store, mode: Mode) -> Iterator[tuple[Connection, Board]]:
    store.identity.require_home()
    with store.exclusive() as connection:
        yield connection, read_board(store, connection, mode)


def _call_everyone(connection: Connection, board: Board) -> None:
    """Keep a share of the new work for each, or the first to look would get all of it."""
    for each in board.reviewers:
        if each.can_work:
            rest = None if each.rest == "done" else each.rest
            panel.change_reviewer(connection, each, called_at=board.now, rest=rest)


def set_handed_on(store: Store, mode: Mode, pseudonym: str, handed_on: bool, actor: str) -> None:
    """Pass a leaver's share to the others, or take them back. Their reviews count either way."""
    with _steering(store, mode) as (connection, board):
        rows = [row for row, each in enumerate(board.reviewers) if each.pseudonym == pseudonym]
        if not rows:
            raise UnanchorError("The panel has no such reviewer.")
        reviewer, done = board.reviewers[rows[0]], len(board.piles[rows[0]].reviews)
        if handed_on == bool(reviewer.handed_on_at):
            return
        if handed_on:
            _call_everyone(connection, board)
        values = {"handed_on_at": board.now if handed_on else None, "called_at": board.now}
        panel.change_reviewer(connection, reviewer, **values, rest=None)
        action = "hand on share" if handed_on else "take back reviewer"
        record_action(connection, actor, action, f"{pseudonym}, after {count(done, 'review')}")


def queue_reviews(store: Store, mode: Mode, totals: Mapping[str, int], actor: str) -> None:
    """`totals` are the reviews wanted in all, by file, so that a repeat adds nothing."""
    with _steering(store, mode) as (connection, board):
        if unknown := [item for item in totals if item not in board.rows]:
            raise UnanchorError(f"The panel has no file {some_of(unknown)}.")
        reviews = board.read.sum(axis=0)
        asked = {
            item: min(total, int(reviews[board.rows[item]]) + 1) for item, total in totals.items()
        }
        if more := {item: n for item, n in asked.items() if n > board.wanted[board.rows[item]]}:
            before = panel.read_further_reviews(connection, mode)
            panel.save_further_reviews(connection, mode, before | more)
            _call_everyone(connection, board)
            record_action(connection, actor, "queue reviews", f"{mode} data: {', '.join(more)}")


def cancel_queued(store: Store, mode: Mode, actor: str) -> None:
    """Drop the further reviews that nobody has begun."""
    with _steering(store, mode) as (connection, board):
        begun, usual = board.taken.sum(axis=0), board.snapshot.settings.reviews_per_item
        if dropped := int(board.further_to_come.sum()):
            kept = np.minimum(board.wanted, begun)
            totals = {item: int(kept[row]) for item, row in board.rows.items() if kept[row] > usual}
            panel.save_further_reviews(connection, mode, totals)
            record_action(connection, actor, "cancel reviews", f"{mode} data: {dropped:,}")
