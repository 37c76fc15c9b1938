"""How a call to a service can fail, and when it is tried again."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from unanchor.errors import UnanchorError

T = TypeVar("T")


class ServiceError(UnanchorError):
    """A call failed. Only after `NoAnswer` may it have taken effect."""


class Refused(ServiceError):
    """The service understood, and said no."""


class NotFound(Refused):
    pass


class WrongCredentials(Refused):
    pass


class Throttled(ServiceError):
    def __init__(self, *problems: str, seconds: float = 0) -> None:
        super().__init__(*problems)
        self.seconds = seconds
        """How long the service asked us to wait."""


class Unreachable(ServiceError):
    """No connection was made."""


class NoAnswer(ServiceError):
    """The request left, and no usable reply came: a server error or a lost reply."""


@contextmanager
def asking_after(sandbox: str | None) -> Iterator[None]:
    """In a rehearsal, a service that cannot be reached is a sandbox that was not started."""
    try:
        yield
    except Unreachable as error:
        if not sandbox:
            raise
        raise Unreachable(*error.problems, f"Is `unanchor sandbox` running at {sandbox}?") from None


class Patience(NamedTuple):
    attempts: int
    connect_attempts: int
    timeout: float
    """Seconds to wait for one reply."""
    deadline: float
    """Seconds after which no further attempt starts."""
    skipped_waits: int = 0
    """Waits double from `FIRST_WAIT`. A call with few attempts leaves out the shortest."""
    waiting_room: threading.Semaphore | None = None
    """A call that finds it full is not repeated, so that a server keeps threads for answers."""


COMMAND = Patience(attempts=12, connect_attempts=3, timeout=30, deadline=60)
PARTICIPANT_WAITING = Patience(
    attempts=5,
    connect_attempts=5,
    timeout=4,
    deadline=7,
    skipped_waits=4,
    waiting_room=threading.Semaphore(8),
)
CONNECT_TIMEOUT = 5
FIRST_WAIT, LONGEST_WAIT = 0.02, 10


def persist(call: Callable[[], T], patience: Patience, *, repeatable: bool = True) -> T:
    """Make a call, backing off between attempts.

    A call that must not act twice is repeated only after a failure that cannot have acted.
    """

    def wait(state: RetryCallState) -> float:
        longest = min(
            FIRST_WAIT * 2.0 ** (state.attempt_number - 1 + patience.skipped_waits), LONGEST_WAIT
        )
        error = state.outcome and state.outcome.exception()
        asked = error.seconds if isinstance(error, Throttled) else 0
        return max(asked, random.uniform(longest / 2, longest))

    def give_up(state: RetryCallState) -> bool:
        if state.attempt_number == 1 and (room := patience.waiting_room):
            if not room.acquire(blocking=False):
                return True
            leaving.callback(room.release)
        unreachable = state.outcome and isinstance(state.outcome.exception(), Unreachable)
        attempts = patience.connect_attempts if unreachable else patience.attempts
        late = (state.seconds_since_start or 0) + state.upcoming_sleep > patience.deadline
        return late or state.attempt_number >= attempts

    passing = (Throttled, Unreachable, NoAnswer) if repeatable else (Throttled, Unreachable)
    with ExitStack() as leaving:
        return Retrying(
            retry=retry_if_exception_type(passing), wait=wait, stop=give_up, reraise=True
        )(call)
