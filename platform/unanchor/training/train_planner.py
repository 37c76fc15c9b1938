"""Teach the planner what the rest of a list will cost, by temporal differences."""

from dataclasses import dataclass

import numpy as np

from unanchor.ordering.network import cost_to_go
from unanchor.ordering.planner import Planner
from unanchor.progress import Tick
from unanchor.training.environment import Environment
from unanchor.training.optimiser import (
    Learner,
    cost_loss,
    explore,
    lambda_returns,
    minibatches,
    value_network,
)
from unanchor.training.pytorch import torch


@dataclass(frozen=True)
class Settings:
    rounds: int = 500
    decisions_per_round: int = 4000
    width: int = 48
    rate: float = 0.01
    trace: float = 0.75
    exploration: float = 0.1
    batch: int = 256
    updates_per_round: int = 24


def train(environment: Environment, settings: Settings, tick: Tick) -> Planner:
    rng = environment.rng
    learner = Learner(value_network(settings.width), settings.rate, rng)
    planner = Planner(environment.forecaster, learner.arrays)
    recent: list[list[np.ndarray]] = []
    for _ in learner.rounds(settings.rounds, tick):
        episodes = environment.begin(settings.decisions_per_round)
        situations, counts, estimates, best = [], [], [], []
        while episodes.left:
            plan = planner.plan(episodes.view())
            picked = explore(plan.total.argmin(axis=1), episodes.left, settings.exploration, rng)
            reached = (1 - episodes.show(picked).astype(int), episodes.rows, picked)
            situations.append(plan.situations[reached])
            estimates.append(plan.later[reached])
            counts.append(np.full(len(picked), plan.left, np.float32))
            best.append(plan.total.min(axis=1))
        targets = lambda_returns([*best[1:], np.zeros_like(best[0])], estimates, settings.trace)
        # A few rounds together, since each has lists of only one length.
        recent = [*recent[-3:], [np.concatenate(part) for part in (situations, counts, targets)]]
        columns = [np.concatenate(parts) for parts in zip(*recent, strict=True)]
        for situation, count, target in minibatches(
            columns, settings.batch, settings.updates_per_round, rng
        ):
            estimate = cost_to_go(learner.tensors, situation, count, torch.tanh)
            learner.descend(cost_loss(estimate, target))
    return Planner(environment.forecaster, learner.copy())
