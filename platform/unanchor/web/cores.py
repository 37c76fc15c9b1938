"""Telling Linux how to run a worker's threads.

Only one of them can run Python at a time. Left alone, they would interrupt each other and move
between cores, and each would find the processor's caches cold.
"""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_claims: list[socket.socket] = []


def _claim_number(workers: int) -> int | None:
    """One that no other worker of this server holds. The system frees it when its holder ends."""
    claim = socket.socket(socket.AF_UNIX)
    for number in range(workers):
        with suppress(OSError):
            claim.bind(f"\0unanchor-{os.getppid()}-{number}")
            _claims.append(claim)
            return number
    claim.close()
    return None


def keep_to_own_cores(workers: int) -> None:
    """For this thread and those that it starts. Where that is refused, we are only slower."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            cores = sorted(os.sched_getaffinity(0))
            if workers <= len(cores) and (number := _claim_number(workers)) is not None:
                os.sched_setaffinity(0, cores[number::workers])


@contextmanager
def on_all_cores() -> Iterator[None]:
    """For starting a long job in a process of its own, which would otherwise share the worker's."""
    with ExitStack() as afterwards:
        if sys.platform == "linux" and _claims:
            with suppress(OSError):
                own = os.sched_getaffinity(0)
                os.sched_setaffinity(0, os.sched_getaffinity(os.getppid()))
                afterwards.callback(os.sched_setaffinity, 0, own)
        yield
