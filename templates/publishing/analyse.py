"""Check the main results with plain least squares: python analyse.py (needs pandas)."""

from pathlib import Path

import numpy as np
import pandas as pd

here = Path(__file__).parent
text = {"dtype": {"participant": str, "condition": str, "item": str}, "keep_default_na": False}
rows = pd.read_csv(here / "decisions.csv", na_values=[""], **text).dropna(subset="sitting")
arms = pd.read_csv(here / "conditions.csv", **text)
answer = [name for name in ("decision", "rating") if name in rows]
for name in answer:  # as first given, where answers could be corrected
    rows[name] = rows.get(f"first_{name}", rows[name])
outcomes = [name for name in ("correct", *answer) if rows[name].notna().any()]


def regress(rows, outcome, terms, within):
    """Print each term's weight within groups, with an interval clustered by participant."""
    rows = rows.dropna(subset=[outcome, *terms])
    values = rows[[outcome, *terms]].astype(float)
    values = (values - values.groupby(rows[within]).transform("mean")).to_numpy()
    y, x, people = values[:, 0], values[:, 1:], rows["participant"].nunique()
    if people < 3 or np.linalg.matrix_rank(x) < len(terms):
        print("  too little data")
        return
    influence = x @ np.linalg.inv(x.T @ x)
    weights = y @ influence
    errors = pd.DataFrame(influence * (y - x @ weights)[:, None], rows["participant"])
    margins = 1.96 * np.sqrt((errors.groupby(level=0).sum() ** 2).sum() * people / (people - 1))
    for term, weight, margin in zip(terms, weights, margins, strict=True):
        print(f"  {term}: {weight:+.4f} ({weight - margin:+.4f} to {weight + margin:+.4f})")


samples = {"Everyone randomised": rows, "Without the excluded": rows[rows["excluded"] == 0]}
for title, sample in list(samples.items())[: 1 + rows["excluded"].any()]:
    print(f"== {title}: {sample['participant'].nunique()} people, {len(sample)} answers")
    others = {f"is {name}": name for name in arms["condition"][arms["reference"] == 0]}
    sample = sample.assign(**{term: sample["condition"] == name for term, name in others.items()})
    for outcome in outcomes:
        print(f"Mean of {outcome}")
        for name in arms["condition"]:
            print(f"  {name}: {sample[outcome][sample['condition'] == name].mean():.4f}")
        if others:
            print("Its difference from the reference, on the same items")
            regress(sample, outcome, list(others), within="item")
    for name in arms["condition"][arms["random_order"] == 1] if answer else []:
        print(f"Weights of the item and of those before it, in {name} (negative is contrast)")
        terms = ["strength", "lag1_strength", "lag2_strength", "lag3_strength"]
        regress(sample[sample["condition"] == name], answer[0], terms, within="condition")
