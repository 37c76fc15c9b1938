"""The fitted model of a crowd, and what it lets us believe about one person in it.

    log-odds of a yes = leniency + sharpness * appeal(score) + strength * anchoring state

The three traits are stable and differ between people; only the anchoring state moves.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from unanchor.arrays import Floats
from unanchor.ordering.memory import STEPS, Memory, Tanh, Value, unroll

LAPSE = 1e-4
"""Keeps one careless answer from ruling out a kind of rater."""
LOGISTIC_SPREAD = 0.346
"""Normal noise of variance v shrinks log-odds by the square root of 1 + 0.346 v."""


def cue_of(scores: Value, tanh: Tanh = np.tanh) -> Value:
    """The scorer's prediction, from -1 to 1."""
    return tanh(0.5 * scores)


def appeal_of(curve: Sequence[Value], scores: Value, tanh: Tanh = np.tanh) -> Value:
    """The crowd's response to a score: a line that levels off, plus a step of any position."""
    return 10 * curve[0] * tanh(0.1 * scores) + curve[1] * tanh(curve[2] * (scores - curve[3]))


class Belief(NamedTuple):
    """Arrays have one row per participant."""

    state: Floats
    cell: Floats
    evidence: Floats
    """The log-likelihood of their answers under each kind of rater, up to a constant."""


class RaterModel:
    def __init__(self, kind: str, memory: Floats, curve: Floats, traits: Floats) -> None:
        """`traits` lists equally common kinds of rater: leniency, sharpness and strength."""
        self.kind = kind
        self.memory: list[float] = memory.tolist()
        self.curve: list[float] = curve.tolist()
        self.traits = traits.astype(np.float32)
        self._half_traits = np.ascontiguousarray(self.traits.T / 2)

    def tensors(self) -> dict[str, Floats]:
        return {
            f"rater.{self.kind}": np.array(self.memory),
            "rater.curve": np.array(self.curve),
            "rater.traits": self.traits,
        }

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Floats]) -> Self:
        (kind,) = (kind for kind in STEPS if f"rater.{kind}" in tensors)
        return cls(kind, tensors[f"rater.{kind}"], tensors["rater.curve"], tensors["rater.traits"])

    def scaled(self, factors: float | list[float]) -> Self:
        """The model with its traits multiplied."""
        traits = self.traits * np.array(factors, np.float32)
        return type(self)(self.kind, np.array(self.memory), np.array(self.curve), traits)

    def start(self, count: int) -> Belief:
        neutral = np.zeros(count, np.float32)
        return Belief(neutral, neutral, np.zeros((count, len(self.traits)), np.float32))

    def step(self, memory: Memory, sign: Value, cues: Floats) -> Memory:
        return STEPS[self.kind](self.memory, memory, sign, cues, np.tanh)

    def answers(self, appeal: Floats, state: Floats) -> Floats:
        """Expected answers from -1 (no) to 1 (yes), by participant, item and kind of rater."""
        terms = np.ones((*appeal.shape, 3), np.float32)
        terms[..., 1], terms[..., 2] = appeal, state
        expected: Floats = np.tanh(terms.reshape(-1, 3) @ self._half_traits)
        return expected.reshape(*appeal.shape, -1)

    def observe(self, belief: Belief, scores: Floats, decisions: Floats) -> Belief:
        signs, cues = 2 * decisions - 1, cue_of(scores)
        if len(signs) == 1:
            # For one participant, floats are twenty times faster than arrays of one.
            memory = belief.state.item(), belief.cell.item()
            inputs = signs[0].tolist(), cues[0].tolist()
            states, memory = unroll(self.kind, self.memory, memory, *inputs, math.tanh)
        else:
            states, memory = unroll(self.kind, self.memory, belief[:2], signs.T, cues.T, np.tanh)
        expected = self.answers(appeal_of(self.curve, scores), np.array(states).T)
        fit = np.log(signs.astype(np.float32)[..., None] * expected + (1 + LAPSE))
        state, cell = np.array(memory, np.float32).reshape(2, -1)
        return Belief(state, cell, belief.evidence + fit.sum(axis=1))
