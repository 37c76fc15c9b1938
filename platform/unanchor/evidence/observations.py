"""A table of observations: log-likelihood ratios as given, or texts for a scorer to weigh."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.evidence.reader import MAX_MAGNITUDE
from unanchor.scoring import reviews
from unanchor.tables.read import Table, read_table

TOTALS = ("total", "totals", "grand total", "sum")


@dataclass(frozen=True)
class Observations:
    ids: list[str]
    llrs: Floats
    notes: list[str]


def read_ratios(path: Path, *, item: str | None = None, llr: str = "llr") -> Observations:
    table = _read(path, [item or "item", llr])
    try:
        column = table.require(llr)
    except UnanchorError as error:
        raise UnanchorError(
            f"{error} Name the column of ratios with --llr, or score texts with --train."
        ) from None
    llrs = table.numbers(column)
    table.refuse(column, llrs.isna(), "is no log-likelihood ratio, and every row needs one.")
    table.refuse(column, llrs.abs() > MAX_MAGNITUDE, f"is beyond ±{MAX_MAGNITUDE:g}.")
    ids = _read_ids(table, item)
    if ids[-1].lower().strip(":") in TOTALS and abs(llrs.iloc[-1] - llrs.iloc[:-1].sum()) < 0.01:
        cause = "is the sum of the rows above, and no observation. Delete that row."
        raise UnanchorError(table.describe(column, llrs.index[-1:], cause))
    return Observations(ids, np.asarray(llrs, dtype=float), table.notes)


def score_texts(
    path: Path,
    corpus: Path,
    *,
    item: str | None = None,
    text: Sequence[str] = (),
    truth: str | None = None,
    positive_from: float | None = None,
) -> Observations:
    """Weigh each row's text with a scorer that is trained and calibrated on `corpus`."""
    from unanchor.scoring.corpus import USUAL_TEXT, train_on_corpus

    table = _read(path, [item or "item", *reviews.all_spellings(text or USUAL_TEXT)])
    names = text or [name for name in USUAL_TEXT if table.find(*reviews.spellings(name))]
    columns = {name: table.require(*reviews.spellings(name)) for name in names or ["text"]}
    fields, blanked = reviews.shown_fields(table, columns)
    blank = (fields == "").all(axis="columns")
    table.refuse(list(columns.values())[-1], blank, "leaves this row with no text to score.")
    ids, texts = _read_ids(table, item), reviews.joined(fields)
    scorer = train_on_corpus(
        corpus,
        columns=list(columns),
        truth=truth,
        positive_from=positive_from,
        exclude=texts,
        option="--positive-from",
    )
    llrs = scorer.log_odds(texts)
    if not llrs.any():
        raise UnanchorError(f"{corpus}: the scorer learned nothing from it. Give more examples.")
    notes = [*table.notes, *reviews.blanked_note(table, int(blanked.sum())), *scorer.notes]
    if scorer.held_out_:
        notes.append(f"The scorer, held out on {corpus}: {scorer.held_out_}.")
    return Observations(ids, llrs, notes)


def _read(path: Path, expected: Sequence[str]) -> Table:
    table = read_table(path, expected=expected)
    if table.frame.empty:
        raise UnanchorError(f"{path} holds no observations.")
    return table


def _read_ids(table: Table, typed: str | None) -> list[str]:
    column = table.require(typed) if typed else table.find("item", "id")
    if column is None:
        table.notes.append(f'{table.path} has no column "item", so row numbers stand for ids.')
        return [str(row) for row in table.frame.index]
    ids = table.frame[column]
    table.refuse(column, ids == "", "is no id, and every row needs one.")
    table.refuse(column, ids.duplicated(), "is the id of an earlier row too.")
    return ids.tolist()
