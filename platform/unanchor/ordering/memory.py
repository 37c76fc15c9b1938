"""How past decisions become an anchoring state, which is 0 before the first decision.

Each step is plain arithmetic on whatever it is given, so the same lines run on floats for one live
participant, on arrays in simulation and on tensors while fitting.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Value = Any
"""A float, a numpy array or a torch tensor."""
Tanh = Callable[[Value], Value]
Memory = tuple[Value, Value]
"""The anchoring state, and the cell that carries it."""
Step = Callable[[Sequence[Value], Memory, Value, Value, Tanh], Memory]


def lstm_step(w: Sequence[Value], memory: Memory, sign: Value, cue: Value, tanh: Tanh) -> Memory:
    """The paper's LSTM of size 1, reading a decision (-1 or 1) and its item's score (-1 to 1)."""
    state, cell = memory
    admit = 0.5 + 0.5 * tanh(w[0] + w[1] * sign + w[2] * cue + w[3] * state)
    keep = 0.5 + 0.5 * tanh(w[4] + w[5] * sign + w[6] * cue + w[7] * state)
    emit = 0.5 + 0.5 * tanh(w[8] + w[9] * sign + w[10] * cue + w[11] * state)
    cell = keep * cell + admit * tanh(w[12] + w[13] * sign + w[14] * cue + w[15] * state)
    return emit * tanh(cell), cell


def fade(mean: Value, latest: Value, keep: Value) -> Value:
    """A fading mean after one more value."""
    return keep * mean + (1 - keep) * latest


def fading_step(w: Sequence[Value], memory: Memory, sign: Value, cue: Value, tanh: Tanh) -> Memory:
    """A fading average of decisions.

    w[0] sets how much is kept at each step. The rest are 0 for most crowds: w[1] lets a yes and a
    no keep different amounts, w[2] lets them weigh differently, w[3] adds the item's own pull.
    """
    keep = 0.5 + 0.5 * tanh(w[0] + w[1] * sign)
    state = fade(memory[0], sign + w[2] + w[3] * cue, keep)
    return state, state


STEPS: dict[str, Step] = {"lstm": lstm_step, "fading": fading_step}


def unroll(
    kind: str,
    w: Sequence[Value],
    memory: Memory,
    signs: Iterable[Value],
    cues: Iterable[Value],
    tanh: Tanh,
) -> tuple[list[Value], Memory]:
    """The anchoring state before each decision, and the memory after the last."""
    step, states = STEPS[kind], []
    for sign, cue in zip(signs, cues, strict=True):
        states.append(memory[0])
        memory = step(w, memory, sign, cue, tanh)
    return states, memory
