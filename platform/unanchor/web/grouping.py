"""Sharing one trip to the database, and one durable commit, among the requests that are waiting."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from unanchor.store.database import DatabaseUnavailable

Job = TypeVar("Job")
Result = TypeVar("Result")

# SQLite limits the number of values in one statement.
_LARGEST_GROUP = 200


class Grouper(Generic[Job, Result]):
    """A job starts as soon as the group before it has ended, with all that are waiting.

    `work` runs in a thread, and does all of its jobs or none.
    """

    def __init__(self, work: Callable[[list[Job]], Sequence[Result]]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1, "group")
        self._waiting: list[tuple[Job, asyncio.Future[Result]]] = []
        self._running: asyncio.Task[None] | None = None

    def submit(self, job: Job) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        self._waiting.append((job, reply := loop.create_future()))
        if not self._running or self._running.done():
            self._running = loop.create_task(self._run())
        return reply

    async def _run(self) -> None:
        while group := self._waiting[:_LARGEST_GROUP]:
            del self._waiting[:_LARGEST_GROUP]
            await self._settle(group)

    async def _settle(self, group: list[tuple[Job, asyncio.Future[Result]]]) -> None:
        loop, jobs = asyncio.get_running_loop(), [job for job, _ in group]
        try:
            results = await loop.run_in_executor(self._thread, self._work, jobs)
        except Exception as error:
            if len(group) > 1 and not isinstance(error, DatabaseUnavailable):
                # It may be one person's trouble, so each is tried alone.
                for each in group:
                    await self._settle([each])
                return
            for _, reply in group:
                if not reply.cancelled():
                    reply.set_exception(error)
        else:
            for (_, reply), result in zip(group, results, strict=True):
                if not reply.cancelled():
                    reply.set_result(result)
