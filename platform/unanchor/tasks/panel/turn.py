"""What a reviewer's request changes. All of it happens inside one `Store.exclusive`."""

from collections.abc import Callable
from typing import Any

from unanchor.responses.answer import Answer
from unanchor.store import panel
from unanchor.store.database import Connection
from unanchor.store.panel import Reviewer, Shown
from unanchor.store.schema import Ending, Rest
from unanchor.store.steps import Signals
from unanchor.tasks.interface import Step
from unanchor.tasks.panel.board import Board
from unanchor.tasks.panel.pile import Pile


class Turn:
    def __init__(self, connection: Connection, read: Callable[[], Board], who: int) -> None:
        self.connection, self._read, self._who = connection, read, who
        self._board: Board | None = None

    @property
    def board(self) -> Board:
        """As it is after every change so far."""
        self._board = self._board or self._read()
        return self._board

    @property
    def row(self) -> int:
        row = self.board.row_of(self._who)
        assert row is not None
        return row

    @property
    def reviewer(self) -> Reviewer:
        return self.board.reviewers[self.row]

    @property
    def pile(self) -> Pile:
        return self.board.piles[self.row]

    def _change_step(self, step: Shown, **values: Any) -> None:
        panel.change_step(self.connection, self.reviewer, step.position, **values)
        self._board = None

    def _change_reviewer(self, **values: Any) -> None:
        panel.change_reviewer(self.connection, self.reviewer, **values)
        self._board = None

    def note_presence(self) -> bool:
        """After a silence a new sitting begins. True if the file that they had open is lost."""
        board, step, is_lost = self.board, self.pile.open, False
        if is_back := self.reviewer.seen_at < board.silent_before:
            self._change_reviewer(sitting=self.pile.sittings + 1, seen_at=board.now)
        else:
            # Nothing on the board depends on how lately someone who is present was seen.
            panel.change_reviewer(self.connection, self.reviewer, seen_at=board.now)
        if step and not (self.reviewer.can_work and self.board.has_room(self.row, step.item)):
            is_lost = True
            self.give_back(step, "lapsed")
        elif step and is_back:
            self._change_step(step, sitting=self.reviewer.sitting, shown_at=board.now)
        return is_lost

    def rest(self, why: Rest | None) -> None:
        if why == "stopped":
            self._change_reviewer(rest=why, sitting=self.pile.sittings + 1)
        elif why != self.reviewer.rest:
            self._change_reviewer(rest=why)

    def show(self, step: Step) -> Shown:
        position, sitting = len(self.pile.steps) + 1, self.reviewer.sitting
        place = {"position": position, "sitting": sitting, "shown_at": self.board.now}
        panel.add_step(self.connection, self.reviewer, **place, **step._asdict())
        self._board = None
        return self.pile.steps[-1]

    def show_again(self, item: str) -> Shown:
        return self.show(Step("correct", item, 1.0, "correct"))

    def answer(self, step: Shown, answer: Answer, signals: Signals) -> bool:
        """Store it. False if the file has passed to someone else, which makes it a spare."""
        counts = step.kind == "correct" or self.board.has_room(self.row, step.item)
        self._change_step(
            step,
            kind=step.kind if counts else "spare",
            ending=None,
            answered_at=max(self.board.now, step.shown_at),  # the clock may have been set back
            **answer._asdict(),
            **signals._asdict(),
        )
        return counts

    def give_back(self, step: Shown, ending: Ending, reason: str | None = None) -> None:
        self._change_step(step, ending=ending, comment=reason)

    def declare_conflict(self, step: Shown, reason: str | None) -> None:
        """If they have already reviewed the file, that review no longer counts."""
        if review := self.pile.reviews.get(step.item):
            self._change_step(review, kind="spare")
        if (current := self.pile.open) and current.item == step.item:
            step = current
        elif step.answered_at:
            step = self.show_again(step.item)
        self.give_back(step, "conflict", reason)

    def use_spares(self) -> None:
        """An answer that came too late counts after all, once its file has room again."""
        for row, (reviewer, pile) in enumerate(
            zip(self.board.reviewers, self.board.piles, strict=True)
        ):
            for item, step in pile.spares.items():
                if self.board.may_take[row, self.board.rows[item]]:
                    panel.change_step(self.connection, reviewer, step.position, kind="judge")
                    self._board = None
