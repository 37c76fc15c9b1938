"""How a call to a service can fail, and when it is tried again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_random_exponential

from unanchor.errors import UnanchorError

T = TypeVar("T")


class ServiceError(UnanchorError):
    """A call failed. Only after `NoAnswer` may it have taken effect."""


class Refused(ServiceError):
    """The service understood, and said no."""


class NotFound(Refused):
    pass


class Throttled(ServiceError):
    pass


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
    timeout: float
    """Seconds to wait for one reply."""
    deadline: float
    """Seconds after which no further attempt starts."""


COMMAND = Patience(attempts=12, timeout=30, deadline=60)
PARTICIPANT_WAITING = Patience(attempts=4, timeout=3, deadline=2)
CONNECT_TIMEOUT = 5
CONNECT_ATTEMPTS = 3
FIRST_WAIT, LONGEST_WAIT = 0.02, 10


def persist(call: Callable[[], T], patience: Patience, *, repeatable: bool = True) -> T:
    """Make a call, backing off between attempts.

    A call that must not act twice is repeated only after a failure that cannot have acted.
    """

    def give_up(state: RetryCallState) -> bool:
        unreachable = state.outcome and isinstance(state.outcome.exception(), Unreachable)
        attempts = CONNECT_ATTEMPTS if unreachable else patience.attempts
        late = (state.seconds_since_start or 0) > patience.deadline
        return late or state.attempt_number >= attempts

    passing = (Throttled, Unreachable, NoAnswer) if repeatable else (Throttled, Unreachable)
    return Retrying(
        retry=retry_if_exception_type(passing),
        wait=wait_random_exponential(multiplier=FIRST_WAIT, max=LONGEST_WAIT),
        stop=give_up,
        reraise=True,
    )(call)
