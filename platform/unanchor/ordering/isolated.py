"""Running a study's own ordering in processes of its own, where it can harm nothing else.

A thread could not be stopped when the class hangs, and would take the server along when it exits.
"""

import pickle
import re
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from unanchor.errors import UnanchorError
from unanchor.ordering.custom import file_of, version_of
from unanchor.ordering.interface import Choice, History

CHOICE_SECONDS = 3.0
WAITING_SECONDS = 3.0
"""For a process that is free."""
LOADING_SECONDS = 20.0
_PROCESSES = 4


class _Host:
    """One process, which `unanchor.ordering.host` runs. It ends when this object is dropped."""

    def __init__(self, name: str, source: bytes) -> None:
        self._name = name
        self._process = subprocess.Popen(
            # -P keeps files in the working folder from hiding the modules of that name.
            [sys.executable, "-P", "-m", "unanchor.ordering.host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=None if sys.platform == "win32" else 0,  # out of reach of Ctrl+C
        )
        weakref.finalize(self, _end, self._process)
        self.ask("loading", LOADING_SECONDS, name, source)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, doing: str, seconds: float, *arguments: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        with suppress(BrokenPipeError):
            pickle.dump((seconds, arguments), requests)
            requests.flush()
        # A host that runs out of time ends itself, and leaves its stack in place of a reply.
        first = replies.peek(1)[:1]  # type: ignore[attr-defined]
        if first != pickle.PROTO:
            raise UnanchorError(self._explain_end(doing, seconds, replies.read()))
        if isinstance(reply := pickle.load(replies), UnanchorError):
            raise reply
        return reply

    def _explain_end(self, doing: str, seconds: float, stack: bytes) -> str:
        code, file = self._process.wait(), file_of(self._name)
        if not stack:
            return f'"{self._name}": ended its process while {doing}, with exit code {code}.'
        line = re.search(rf'File "{re.escape(file)}", line (\d+)', stack.decode(errors="replace"))
        place = f"{file}, line {line[1]}: " if line else ""
        return f'"{self._name}": {place}was still {doing} after {seconds:g} seconds.'


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


class IsolatedOrdering:
    """`choose` raises `UnanchorError` whatever goes wrong, and never waits for long.

    Further processes start when all are busy, so one person's slow choice delays nobody else's.
    """

    def __init__(self, name: str, source: bytes) -> None:
        self.version = version_of(name, source)
        self._name, self._source = name, source
        self._idle: SimpleQueue[_Host | UnanchorError] = SimpleQueue()
        """Processes that are free, and the errors of those that failed to start."""
        self._room = threading.Semaphore(_PROCESSES - 1)
        self._add_host()  # now, since loading may take longer than anyone waits for a choice

    def _add_host(self) -> None:
        try:
            self._idle.put(_Host(self._name, self._source))
        except UnanchorError as error:
            self._idle.put(UnanchorError(*error.problems))
        except OSError as error:
            self._idle.put(UnanchorError(f'"{self._name}": could not be started: {error}.'))

    def _borrow(self, deadline: float) -> _Host:
        if self._idle.empty() and self._room.acquire(blocking=False):
            threading.Thread(target=self._add_host, daemon=True).start()
        try:
            found = self._idle.get(timeout=max(0, deadline - time.monotonic()))
        except Empty:
            cause = f"none of its processes was free within {WAITING_SECONDS:g} seconds."
            raise UnanchorError(f'"{self._name}": {cause}') from None
        if isinstance(found, _Host) and found.is_alive:
            return found
        self._room.release()
        if isinstance(found, UnanchorError):
            raise found
        return self._borrow(deadline)

    def choose(
        self, history: History, remaining: Sequence[float], rng: np.random.Generator
    ) -> Choice:
        host = self._borrow(time.monotonic() + WAITING_SECONDS)
        try:
            choice: Choice = host.ask("choosing", CHOICE_SECONDS, history, remaining, rng)
        finally:
            self._idle.put(host)  # if it has died, the next borrower starts another
        return choice
