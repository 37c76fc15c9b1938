"""Columns that say what came before each answer, so that a plain regression can use them."""

import pandas as pd

from unanchor.analysis.log import DecisionLog
from unanchor.analysis.models.decisions import Decisions
from unanchor.results.log import ResultTable
from unanchor.tables.column import Column

LAGS = 3
_RUN = "unbroken run"
_SITTING = Column(
    "sitting", "integer", "Numbers a person's unbroken runs of answers. Blank if not analysed."
)
_CORRECT = Column("correct", "integer", "1 if the answer is the truth; blank where not counted.")
_STRENGTH = Column("strength", "number", "The other participants' mean answer to this item.")
_STREAK = Column("streak", "integer", "How many noes came directly before, in this sitting.")


def with_lags(columns: list[Column], log: DecisionLog) -> ResultTable:
    """The decisions, with lags over the same rows, sittings and answers as the analysis uses."""
    decisions = Decisions.of(log.as_first_given().frame)
    rows = decisions.frame
    added = {_SITTING: decisions.sequence + 1, _CORRECT: decisions.correct}
    if log.answer != "choice":
        added[_STRENGTH] = _mean_of_others(rows, log.answer).round(6).to_numpy()
    if log.answer == "decision":
        added[_STREAK] = decisions.streak
    own = pd.DataFrame({column.name: values for column, values in added.items()}, rows.index)
    own = own.astype({column.name: "Int64" for column in added if column.kind == "integer"})
    table = log.with_columns(own.rename(columns={_SITTING.name: _RUN}))
    runs = table.pop(_RUN)
    # A task that numbers its own sittings does so in its other tables too.
    is_numbered = any(column.name == _SITTING.name for column in columns)
    table[_SITTING.name] = table[_SITTING.name].where(runs.notna()) if is_numbered else runs

    columns = [*(column for column in columns if column.name not in own), *added]
    lagged = [c for c in columns if c.name in (log.answer, "item", "truth", "score", "strength")]
    sittings = table.groupby(runs)
    for lag in range(1, LAGS + 1):
        for column in lagged:
            name = f"lag{lag}_{column.name}"
            source = first if (first := f"first_{column.name}") in table else column.name
            table[name] = sittings[source].shift(lag)
            meaning = f"`{source}`, {lag} back in this sitting; blank at its start."
            columns.append(Column(name, column.kind, meaning))
    return ResultTable(columns, iter([table]))


def _mean_of_others(rows: pd.DataFrame, answer: str) -> "pd.Series[float]":
    everyone = rows.groupby("item")[answer]
    own = rows.groupby(["item", "participant"])[answer]
    total = everyone.transform("sum") - own.transform("sum")
    others = everyone.transform("count") - own.transform("count")
    return total / others.where(others > 0)
