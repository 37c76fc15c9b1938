"""A table of items beside the log: their truth, their score, or what to compute a score from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from unanchor.analysis.log.columns import ItemTable, LogColumns
from unanchor.analysis.log.sources import as_table
from unanchor.analysis.log.values import read_truth
from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.tables.read import Table
from unanchor.tables.table import shorten

FEWEST_OF_EACH_TRUTH = 5


@dataclass(frozen=True)
class Items:
    values: pd.DataFrame
    """Indexed by item, with `truth` and `score` where they are to be had."""
    scored_here: bool = False
    learn_scores: Callable[[Floats], Floats] | None = None
    """From each item's truth to its score, if the scores were learned from that truth."""

    def added_to(self, log: pd.DataFrame) -> pd.DataFrame:
        """The log with its items' scores, and their truth unless it has its own."""
        roles = [str(role) for role in self.values if role == "score" or role not in log]
        return log.assign(**{role: log["item"].map(self.values[role]) for role in roles})

    def scores_without(self, hidden: "pd.Series[str]") -> "pd.Series[float]":
        """The scores as they would be had these items' truth never been known."""
        if self.learn_scores is None:
            return self.values["score"]
        truth = self.values["truth"].mask(self.values.index.isin(hidden)).to_numpy()
        return pd.Series(self.learn_scores(truth), self.values.index)


def read_items(
    about: ItemTable, columns: LogColumns, log: pd.DataFrame, item_column: str, notes: list[str]
) -> Items:
    """`log` holds `item`, and `truth` and `score` if its file has them; those are preferred."""
    id_names = [about.id] if about.id else [item_column, "item", "id"]
    table = as_table(about.source, "the items", [*id_names, *about.text, *about.features])
    id_column = table.require(*id_names)
    table = replace(table, frame=table.frame.drop_duplicates())
    ids = table.frame[id_column]
    table.refuse(id_column, ids.duplicated(), "is also the id of an earlier, different item.")
    notes += table.notes + _unlisted(log["item"], ids, table)

    values = pd.DataFrame(index=pd.Index(ids))
    if "truth" in log:
        values["truth"] = log.groupby("item")["truth"].first()
    elif column := table.require(columns.truth) if columns.truth else columns.find(table, "truth"):
        values["truth"] = read_truth(table, column, columns).array
    if about.text or about.features:
        if columns.score:
            raise UnanchorError("Give --score, or compute one with --text or --features; not both.")
        return _scored(about, columns, table, values, notes)
    if about.corpus:
        raise UnanchorError("With --corpus, name the columns to score with --text or --features.")
    if "score" not in log and (
        column := table.require(columns.score) if columns.score else columns.find(table, "score")
    ):
        values["score"] = table.numbers(column).to_numpy()
    return Items(values)


def _unlisted(judged: "pd.Series[str]", ids: "pd.Series[str]", table: Table) -> list[str]:
    missing = judged[~judged.isin(ids)]
    if len(missing) == len(judged):
        raise UnanchorError(
            f'{table.path} lists none of the log\'s items, such as "{shorten(missing.iloc[0])}". '
            "Name its id column with --items-id."
        )
    if missing.empty:
        return []
    examples = ", ".join(f'"{shorten(name)}"' for name in missing.unique()[:3])
    return [
        f"{len(missing):,} rows are about items that {table.path.name} does not list, such "
        f"as {examples}. They stay in their sequences."
    ]


def _scored(
    about: ItemTable, columns: LogColumns, table: Table, values: pd.DataFrame, notes: list[str]
) -> Items:
    # These load scikit-learn, which reading a log does not otherwise need.
    from unanchor.scoring import reviews
    from unanchor.scoring.corpus import train_on_cases, train_on_corpus
    from unanchor.scoring.crossfit import cross_fit_scores
    from unanchor.scoring.scorer import Scorer
    from unanchor.scoring.tabular import feature_frame

    fields = {name: table.require(name) for name in about.text + about.features}
    if table.find(columns.truth or "truth") in fields.values():
        raise UnanchorError(f"{table.path}: the truth cannot be among the columns to score from.")
    inputs: list[str] | pd.DataFrame
    if about.features:
        inputs = feature_frame(table, fields)
    else:
        shown, blanked = reviews.shown_fields(table, fields)
        notes += reviews.blanked_note(table, int(blanked.sum()))
        inputs = reviews.joined(shown)

    if about.corpus:
        # The corpus is labelled as the items are, or else in one of the usual ways.
        truth = columns.truth and table.find(columns.truth)
        lowest, option = columns.truth_from if truth else None, "--truth-from"
        scorer: Scorer[Any]
        if isinstance(inputs, pd.DataFrame):
            scorer = train_on_cases(
                about.corpus, inputs, truth=truth, positive_from=lowest, option=option
            )
            log_odds = scorer.log_odds(inputs)
        else:
            scorer = train_on_corpus(
                about.corpus,
                columns=about.text,
                truth=truth,
                positive_from=lowest,
                exclude=inputs,
                option=option,
            )
            log_odds = scorer.log_odds(inputs)
        notes += scorer.notes
        return Items(values.assign(score=log_odds), scored_here=True)

    known = values["truth"].to_numpy() if "truth" in values else np.zeros(0)
    if not values.get("truth", pd.Series()).dropna().isin([0, 1]).all():
        raise UnanchorError("A score is learned from a yes/no truth. Add --truth-from N.")
    if min(np.sum(known == 0), np.sum(known == 1)) < FEWEST_OF_EACH_TRUTH:
        raise UnanchorError(
            f"To learn a score, at least {FEWEST_OF_EACH_TRUTH} positive and as many negative "
            "items need a truth (--truth). Or train on other examples with --corpus."
        )

    def learn_scores(truth: Floats) -> Floats:
        return cross_fit_scores(inputs, truth)

    return Items(values.assign(score=learn_scores(known)), True, learn_scores)
