"""What the store and the pages need to know about a kind of task."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

StepKind = Literal["judge", "read", "decide"]
"""judge: see an item and answer. read: see an item and go on. decide: answer about a group."""


class Step(NamedTuple):
    kind: StepKind
    item: str
    """An item's id; for a `decide` step, the group's."""
    probability: float
    version: str


class Done(NamedTuple):
    """A step that the participant has completed. A `read` step has no decision."""

    item: str
    decision: int | None


class Task(Protocol):
    def draw_list(self, rng: np.random.Generator) -> list[str]:
        """The ids that one block of participants shares, whatever their condition."""

    def count_steps(self, condition: str, listed: Sequence[str]) -> int:
        """How many steps a participant with this list takes."""

    def next_step(
        self, condition: str, listed: Sequence[str], done: Sequence[Done], seed: int
    ) -> Step:
        """The step after `done`. The same arguments always give the same step."""
