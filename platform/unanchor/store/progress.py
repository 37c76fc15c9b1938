"""A participant's way from the instructions to the end.

Every write is conditional on the step that it answers, so a repeat changes nothing.
"""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from unanchor.store.participants import Participant, find_by_token
from unanchor.store.places import release_place, settle_place
from unanchor.store.schema import WORKING, Stage, participants, presentations, responses
from unanchor.store.study_store import Store
from unanchor.study.forms import Reply
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.interface import Done, Step
from unanchor.tasks.registry import task_of


class Progress(NamedTuple):
    """Where a participant stands."""

    who: Participant
    done: tuple[Done, ...] = ()
    step: Step | None = None
    """What is on their screen, during the task."""
    shown_at: float = 0.0

    @property
    def position(self) -> int:
        return len(self.done) + 1


_P = presentations.c
_SHOWN = (
    select(_P.kind, _P.item, _P.probability, _P.version, _P.shown_at, _P.answered_at, _P.decision)
    .where(_P.participant_id == bindparam("who"))
    .order_by(_P.position)
)
PRESENT = insert(presentations)
_MOVE = update(participants).where(
    participants.c.id == bindparam("who"),
    participants.c.stage == bindparam("from_stage"),
    participants.c.quiz_attempts == bindparam("from_attempts"),
)


def load_progress(store: Store, token: str) -> Progress | None:
    with store.connect() as connection:
        who = find_by_token(connection, token)
        if not who or who.stage != "task":
            return who and Progress(who)
        shown = connection.execute(_SHOWN, {"who": who.id}).all()
        if not shown or shown[-1].answered_at:  # the task ended between the two statements
            who = find_by_token(connection, token)
            return who and Progress(who)
    *answered, waiting = shown
    done = tuple(Done(row.item, row.decision) for row in answered)
    return Progress(who, done, Step(*waiting[:4]), waiting.shown_at)


def move(connection: Connection, who: Participant, stage: Stage, **values: Any) -> bool:
    """Change stage, unless another request got there first."""
    if stage not in WORKING:
        values["ended_at"] = time.time()
    guard = {"who": who.id, "from_stage": who.stage, "from_attempts": who.quiz_attempts}
    if not connection.execute(_MOVE, guard | values | {"stage": stage}).rowcount:
        return False
    if stage == "finished":
        settle_place(connection, who.id)
    elif stage not in WORKING:
        release_place(connection, who.id)
    return True


def presentation(who: Participant, position: int, step: Step, now: float) -> dict[str, Any]:
    return {"participant_id": who.id, "position": position, "shown_at": now, **step._asdict()}


def _start_task(
    connection: Connection, snapshot: Snapshot, who: Participant, **values: Any
) -> bool:
    if moved := move(connection, who, "task", **values):
        first = task_of(snapshot).next_step(who.condition, who.listed, (), who.seed)
        connection.execute(PRESENT, presentation(who, 1, first, time.time()))
    return moved


def _save_replies(
    connection: Connection, who: Participant, attempt: int, replies: Sequence[Reply]
) -> None:
    shared = {
        "participant_id": who.id,
        "section": who.stage,
        "attempt": attempt,
        "answered_at": time.time(),
    }
    connection.execute(insert(responses), [reply._asdict() | shared for reply in replies])


def leave_instructions(store: Store, snapshot: Snapshot, who: Participant) -> None:
    with store.write() as connection:
        if snapshot.settings.quiz.questions:
            move(connection, who, "quiz")
        else:
            _start_task(connection, snapshot, who)


def submit_quiz(
    store: Store, snapshot: Snapshot, who: Participant, replies: Sequence[Reply]
) -> None:
    attempt = who.quiz_attempts + 1
    with store.exclusive() as connection:
        if all(reply.passed for reply in replies):
            moved = _start_task(connection, snapshot, who, quiz_attempts=attempt)
        else:
            is_last = attempt >= snapshot.settings.quiz.attempts
            stage: Stage = "screened_out" if is_last else "quiz"
            moved = move(connection, who, stage, quiz_attempts=attempt)
        if moved:
            _save_replies(connection, who, attempt, replies)


def submit_questionnaire(store: Store, who: Participant, replies: Sequence[Reply]) -> None:
    with store.exclusive() as connection:
        if move(connection, who, "finished"):
            _save_replies(connection, who, 1, replies)


def withdraw(store: Store, token: str, *, retract: bool) -> None:
    """End someone's part at their wish; with `retract`, their answers are not to be used."""
    with store.exclusive() as connection:
        connection.execute(
            update(participants)
            .where(participants.c.token == token, participants.c.stage.in_(WORKING))
            .values(stage="withdrawn", ended_at=time.time(), withdrawn_at=time.time())
        )
        who = find_by_token(connection, token)
        assert who
        if retract and who.stage in ("withdrawn", "finished"):
            connection.execute(
                update(participants)
                .where(participants.c.id == who.id)
                .values(retracted=True, withdrawn_at=who.withdrawn_at or time.time())
            )
        if retract or who.stage == "withdrawn":
            release_place(connection, who.id)
