import numpy as np
import pandas as pd
from scipy.special import expit


def drifting_log(seed, raters=300, length=30, kept=0.9, strength=0):
    """Raters whose standard wanders, with a pull of their recent answers only if `strength`."""
    rng = np.random.default_rng(seed)
    scores, decisions = rng.normal(-0.5, 2, (raters, length)), np.zeros((raters, length), int)
    leniency, drift, anchor = rng.normal(size=raters), rng.normal(size=raters), 0
    for step in range(length):
        log_odds = leniency + scores[:, step] + strength * anchor + drift
        decisions[:, step] = rng.random(raters) < expit(log_odds)
        anchor = 0.7 * anchor + 0.3 * (2 * decisions[:, step] - 1)
        drift = kept * drift + rng.normal(0, 0.5, raters)
    rater, position = np.indices(scores.shape).reshape(2, -1)
    columns = {"decision": decisions.ravel(), "score": scores.ravel()}
    return pd.DataFrame({"participant": rater, "position": position + 1, **columns})
