"""The planner: a look-ahead on a rater model whose every number has a meaning."""

from typing import NamedTuple

from unanchor.arrays import Floats
from unanchor.ordering.forecast import View, describe
from unanchor.ordering.learned import LearnedOrdering
from unanchor.ordering.network import cost_to_go


class Plan(NamedTuple):
    total: Floats
    """The expected cost of the whole remaining list, by participant and item shown next."""
    situations: Floats
    """Where each answer would lead: by answer (yes, no), participant, item and feature."""
    later: Floats
    """The expected cost from each of those situations."""
    left: int


class Planner(LearnedOrdering):
    """Shows the item whose expected total cost is least.

    Each item is tried with both answers. An answer moves the anchor and teaches something about
    the person, and a learned value says what the other items would then cost.
    """

    name, memory = "planner", "fading"

    def preferences(self, view: View) -> Floats:
        return -self.plan(view).total

    def plan(self, view: View) -> Plan:
        forecaster, count = self.forecaster, view.cost.shape[1]
        seen = min(count, forecaster.horizon)
        held = view.shares.sum(axis=2, keepdims=True) * (seen / count)
        mix = (held - view.shares) / max(seen - 1, 1)
        state, cell = forecaster.memory_after(view.belief, view.cues)
        person, yes = forecaster.person_after(view)
        situations = describe(state, cell, person, mix[:, None], seen - 1)
        later = cost_to_go(self.weights, situations, seen - 1).reshape(state.shape)
        total = view.cost + later[1] + yes * (later[0] - later[1])
        return Plan(total, situations.reshape(*state.shape, -1), later, seen - 1)
