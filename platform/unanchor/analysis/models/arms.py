"""Which conditions have coefficients of their own, and how those make up the whole log's."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unanchor.analysis.models.decisions import Decisions, codes_of, sum_by
from unanchor.arrays import Codes, Floats, Mask

FEWEST_WITH_HISTORY = 100
FEWEST_UNUSUAL = 15


def why_too_little(later_answers: Floats) -> str | None:
    """Why these answers, each of which follows another, cannot show an order effect."""
    count = len(later_answers)
    if count < FEWEST_WITH_HISTORY:
        return f"{count} answers follow another, and {FEWEST_WITH_HISTORY} are needed"
    if count - np.unique(later_answers, return_counts=True)[1].max() < FEWEST_UNUSUAL:
        return f"at least {FEWEST_UNUSUAL} answers must differ from the commonest"
    return None


class Part(NamedTuple):
    """Some of the groups, each weighted by its answers."""

    shares: Floats
    rows: Mask
    raters: int


@dataclass(frozen=True)
class Arms:
    """Each condition is a group, except that those with too little data share one."""

    group: Codes
    group_of: dict[str, int]
    too_little: dict[str, str | None]
    sound: Mask
    """Whether each group has enough data."""
    person: Codes

    @classmethod
    def of(cls, decisions: Decisions, person: Codes) -> "Arms":
        condition, names = decisions.conditions

        def lack(rows: Mask) -> str | None:
            return why_too_little(decisions.answer[rows & (decisions.step > 0)])

        too_little = {name: lack(condition == code) for code, name in enumerate(names)}
        codes = codes_of(np.array([-1 if too_little[n] else at for at, n in enumerate(names)]))
        group = codes[condition]
        sound = np.array([not lack(group == code) for code in range(codes.max() + 1)])
        return cls(group, dict(zip(names, codes.tolist(), strict=True)), too_little, sound, person)

    @property
    def count(self) -> int:
        return len(self.sound)

    def sums(self, values: Floats) -> Floats:
        return sum_by(self.group, values)

    def part(self, groups: Mask) -> Part:
        rows = groups[self.group]
        raters = int(np.count_nonzero(np.bincount(self.person[rows])))
        return Part(self.sums(1.0 * rows) / max(rows.sum(), 1), rows, raters)

    def only(self, condition: str) -> Part:
        return self.part(np.arange(self.count) == self.group_of[condition])

    @cached_property
    def everyone(self) -> Part:
        return self.part(np.ones(self.count, dtype=bool))
