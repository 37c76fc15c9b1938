"""Where a participant stands."""

from typing import NamedTuple

from unanchor.flow.arrival import Refusal
from unanchor.responses.answer import value_of
from unanchor.store.database import Connection
from unanchor.store.participants import Participant, find_by_token
from unanchor.store.steps import read_shown
from unanchor.store.study_store import Store
from unanchor.store.upsert import Values
from unanchor.tasks.interface import Done, Step


class Progress(NamedTuple):
    who: Participant
    done: tuple[Done, ...] = ()
    step: Step | None = None
    """What is on their screen, during the task."""
    shown_at: float = 0.0
    came_by: int | None = None
    """The mark of the browser that answered the step before."""

    @property
    def position(self) -> int:
        return len(self.done) + 1

    @property
    def is_last(self) -> bool:
        return self.position == self.who.steps + self.who.pauses

    @property
    def row(self) -> Values:
        """The step as it is stored before its page leaves."""
        assert self.step
        place = {"participant_id": self.who.id, "position": self.position}
        return {**place, "shown_at": self.shown_at, **self.step._asdict()}

    @property
    def step_name(self) -> str:
        """What a form calls the step that it answers."""
        who = self.who
        if who.stage == "task":
            return str(self.position)
        return f"quiz-{who.quiz_attempts}" if who.stage == "quiz" else who.stage


def read_on(connection: Connection, earlier: Progress) -> Progress | None:
    """Add the steps stored since. None if none is open. The person is not read again."""
    shown = read_shown(connection, earlier.who.id, len(earlier.done))
    if not shown or shown[-1].answered_at:
        return None
    *answered, waiting = shown
    done = (*earlier.done, *(Done(row.item, value_of(row), row.kind) for row in answered))
    step = Step(waiting.kind, waiting.item, waiting.probability, waiting.version)
    came_by = answered[-1].browser if answered else earlier.came_by
    return Progress(earlier.who, done, step, waiting.shown_at, came_by)


def load_progress(store: Store, token: str) -> Progress | None:
    with store.connect() as connection:
        who = find_by_token(connection, token)
        if who and who.stage == "task" and who.listed:  # at a desk, there is no list
            if progress := read_on(connection, Progress(who)):
                return progress
            who = find_by_token(connection, token)  # the task ended between the two statements
    return who and Progress(who)


def find_progress(store: Store, token: str) -> Progress:
    if not (token.isprintable() and (progress := load_progress(store, token))):
        store.confirm_files()  # an older database in its place would not know them either
        raise Refusal("bad_request", 403)
    return progress
