"""Deep Q-learning: policy and target networks, replay memory and a smooth L1 loss.

Q-values are costs, in duelling form: the cost of the item now, plus the value of the situation,
plus the item's advantage. Targets are lambda-returns, which carry the end of a list back faster.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from unanchor.arrays import Floats
from unanchor.ordering.dqn import Dqn
from unanchor.ordering.network import Weights, cost_to_go, rate_items
from unanchor.progress import Tick
from unanchor.training.environment import Environment
from unanchor.training.optimiser import (
    Learner,
    cost_loss,
    explore,
    item_network,
    lambda_returns,
    minibatches,
    value_network,
)
from unanchor.training.pytorch import torch


@dataclass(frozen=True)
class Settings:
    rounds: int = 450
    decisions_per_round: int = 4000
    width: int = 32
    rate: float = 0.005
    trace: float = 0.7
    first_exploration: float = 0.5
    last_exploration: float = 0.1
    replay_rounds: int = 6
    batch: int = 256
    updates_per_round: int = 24


def train(environment: Environment, settings: Settings, tick: Tick) -> Dqn:
    rng = environment.rng
    shapes = item_network(settings.width) | value_network(settings.width)
    policy = Learner(shapes, settings.rate, rng)
    replay: deque[list[Floats]] = deque(maxlen=settings.replay_rounds)
    for done in policy.rounds(settings.rounds, tick):
        exploration = (1 - done) * settings.first_exploration + done * settings.last_exploration
        target_network = policy.copy()
        replay.append(_play(environment, target_network, exploration, settings))
        columns = [np.concatenate(parts) for parts in zip(*replay, strict=True)]
        for situation, item, count, target in minibatches(
            columns, settings.batch, settings.updates_per_round, rng
        ):
            weights = policy.tensors
            advantage = rate_items(weights, situation, item.T[..., None], torch.tanh)[:, 0]
            later = cost_to_go(weights, situation, count, torch.tanh) + advantage
            policy.descend(cost_loss(later, target))
    return Dqn(environment.forecaster, policy.copy("items"))


def _play(
    environment: Environment, weights: Weights, exploration: float, settings: Settings
) -> list[Floats]:
    """Transitions for the replay memory: situation, item shown, items left after it, target."""
    episodes = environment.begin(settings.decisions_per_round)
    situations, items, counts, estimates, best = [], [], [], [], []
    while episodes.left:
        view = episodes.view()
        situation = environment.forecaster.situation(view)
        later = rate_items(weights, situation, view.items)
        later += cost_to_go(weights, situation, episodes.left - 1)[:, None]
        q_values = view.cost + later
        picked = explore(q_values.argmin(axis=1), episodes.left, exploration, environment.rng)
        episodes.show(picked)
        situations.append(situation)
        items.append(view.items[:, episodes.rows, picked].T)
        counts.append(np.full(len(picked), episodes.left, np.float32))
        estimates.append(later[episodes.rows, picked])
        best.append(q_values.min(axis=1))
    targets = lambda_returns([*best[1:], np.zeros_like(best[0])], estimates, settings.trace)
    return [np.concatenate(part) for part in (situations, items, counts, targets)]
