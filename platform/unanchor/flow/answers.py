"""Storing an answer together with the step that follows it."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from unanchor.flow.choosing import choose_step
from unanchor.flow.progress import Progress, load_progress
from unanchor.flow.stages import move, stage_after
from unanchor.responses.answer import Answer, value_of
from unanchor.store.answers import save_if_open
from unanchor.store.steps import Signals
from unanchor.store.study_store import Store
from unanchor.store.upsert import Values
from unanchor.tasks.interface import Done


class Given(NamedTuple):
    """A valid answer to the step that someone is at."""

    progress: Progress
    answer: Answer
    signals: Signals


class Advance(NamedTuple):
    """An answer and the next step, ready to be stored."""

    rows: tuple[Values, Values]
    following: Progress


def _answered_row(given: Given) -> Values:
    now = max(time.time(), given.progress.shown_at)  # the clock may have been set back
    answer = {"answered_at": now, **given.answer._asdict(), **given.signals._asdict()}
    return {**given.progress.row, **answer}


def plan_advance(store: Store, given: Given) -> Advance:
    who, done, step, *_ = given.progress
    assert step
    answered = _answered_row(given)
    done = (*done, Done(step.item, value_of(given.answer), step.kind))
    step = choose_step(store, who, done)
    # The time that a slow ordering took is no part of the next item's reading time.
    shown_at = max(time.time(), answered["answered_at"])
    following = Progress(who, done, step, shown_at, given.signals.browser)
    return Advance((answered, following.row), following)


def save_answers(store: Store, answers: Sequence[Given], *, wait: bool) -> list[Progress | None]:
    """Where each leads, once it is committed. None of them may be its giver's last.

    An answer to a step that is over leads nowhere, and so does a person's second. Without `wait`,
    so does one that would have to wait for that person's other request.
    """
    return _commit(store, [plan_advance(store, given) for given in answers], wait)


def _commit(store: Store, advances: Sequence[Advance], wait: bool) -> list[Progress | None]:
    rows = [row for each in advances for row in each.rows]
    steps = [(each.following.who.token, len(each.following.done)) for each in advances]
    with store.write_once() as connection:
        if save_if_open(connection, rows, steps, wait=wait):
            return [each.following for each in advances]
    if len(advances) == 1:
        return [None]
    return [_commit(store, [each], wait)[0] for each in advances]


def save_answer(store: Store, given: Given) -> Progress | None:
    """Where any one answer leads, once it is committed. None if its step was already over."""
    if not given.progress.is_last:
        return save_answers(store, [given], wait=True)[0]
    who = given.progress.who
    step = who.token, given.progress.position
    stage = stage_after(store.snapshot(who.fingerprint).settings, who.stage)
    with store.exclusive() as connection:
        if not save_if_open(connection, [_answered_row(given)], [step], wait=True):
            return None
        move(connection, who, stage)
    return load_progress(store, who.token)
