"""Someone at the door: who their link says that they are, and why they may be turned away."""

from collections.abc import Callable
from dataclasses import dataclass

from unanchor.store.database import Connection
from unanchor.store.schema import Mode


def _costs_nothing(connection: Connection, newcomers: int) -> bool:
    return True


@dataclass(frozen=True)
class Arrival:
    recruiter: str
    mode: Mode
    worker_id: str
    submission_id: str | None = None
    """Known only to this person and their recruiter, so it proves who is resuming."""
    batch_id: str | None = None
    guaranteed: bool = False
    """A service has admitted them, so they are never turned away as full, paused or stopped."""
    verified: bool = False
    """The service has confirmed that this submission is this worker's."""
    condition: str | None = None
    """Given in advance to someone who takes no place: a trial, or an unconfirmed MTurk id."""
    can_afford: Callable[[Connection, int], bool] = _costs_nothing
    """Whether the budget covers so many more like them.

    It is asked in the transaction that gives them a place, so that two cannot share the last money.
    """


class Refusal(Exception):
    """A visitor is turned away. `reason` is a key of the study's wording."""

    def __init__(self, reason: str, status: int = 200) -> None:
        super().__init__(reason)
        self.reason = reason
        self.status = status
