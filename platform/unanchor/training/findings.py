"""What training learnt about a crowd, in sentences."""

from math import tanh

import numpy as np

from unanchor.training.orderings import Training

NO_EFFECT = (
    "The pilot shows no order effect: knowing a rater's history did not clearly help to predict "
    "their decisions. Expect no ordering to do better than random for this crowd, unless a larger "
    "pilot shows otherwise."
)
DRIFT = (
    "The raters' standards drift as they work. That gives runs of like answers, but it is no order "
    "effect and no ordering can undo it, so it is allowed for and not trained against."
)
SHUFFLING = (
    "With nothing to counter, these now give a random order: {names}. To use the shipped weights "
    "instead, delete their files from models/."
)


def describe_crowd(training: Training) -> list[str]:
    # The planner's model is the one whose numbers can be read.
    held_out, fading = training.held_out, training.raters["fading"]
    lines = [
        f"Pilot: {held_out.decisions:,} decisions by {held_out.raters:,} raters.",
        f"Rater model: held-out log-loss {held_out.with_history:.4f} with history, "
        f"{held_out.without_history:.4f} with the same traits and drift but no history "
        f"(gain {held_out.gain:+.4f}, standard error {held_out.standard_error:.4f}).",
    ]
    if training.found_drift:
        lines.append(DRIFT)
    if not held_out.found_effect:
        orderings = training.orderings
        idle = [name for name in orderings if not orderings[name].forecaster.order_matters]
        return [*lines, NO_EFFECT, *[SHUFFLING.format(names=", ".join(idle))] * bool(idle)]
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
