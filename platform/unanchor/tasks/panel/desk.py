"""Serving a reviewer: acting on what they pressed, and finding their next file."""

from collections.abc import Sequence
from typing import NamedTuple

from unanchor.ordering.registry import live_ordering
from unanchor.responses.answer import value_of
from unanchor.store.database import Connection
from unanchor.store.participants import Participant, find_by_token
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store
from unanchor.study.settings import MAX_LIST_LENGTH
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.interface import Desk, Done, Request, Step, View
from unanchor.tasks.ordered import Chooser
from unanchor.tasks.panel.actions import act
from unanchor.tasks.panel.board import Board, BoardReader
from unanchor.tasks.panel.dealing import HAND, hand_for
from unanchor.tasks.panel.turn import Turn
from unanchor.tasks.panel.views import file_view, rest_view


class Hand(NamedTuple):
    """What an ordering needs to choose, and what must still be so when it has."""

    judged: Sequence[Done]
    needs: dict[str, int]
    """By file."""
    position: int


class PanelDesk(Desk):
    def __init__(self, snapshot: Snapshot) -> None:
        [ordering] = snapshot.settings.orderings.values()
        self._boards = BoardReader(snapshot)
        self._chooser = Chooser(
            snapshot.settings, snapshot.scores, live_ordering(ordering, snapshot.models)
        )

    def board(self, connection: Connection, mode: Mode) -> Board:
        return self._boards.within(connection, mode)()

    def count_answers(self, connection: Connection, mode: Mode) -> tuple[int, int]:
        return self.board(connection, mode).count_reviews()

    def attend(self, store: Store, who: Participant, request: Request) -> View | None:
        """The ordering chooses between two transactions, since a study's own class may hang."""
        chosen: tuple[Hand, Step] | None = None
        notice = None
        while True:  # it goes round again only if someone else has just taken the chosen file
            with store.exclusive() as connection:
                if not (turn := self._turn(connection, who)):
                    return None
                if not chosen:
                    view, notice = act(turn, request)
                    if view:
                        return view
                outcome = _next_file(turn, who.seed, chosen)
            if isinstance(outcome, View):
                return outcome._replace(notice=notice)
            files = list(outcome.needs)
            step = self._chooser.choose(outcome.judged, files, who.seed, outcome.position)
            chosen = outcome, step

    def _turn(self, connection: Connection, who: Participant) -> Turn | None:
        now = find_by_token(connection, who.token)
        if not now or now.retracted or (now.mode, now.fingerprint) != (who.mode, who.fingerprint):
            return None
        return Turn(connection, self._boards.within(connection, who.mode), who.id)


def _next_file(turn: Turn, seed: int, chosen: tuple[Hand, Step] | None) -> View | Hand:
    turn.use_spares()
    board, pile = turn.board, turn.pile
    if pile.open:
        return file_view(turn, pile.open)
    if chosen:
        hand, step = chosen
        column = board.rows[step.item]
        is_unchanged = (len(pile.steps) + 1, board.need[column]) == (
            hand.position,
            hand.needs[step.item],
        )
        if is_unchanged and board.may_take[turn.row, column]:
            return file_view(turn, turn.show(step))
    files = hand_for(board, turn.row, seed)
    turn.rest(None if files else "done")
    if not files:
        return rest_view(turn)
    # No ordering has been tried on a longer list.
    sitting = pile.reviews_in(turn.reviewer.sitting)[HAND - MAX_LIST_LENGTH :]
    judged = [Done(review.item, value_of(review)) for review in sitting]
    needs = {item: int(board.need[board.rows[item]]) for item in files}
    return Hand(judged, needs, len(pile.steps) + 1)
