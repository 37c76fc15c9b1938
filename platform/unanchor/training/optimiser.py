"""Networks under training, and what the three training methods share."""

from collections.abc import Iterator, Sequence

import numpy as np

from unanchor.arrays import Floats
from unanchor.ordering.forecast import ITEM_FEATURES, STATE_FEATURES
from unanchor.progress import Tick
from unanchor.training.pytorch import Tensor, torch


def item_network(width: int) -> dict[str, tuple[int, ...]]:
    return {"items.w0": (ITEM_FEATURES, width)} | _layers("items", width, 1)


def value_network(width: int) -> dict[str, tuple[int, ...]]:
    return _layers("value", width, 2)


def _layers(name: str, width: int, outputs: int) -> dict[str, tuple[int, ...]]:
    return {
        f"{name}.w1": (STATE_FEATURES, width),
        f"{name}.b1": (width,),
        f"{name}.w2": (width, width),
        f"{name}.b2": (width,),
        f"{name}.w3": (width, outputs),
    }


class Learner:
    """Weights that torch trains with Adam, and that numpy sees change in place."""

    def __init__(
        self, shapes: dict[str, tuple[int, ...]], rate: float, rng: np.random.Generator
    ) -> None:
        def first(name: str, shape: tuple[int, ...]) -> Tensor:
            spread = 0.01 if name.endswith("w3") else 0.6 / np.sqrt(shape[0])
            values = rng.normal(0, spread, shape)
            return torch.tensor(values, dtype=torch.float32, requires_grad=True)

        self.tensors = {name: first(name, shape) for name, shape in shapes.items()}
        self.arrays = {name: tensor.detach().numpy() for name, tensor in self.tensors.items()}
        self._peak_rate = rate
        self._adam = torch.optim.Adam(self.tensors.values(), rate, betas=(0.9, 0.99), fused=True)

    def copy(self, prefix: str = "") -> dict[str, Floats]:
        return {name: a.copy() for name, a in self.arrays.items() if name.startswith(prefix)}

    def rounds(self, count: int, tick: Tick) -> Iterator[float]:
        """The share done before each round, while the learning rate falls to nearly nothing."""
        for done in range(count):
            self._adam.param_groups[0]["lr"] = self._peak_rate * (1 - done / count)
            yield done / count
            tick((done + 1) / count)

    def descend(self, loss: Tensor) -> None:
        self._adam.zero_grad()
        torch.autograd.backward(loss)
        self._adam.step()


def cost_loss(estimate: Tensor, target: Tensor) -> Tensor:
    return torch.nn.functional.smooth_l1_loss(estimate, target, beta=4)


def lambda_returns(
    one_step: Sequence[Floats], estimates: Sequence[Floats], trace: float
) -> list[Floats]:
    """Each step's one-step target, corrected by the errors of the steps that followed it."""
    targets, correction = [], np.zeros_like(one_step[0])
    for target, estimate in zip(reversed(one_step), reversed(estimates), strict=True):
        targets.append(target + trace * correction)
        correction = targets[-1] - estimate
    return targets[::-1]


def explore(best: np.ndarray, count: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """The best choices, with a share of them replaced at random."""
    return np.where(rng.random(len(best)) < share, rng.integers(count, size=len(best)), best)


def minibatches(
    columns: Sequence[Floats], size: int, count: int, rng: np.random.Generator
) -> Iterator[list[Tensor]]:
    for rows in rng.integers(len(columns[0]), size=(count, size)):
        yield [torch.from_numpy(column[rows]) for column in columns]
