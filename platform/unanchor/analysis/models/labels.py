"""A choice among labels as yes-or-no answers, one for each label, so that the same model serves."""

import numpy as np
import pandas as pd

from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions

MOST_LABELS = 8
MOST_ROWS = 1_000_000


def model_of_labels(model: DecisionModel) -> DecisionModel:
    """Each rater has a leniency and a drift for each of the commonest labels, as has each item."""
    decisions = model.decisions
    counts = np.bincount(decisions.answer.astype(np.intp))
    given = len(counts)
    # Of two labels, the second says nothing that the first does not.
    used = (
        1 if given == 2 else int(np.clip(MOST_ROWS // len(decisions), 1, min(given, MOST_LABELS)))
    )
    condition, names = decisions.conditions
    frame = pd.concat(
        pd.DataFrame(
            {
                "condition": np.array(names, dtype=object)[condition],
                "item": decisions.item + label * len(decisions),
                "decision": decisions.answer == label,
                "truth": np.where(np.isnan(decisions.truth), np.nan, decisions.truth == label),
                "score": np.log(counts[label]),
            }
        )
        for label in range(used)
    )
    rater, sequence = (
        np.concatenate([codes + label * (codes.max() + 1) for label in range(used)])
        for codes in (decisions.rater, decisions.sequence)
    )
    return DecisionModel(
        Decisions(frame, rater, sequence),
        scored_afterwards=True,
        person=np.tile(decisions.rater, used),
        # A yes to one label is a no to the others, so the rows are not independent.
        repeats=given / (given - 1) if used > 1 else 1.0,
    )
