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
    """A job starts as soon as the group before it has ended, with up to `largest` that are waiting.

    `work` runs in a thread, and does all of its jobs or none. Those that share a `turn` alternate.
    """

    def __init__(
        self,
        work: Callable[[list[Job]], Sequence[Result]],
        largest: int = _LARGEST_GROUP,
        turn: asyncio.Lock | None = None,
    ) -> None:
        self._work, self._largest, self._turn = work, largest, turn or asyncio.Lock()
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
        while self._waiting:
            async with self._turn:
                group = self._waiting[: self._largest]
                del self._waiting[: self._largest]
                try:
                    await self._settle(group)
                except DatabaseUnavailable as error:
                    # The whole queue is told, or each group would wait out a lock in its turn.
                    for _, reply in (*group, *self._waiting):
                        if not reply.done():
                            reply.set_exception(error)
                    self._waiting.clear()

    async def _settle(self, group: list[tuple[Job, asyncio.Future[Result]]]) -> None:
        loop, jobs = asyncio.get_running_loop(), [job for job, _ in group]
        try:
            results = await loop.run_in_executor(self._thread, self._work, jobs)
        except DatabaseUnavailable:
            raise
        except Exception as error:
            if len(group) > 1:  # it may be one person's trouble, so each is tried alone
                for each in group:
                    await self._settle([each])
            elif not (reply := group[0][1]).done():
                reply.set_exception(error)
        else:
            for (_, reply), result in zip(group, results, strict=True):
                if not reply.done():
                    reply.set_result(result)
