"""Advantage actor-critic, with generalised advantage estimation and an entropy bonus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unanchor.arrays import Floats, Integers
from unanchor.ordering.actor_critic import ActorCritic, softmax
from unanchor.ordering.batch import draw
from unanchor.ordering.network import Weights, cost_to_go, rate_items
from unanchor.progress import Tick
from unanchor.training.environment import Environment
from unanchor.training.optimiser import (
    Learner,
    cost_loss,
    item_network,
    lambda_returns,
    value_network,
)
from unanchor.training.pytorch import Tensor, torch


@dataclass(frozen=True)
class Settings:
    rounds: int = 280
    decisions_per_round: int = 4000
    width: int = 32
    actor_rate: float = 0.005
    critic_rate: float = 0.01
    trace: float = 0.8
    entropy_bonus: float = 0.15
    updates_per_round: int = 6


class Turn(NamedTuple):
    """One position in a batch of episodes."""

    situation: Floats
    items: Floats
    picked: Integers
    cost: Floats
    estimate: Floats


def train(environment: Environment, settings: Settings, tick: Tick) -> ActorCritic:
    rng = environment.rng
    actor = Learner(item_network(settings.width), settings.actor_rate, rng)
    critic = Learner(value_network(settings.width), settings.critic_rate, rng)
    rounds = actor.rounds(settings.rounds, tick), critic.rounds(settings.rounds, tick)
    for done, _ in zip(*rounds, strict=True):
        turns = _play(environment, actor.arrays | critic.arrays, settings.decisions_per_round)
        estimates = [turn.estimate for turn in turns]
        following = [*estimates[1:], np.zeros_like(estimates[0])]
        one_step = [turn.cost + later for turn, later in zip(turns, following, strict=True)]
        targets = lambda_returns(one_step, estimates, settings.trace)
        bonus = settings.entropy_bonus * (1 - done)
        updates = min(settings.updates_per_round, len(turns))
        for positions in np.array_split(rng.permutation(len(turns)), updates):
            weights = actor.tensors
            losses = [_actor_loss(weights, turns[at], targets[at], bonus) for at in positions]
            actor.descend(torch.stack(losses).mean())
            situation, count, target = (
                torch.from_numpy(np.concatenate(parts))
                for parts in (
                    [turns[at].situation for at in positions],
                    [np.full_like(targets[at], len(turns) - at) for at in positions],
                    [targets[at] for at in positions],
                )
            )
            estimate = cost_to_go(critic.tensors, situation, count, torch.tanh)
            critic.descend(cost_loss(estimate, target))
    return ActorCritic(environment.forecaster, actor.copy())


def _play(environment: Environment, weights: Weights, decisions: int) -> list[Turn]:
    episodes, turns = environment.begin(decisions), []
    while episodes.left:
        view = episodes.view()
        situation = environment.forecaster.situation(view)
        picked = draw(softmax(rate_items(weights, situation, view.items)), environment.rng)
        estimate = cost_to_go(weights, situation, episodes.left)
        turns.append(
            Turn(situation, view.items, picked, view.cost[episodes.rows, picked], estimate)
        )
        episodes.show(picked)
    return turns


def _actor_loss(weights: Weights, turn: Turn, target: Floats, bonus: float) -> Tensor:
    situation, items, picked = map(torch.from_numpy, turn[:3])
    log_chances: Tensor = rate_items(weights, situation, items, torch.tanh).log_softmax(dim=1)
    advantage = turn.estimate - target
    gain = log_chances.gather(1, picked[:, None])[:, 0] * torch.from_numpy(
        advantage - advantage.mean()
    )
    entropy = -(log_chances.exp() * log_chances).sum(dim=1)
    return -(gain + bonus * entropy).mean()
