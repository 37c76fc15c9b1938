"""Storing answers: the path that nearly every request takes."""

import threading
import time
from typing import NamedTuple

from unanchor.flow.group_commit import GroupCommit
from unanchor.flow.progress import Progress, load_progress
from unanchor.flow.stages import move_on
from unanchor.responses.answer import Answer, value_of
from unanchor.store import steps
from unanchor.store.participants import Participant
from unanchor.store.steps import Signals, Values
from unanchor.store.study_store import Store
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.interface import Done, Step
from unanchor.tasks.registry import task_of

_REMEMBERED = 5000


class _Job(NamedTuple):
    snapshot: Snapshot
    who: Participant
    done: tuple[Done, ...]
    answer: Values


class _Write(NamedTuple):
    answer: Values
    following: Values


class Answers:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._commits = GroupCommit(self._choose_and_commit)
        self._recent: dict[str, Progress] = {}
        self._recent_lock = threading.Lock()

    def recall(self, token: str) -> Progress | None:
        """Where this process last left someone, which saves reading it.

        It may be out of date, yet is safe to answer from: stored steps never change, and `save`
        writes nothing unless that very step is still open.
        """
        with self._recent_lock:
            return self._recent.pop(token, None)

    def save(
        self, snapshot: Snapshot, progress: Progress, given: Answer, signals: Signals
    ) -> Progress | None:
        """Commit the answer together with what follows it. None if the step was already over."""
        who, position, now = progress.who, progress.position, time.time()
        assert progress.step
        answer = steps.answer(who.id, position, now, given, signals)
        if position == who.steps:
            with self._store.exclusive() as connection:
                if not steps.save_answers(connection, [answer]):
                    return None
                move_on(connection, snapshot, who)
            return load_progress(self._store, who.token)

        done = (*progress.done, Done(progress.step.item, value_of(given), progress.step.kind))
        if not (step := self._commits.submit(_Job(snapshot, who, done, answer))):
            return None
        progress = Progress(who, done, step, now)
        with self._recent_lock:
            self._recent[who.token] = progress
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]
        return progress

    def _choose_and_commit(self, jobs: list[_Job]) -> list[Step | Exception | None]:
        """Choices are made here, in one thread: in many, numpy has them fight over the GIL."""
        outcomes: list[Step | Exception | None] = []
        writes = {}
        for index, (snapshot, who, done, answer) in enumerate(jobs):
            try:
                step = task_of(snapshot).next_step(who.condition, who.listed, done, who.seed)
            except Exception as error:  # a study's own ordering may fail for one person
                outcomes.append(error)
            else:
                outcomes.append(step)
                following = steps.presentation(
                    who.id, len(done) + 1, answer["answered_at"], step._asdict()
                )
                writes[index] = _Write(answer, following)
        saved = self._commit([*writes.values()]) if writes else []
        for index, is_saved in zip(writes, saved, strict=True):
            if not is_saved:
                outcomes[index] = None
        return outcomes

    def _commit(self, writes: list[_Write]) -> list[bool]:
        with self._store.write() as connection:
            if steps.save_answers(connection, [write.answer for write in writes]) == len(writes):
                steps.save_presentations(connection, [write.following for write in writes])
                return [True] * len(writes)
            connection.rollback()
        if len(writes) == 1:
            return [False]
        # At least one answers a step that is over. Commit each half apart, to save the others.
        half = len(writes) // 2
        return self._commit(writes[:half]) + self._commit(writes[half:])
