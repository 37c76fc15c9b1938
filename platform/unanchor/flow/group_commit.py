"""Sharing one durable commit among the requests that are waiting at the same moment."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# SQLite limits the number of values in one statement.
_LARGEST_GROUP = 200


class GroupCommit(Generic[Job, Result]):
    """A job is committed as soon as the commit before it has ended, with all that are waiting."""

    def __init__(self, commit: Callable[[list[Job]], Sequence[Result]]) -> None:
        self._commit = commit
        self._thread = ThreadPoolExecutor(1, "group-commit")
        self._waiting: list[tuple[Job, asyncio.Future[Result]]] = []
        self._running: asyncio.Task[None] | None = None

    def submit(self, job: Job) -> asyncio.Future[Result]:
        """Resolves only once the group is committed, and raises if it was not."""
        loop = asyncio.get_running_loop()
        self._waiting.append((job, reply := loop.create_future()))
        if not self._running or self._running.done():
            self._running = loop.create_task(self._run())
        return reply

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while group := self._waiting[:_LARGEST_GROUP]:
            del self._waiting[:_LARGEST_GROUP]
            jobs = [job for job, _ in group]
            try:
                results = await loop.run_in_executor(self._thread, self._commit, jobs)
            except Exception as error:
                for _, reply in group:
                    reply.set_exception(error)
            else:
                for (_, reply), result in zip(group, results, strict=True):
                    reply.set_result(result)
