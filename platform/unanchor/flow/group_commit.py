"""Sharing one durable commit among the requests that are waiting at the same moment."""

import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


class GroupCommit(Generic[Job, Result]):
    """A job is committed at once, together with any that are already waiting.

    `commit` fails one job by returning an exception for it, and all of them by raising.
    """

    def __init__(self, commit: Callable[[list[Job]], Sequence[Result | Exception]]) -> None:
        self._commit = commit
        self._waiting: SimpleQueue[tuple[Job, SimpleQueue[Result | Exception]]] = SimpleQueue()
        threading.Thread(target=self._run, name="group-commit", daemon=True).start()

    def submit(self, job: Job) -> Result:
        """Returns only once the job is committed, and raises if it was not."""
        reply: SimpleQueue[Result | Exception] = SimpleQueue()
        self._waiting.put((job, reply))
        if isinstance(outcome := reply.get(), Exception):
            raise outcome
        return outcome

    def _run(self) -> None:
        while True:
            group = [self._waiting.get()]
            group += [self._waiting.get() for _ in range(self._waiting.qsize())]
            try:
                outcomes = self._commit([job for job, _ in group])
            except Exception as error:
                outcomes = [error] * len(group)
            for index, (_, reply) in enumerate(group):
                reply.put(outcomes[index])
