"""The evidence for the repairs: which join makes the decisions fit their reviews?"""

import pandas as pd

from unanchor.analysis.wording import TextTable, number
from unanchor.experiments.chi2022.release import Logs


def _fit(rows: pd.DataFrame, others: "pd.Series[float]") -> float | None:
    """The correlation, over reviews, of these rows' share of yes with the other arms'."""
    both = pd.concat([rows.groupby("item")["decision"].mean(), others], axis=1).dropna()
    return float(both.iloc[:, 0].corr(both.iloc[:, 1])) if len(both) > 2 else None


def _other_arms(log: pd.DataFrame) -> "pd.Series[float]":
    sound = log[(log["condition"] != "random") & ~log["short_file"]]
    return sound.groupby("item")["decision"].mean()


def random_arm_joins(logs: Logs) -> TextTable:
    log, rejoined = logs.as_released, logs.rejoined
    others = _other_arms(log)
    return TextTable(
        "Random arm: correlation of each review's share of yes with the other arms'",
        ("List", "Sequences", "Text fits index", "As released", "By index", "Positive", "Yes"),
        [
            (
                str(name),
                str(rows["participant"].nunique()),
                f"{(rows['item'] == rows['listed_item']).mean():.0%}",
                number(_fit(rows, others), ".2f"),
                number(_fit(rejoined.loc[rows.index], others), ".2f"),
                f"{rejoined.loc[rows.index, 'truth'].mean():.0%}",
                f"{rows['decision'].mean():.0%}",
            )
            for name, rows in log[log["condition"] == "random"].groupby("list")
        ],
    )


def short_file_joins(logs: Logs) -> TextTable:
    log = logs.as_released
    others = _other_arms(log)

    def with_review_from(rows: pd.DataFrame, offset: int) -> str:
        moved = rows.assign(item=rows.groupby("participant")["item"].shift(-offset))
        return number(_fit(moved, others), ".2f")

    return TextTable(
        "Heuristic files with four columns: the same correlation, taking the review from",
        ("List", "Sequences", "The row before", "Its own row", "The row after"),
        [
            (
                str(name),
                str(rows["participant"].nunique()),
                *(with_review_from(rows, offset) for offset in (-1, 0, 1)),
            )
            for name, rows in log[log["short_file"]].groupby("list")
        ],
    )
