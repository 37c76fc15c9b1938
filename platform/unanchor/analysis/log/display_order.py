"""The order in which Qualtrics showed each person the questions."""

import re

import pandas as pd

from unanchor.tables.grid import header_key
from unanchor.tables.read import Table
from unanchor.tables.table import as_typed

QUESTION, POSITION, BLOCK = "question", "display position", "display block"
# `Block_DO` lists what was shown, joined by bars. Or each `Block_DO_Q1` holds one place.
ORDER_COLUMN = re.compile(r"(.+?)_DO(?:_(.+))?")
Orders = dict[str, pd.DataFrame]
"""By what was shuffled: each `row`, what it was `shown`, and at which position."""


def read_orders(table: Table) -> Orders:
    parts: dict[str, list[pd.DataFrame]] = {}
    for name in table.frame.columns:
        if match := ORDER_COLUMN.fullmatch(as_typed(name)):
            cells = table.frame[name][table.frame[name] != ""]
            if match[2]:
                places = pd.to_numeric(cells, errors="coerce").dropna()
                shown = pd.Series(match[2], places.index)
            else:
                shown = cells.str.split("|").explode()
                places = shown.groupby(level=0).cumcount() + 1
            part = {"row": shown.index, "shown": shown.to_numpy(), POSITION: places.to_numpy()}
            parts.setdefault(match[1], []).append(pd.DataFrame(part))
    return {stem: pd.concat(own) for stem, own in parts.items()}


def shuffled_flow(orders: Orders) -> str | None:
    """A randomiser in the survey's flow that showed someone more than one block."""
    flows = (s for s, order in orders.items() if s[:3] == "FL_" and (order[POSITION] > 1).any())
    return next(flows, None)


def places(orders: Orders, questions: list[str], texts: "pd.Series[str]") -> pd.DataFrame:
    """Each row's place for each question that an order covers. `texts` has every column's."""
    columns = ["row", QUESTION, POSITION, BLOCK]
    asked = [name for name in texts.index if not ORDER_COLUMN.fullmatch(as_typed(name))]
    stems = {*asked, *(name.rpartition("_")[0] for name in asked)}
    found = []
    # The innermost order counts: a matrix's, then a block's, then the flow's.
    for stem in sorted(orders, key=lambda stem: (stem not in stems, stem.startswith("FL_"))):
        shown = {header_key(name): name for name in orders[stem]["shown"].unique()}
        pairs = [
            (shown[key], question)
            for question in questions
            for key in map(header_key, _known_as(question, texts[question], stem, stem in stems))
            if key in shown
        ]
        if len({name for name, _ in pairs}) > 1:
            matched = orders[stem].merge(pd.DataFrame(pairs, columns=["shown", QUESTION]))
            found.append(matched.assign(**{BLOCK: stem})[columns])
    whole = pd.concat(found) if found else pd.DataFrame(columns=columns)
    return whole.drop_duplicates(["row", QUESTION]).astype({"row": int})


def _known_as(question: str, text: str, stem: str, stem_is_question: bool) -> list[str]:
    question = as_typed(question)
    if not stem_is_question:
        # The question's name, its loop's number, or the matrix or block that it is named after.
        return [question, question.partition("_")[0], question.rpartition("_")[0]]
    if question.startswith(f"{stem}_"):
        return [question.removeprefix(f"{stem}_"), text.rpartition(" - ")[2]]
    return []  # The order of another question's options.
