"""The stage machine: every change of a participant's stage goes through `move_alike`.

    instructions -> quiz -> task -> questionnaire -> finished
                     |
                     +-> screened_out       any unfinished stage -> withdrawn

Someone who withdraws on the last page keeps their stage, and with it their pay.
A move is conditional on the stage that it leaves, so a repeated request changes nothing.
"""

import time
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from unanchor.flow.choosing import choose_step
from unanchor.flow.progress import Progress
from unanchor.flow.replies import Reply
from unanchor.store import steps
from unanchor.store.answers import save_steps
from unanchor.store.database import Connection
from unanchor.store.participants import (
    Participant,
    change_stage,
    find_by_id,
    mark_requested,
    mark_retracted,
)
from unanchor.store.places import release_place, settle_place
from unanchor.store.schema import WORKING, Stage
from unanchor.store.study_store import Store, record_action
from unanchor.study.settings import Design
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.interface import Step


def stage_after(design: Design, stage: Stage) -> Stage:
    """The next stage that this study has."""
    absent = {"quiz": not design.quiz.questions, "questionnaire": not design.questionnaire}
    later = WORKING[WORKING.index(stage) + 1 :]
    return next((each for each in later if not absent.get(each)), "finished")


def _first_step(store: Store, who: Participant, stage: Stage) -> Step | None:
    return choose_step(store, who, ()) if stage == "task" and who.listed else None


class Move(NamedTuple):
    who: Participant
    stage: Stage
    first: Step | None = None
    """Entering a listed task needs its first step, chosen before the transaction began."""


def move_alike(
    connection: Connection, moves: Sequence[Move], *, wait: bool = True, **values: Any
) -> dict[int, Progress]:
    """Take people from one stage to one other, with all that this entails.

    Returns where they are now, by id, less anyone for whom another request got there first.
    """
    now, stage = time.time(), moves[0].stage
    if stage not in WORKING:
        values["ended_at"] = now
    moved = change_stage(connection, [each.who for each in moves], stage, values, wait=wait)
    arrived = {
        who.id: Progress(who._replace(stage=stage), (), first, now)
        for who, _, first in moves
        if who.id in moved
    }
    if firsts := [each.row for each in arrived.values() if each.step]:
        save_steps(connection, firsts)
    elif stage not in WORKING:
        for who_id in arrived:
            (settle_place if stage == "finished" else release_place)(connection, who_id)
    return arrived


def move(
    connection: Connection, who: Participant, stage: Stage, first: Step | None = None, **values: Any
) -> bool:
    """False if another request got there first."""
    return bool(move_alike(connection, [Move(who, stage, first)], **values))


def leave_instructions(
    store: Store, people: Sequence[Participant], *, wait: bool
) -> list[Progress | None]:
    """Where each is now. None if another request got there first or, without `wait`, is at it."""
    moves = []
    for who in people:
        stage = stage_after(store.snapshot(who.fingerprint).settings, who.stage)
        moves.append(Move(who, stage, _first_step(store, who, stage)))
    arrived: dict[int, Progress] = {}
    with store.write() as connection:
        for _, alike in groupby(moves, attrgetter("stage")):
            arrived |= move_alike(connection, list(alike), wait=wait)
    return [arrived.get(who.id) for who in people]


def submit_replies(
    store: Store, snapshot: Snapshot, who: Participant, replies: Sequence[Reply], browser: int
) -> bool:
    """Hand in the quiz or the questionnaire. False if another request got there first.

    A failed quiz is asked again while tries are left.
    """
    stage, attempt, values = stage_after(snapshot.settings, who.stage), 1, {}
    if who.stage == "quiz":
        attempt = values["quiz_attempts"] = who.quiz_attempts + 1
        if not all(reply.passed for reply in replies):
            stage = "screened_out" if attempt >= snapshot.settings.quiz.attempts else "quiz"
    first = _first_step(store, who, stage)
    with store.exclusive() as connection:
        if has_moved := move(connection, who, stage, first, **values):
            rows = (reply._asdict() | {"browser": browser} for reply in replies)
            steps.save_replies(connection, who.id, who.stage, attempt, rows)
    return has_moved


def retract(connection: Connection, who_id: int) -> None:
    """End someone's part and leave their answers out. Call it inside `Store.exclusive`."""
    # Their other tab may be moving them on at this moment, so try until they are out.
    while (who := find_by_id(connection, who_id)).stage in WORKING:
        move(connection, who, "withdrawn", withdrawn_at=time.time())
    if who.stage != "declined":
        mark_retracted(connection, who.id, who.withdrawn_at or time.time())
        release_place(connection, who.id)


def withdraw(store: Store, who: Participant) -> None:
    with store.exclusive() as connection:
        retract(connection, who.id)


def ask_to_withdraw(store: Store, who: Participant) -> None:
    """All that a browser without the owner's key can do. The researcher decides."""
    with store.write() as connection:
        if mark_requested(connection, who.id, time.time()):
            record_action(connection, "participant", "request withdrawal", who.pseudonym)
