"""A steady load: a fixed number of people at once, each replaced by a newcomer on finishing."""

import asyncio
import itertools
import ssl
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from unanchor.experiments.harness.people import Participant, Person, Tally

_PATIENCE_SECONDS = 90
_names = (f"worker-{number}" for number in itertools.count())


def new_name() -> str:
    return next(_names)


class Crowd:
    """Use `run` for a timed load, or `with` to keep one going while something else happens.

    Leaving the `with` block lets everyone finish their list, so the study ends in a known state.
    """

    def __init__(
        self,
        port: int,
        *,
        size: int = 20,
        kind: type[Person] = Participant,
        tls: ssl.SSLContext | None = None,
        max_seconds: float = 300,
    ) -> None:
        self.tally = Tally()
        self._port, self._size, self._kind, self._tls = port, size, kind, tls
        self._max_seconds = max_seconds
        self._is_open = True
        self._stop_at = float("inf")
        self._running: Future[None]
        self._interrupted: list[Person] = []
        """They go on in the next `run`, so that short runs hold no more arrivals than long ones."""

    def _newcomer(self) -> Person:
        return self._kind(new_name(), self._port, self.tally, self._tls)

    async def _take_turns(self, answering: bool) -> None:
        while self._is_open and time.monotonic() < self._stop_at:
            is_new = not (answering and self._interrupted)
            person = self._newcomer() if is_new else self._interrupted.pop()
            try:
                if is_new:
                    await person.open()
                    await person.start()
                while answering and person.item and time.monotonic() < self._stop_at:
                    await person.answer()
                if answering and person.item:
                    self._interrupted.append(person)
            finally:
                person.connection.close()

    async def _gather(self, limit: float, answering: bool = True) -> None:
        async with asyncio.timeout(limit), asyncio.TaskGroup() as group:
            for _ in range(self._size):
                group.create_task(self._take_turns(answering))

    def run(self, seconds: float) -> float:
        """Load the server for so long, and return the decisions acknowledged per second."""
        return self._rate(lambda: len(self.tally.acknowledged), seconds, answering=True)

    def run_arrivals(self, seconds: float) -> float:
        """As `run`, with everyone leaving at their first item. Returns arrivals per second."""
        return self._rate(lambda: self.tally.arrived, seconds, answering=False)

    def _rate(self, count: Callable[[], int], seconds: float, *, answering: bool) -> float:
        before, start = count(), time.monotonic()
        self._stop_at = start + seconds
        asyncio.run(self._gather(seconds + _PATIENCE_SECONDS, answering))
        return (count() - before) / (time.monotonic() - start)

    def wait_for_answers(self, count: int) -> None:
        """Return once so many more answers have been acknowledged."""
        goal = len(self.tally.acknowledged) + count
        self.wait_until(lambda tally: len(tally.acknowledged) >= goal)

    def wait_until(self, is_met: Callable[[Tally], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_met(self.tally):
            if self._running.done():
                self._running.result()
            if time.monotonic() > deadline:
                raise TimeoutError(f"the crowd is stuck; failed requests: {self.tally.failures}")
            time.sleep(0.005)

    def __enter__(self) -> Self:
        self._thread = ThreadPoolExecutor(1)
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._gather(self._max_seconds))
        self._running = self._thread.submit(self._loop.run_until_complete, self._task)
        return self

    def __exit__(self, error_type: object, *_error: object) -> None:
        self._is_open = False
        if error_type:
            self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.shutdown()
        self._loop.close()
        if not error_type:
            self._running.result()
