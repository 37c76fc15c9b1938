"""What training learnt about a crowd, in sentences."""

from math import tanh

import numpy as np

from unanchor.ordering.rater import RaterModel
from unanchor.training.held_out import HeldOut

NO_EFFECT = (
    "The pilot shows no order effect: knowing a rater's history did not clearly help to predict "
    "their decisions. Expect no ordering to do better than random for this crowd, unless a larger "
    "pilot shows otherwise."
)


def describe_crowd(held_out: HeldOut, fading: RaterModel) -> list[str]:
    """`fading` is the planner's model, whose numbers can be read."""
    lines = [
        f"Pilot: {held_out.decisions:,} decisions by {held_out.raters:,} raters.",
        f"Rater model: held-out log-loss {held_out.with_history:.4f} with history, "
        f"{held_out.without_history:.4f} with the same traits and no history "
        f"(gain {held_out.gain:+.4f}, standard error {held_out.standard_error:.4f}).",
    ]
    if not held_out.found_effect:
        return [*lines, NO_EFFECT]
    strength = fading.traits[:, 2]
    repeating = float(np.mean(strength > 0))
    if repeating > 0.75:
        lean = "tend to repeat their recent answers"
    elif repeating < 0.25:
        lean = "tend to reverse their recent answers (contrast)"
    else:
        lean = "differ, some repeating their recent answers and some reversing them"
    keep = 0.5 + 0.5 * tanh(fading.memory[0])
    return [
        *lines,
        f"Order effect found: raters {lean}. Strength {strength.mean():+.2f} log-odds at a full "
        f"anchor (spread between raters {strength.std():.2f}); each decision keeps {keep:.0%} of "
        "the anchor.",
    ]
