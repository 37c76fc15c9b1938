"""Keeps a flood of invented ids from becoming a flood of calls to a service."""

import threading
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")

ALLOWED_MISSES = 10
SECONDS_PER_MISS = 5
SECONDS_PER_SHARED_CALL = 2


class Gate:
    """Real arrivals are checked one by one. Once too many checks find nobody, they share calls."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._forgiven_at = 0.0
        self._asked_at: dict[str, float] = {}
        self._answers: dict[str, Any] = {}
        self.confirmed: set[tuple[str, str | None]] = set()

    @property
    def is_flooded(self) -> bool:
        return self._forgiven_at - time.monotonic() > ALLOWED_MISSES * SECONDS_PER_MISS

    def miss(self) -> None:
        """A check confirmed nobody. Misses are forgiven at a steady rate."""
        with self._lock:
            if not self.is_flooded:
                self._forgiven_at = max(self._forgiven_at, time.monotonic()) + SECONDS_PER_MISS

    def share(self, question: str, ask: Callable[[], T]) -> T | None:
        """The latest answer. At most one request in each period waits for a new one."""
        with self._lock:
            now = time.monotonic()
            is_due = now >= self._asked_at.get(question, 0) + SECONDS_PER_SHARED_CALL
            if is_due:
                self._asked_at[question] = now
        if is_due:
            self._answers[question] = ask()
        return self._answers.get(question)


@lru_cache(maxsize=4)
def gate_of(launch_key: str) -> Gate:
    """One for each launch in each process. Losing it costs only a few more calls."""
    return Gate()
