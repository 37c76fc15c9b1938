"""The paper's heuristic: answer each decision with the item most likely to reverse it."""

from unanchor.arrays import Floats
from unanchor.ordering.batch import BatchOrdering, best_of
from unanchor.ordering.unresponsive import RandomOrder


class Heuristic(BatchOrdering[Floats | None]):
    """A random first item, then the highest score after a no and the lowest after a yes."""

    version = "heuristic-1"

    def start(self, count: int) -> None:
        return None

    def observe(self, state: Floats | None, scores: Floats, decisions: Floats) -> Floats:
        return decisions[:, -1:]

    def probabilities(self, state: Floats | None, remaining: Floats) -> Floats:
        if state is None:
            return RandomOrder().probabilities(None, remaining)
        return best_of(remaining * (1 - 2 * state), remaining)
