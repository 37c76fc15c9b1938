"""What one reviewer has read, given back and has open, worked out from their steps."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from unanchor.store.panel import Shown

NO_FILE = -1


class Pile:
    """Its arrays have an entry for each file of the study. Nothing in it ever changes."""

    def __init__(self, steps: Sequence[Shown], rows: Mapping[str, int]) -> None:
        self.steps = steps
        self.reviews: dict[str, Shown] = {}
        """The first answers that count, oldest first."""
        self.latest: dict[str, Shown] = {}
        """Each of those, or its last correction."""
        self.spares: dict[str, Shown] = {}
        self.conflicts: set[str] = set()
        self.open: Shown | None = None
        self.put_off_at = np.zeros(len(rows), int)
        """The position at which they last put it off, or 0."""
        self.point = np.zeros(len(rows), int)
        """Where in their sitting they met it, from 1; or 0."""
        self.after = np.full(len(rows), NO_FILE)
        """The file that came before it in that sitting."""
        met: Counter[int] = Counter()
        before: dict[int, int] = {}
        for step in steps:
            row = rows[step.item]
            if step.ending == "conflict":
                self.conflicts.add(step.item)
            elif step.ending == "put_off":
                self.put_off_at[row] = step.position
            elif step.kind == "spare":
                self.spares[step.item] = step
            elif step.kind == "judge" and not step.ending:
                if step.answered_at:
                    self.reviews[step.item] = self.latest[step.item] = step
                else:
                    self.open = step
                met[step.sitting] += 1
                self.point[row] = met[step.sitting]
                self.after[row] = before.get(step.sitting, NO_FILE)
                before[step.sitting] = row
            elif step.answered_at and step.item in self.reviews:
                self.latest[step.item] = step
        self.read, self.barred = np.zeros((2, len(rows)), bool)
        self.read[[rows[item] for item in self.reviews]] = True
        self.barred[[rows[item] for item in (*self.reviews, *self.conflicts)]] = True

    def step_at(self, position: int | None) -> Shown | None:
        return self.steps[position - 1] if position and position <= len(self.steps) else None

    def reviews_in(self, sitting: int) -> list[Shown]:
        return [step for step in self.reviews.values() if step.sitting == sitting]

    @property
    def sittings(self) -> int:
        return max((step.sitting for step in self.reviews.values()), default=0)
