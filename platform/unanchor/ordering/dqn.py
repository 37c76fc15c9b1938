"""The deep Q-network ordering."""

from unanchor.arrays import Floats
from unanchor.ordering.forecast import View
from unanchor.ordering.learned import LearnedOrdering
from unanchor.ordering.network import rate_items


class Dqn(LearnedOrdering):
    """Shows the item with the best Q-value: its cost now, and what the network expects after."""

    name, memory = "dqn", "lstm"

    def preferences(self, view: View) -> Floats:
        later: Floats = rate_items(self.weights, self.forecaster.situation(view), view.items)
        return -(view.cost + later)
