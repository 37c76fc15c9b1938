"""Qualtrics: three header rows, then a row per response with a column per question."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase

import pandas as pd

from unanchor.analysis.log import display_order
from unanchor.analysis.log.columns import MARKS, LogColumns
from unanchor.analysis.log.display_order import BLOCK, POSITION, QUESTION, Orders
from unanchor.analysis.log.phrases import flag, quoted
from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion
from unanchor.tables.grid import header_key
from unanchor.tables.read import Table
from unanchor.tables.table import as_typed

ANSWER = "answer"
UNANSWERED = "-99"
KEPT = ("ResponseId", "Status", "DistributionChannel", "participant", "condition", *MARKS)
_LOOPED = re.compile(r"([0-9]+)_(.+)")
_NO_ANSWER = re.compile(r".+_(First Click|Last Click|Page Submit|Click Count|TEXT|DO(_.+)?)")


def is_wide(table: Table) -> bool:
    top = table.frame.head(2)
    return bool(top.iloc[:, 0].str.contains("ImportId").any()) or (
        "ResponseId" in top and header_key(top["ResponseId"].iloc[0]) == "responseid"
    )


def lengthen(table: Table, columns: LogColumns) -> tuple[Table, LogColumns]:
    """One row per question, placed by the display order or else by the order of the columns."""
    table, texts = _without_headers(table)
    orders = display_order.read_orders(table)
    typed = getattr(columns, columns.answer)
    questions, are_listed = _questions(table, typed, orders)
    if (stem := (columns.position or "").removesuffix("_DO")) in orders:
        orders, columns = {stem: orders[stem]}, replace(columns, position=None)
    order_is_given = columns.file_order or columns.position
    places = display_order.places({} if order_is_given else orders, questions, texts)
    placed = set(places[QUESTION].unique())
    unplaced = [name for name in questions if name not in placed]
    if placed and not are_listed:
        # A pattern such as Q* also fits the question about consent.
        questions, unplaced = [name for name in questions if name in placed], []
    notes = [*table.notes, f"The answers are those to {quoted(questions, 8)}."]
    if unplaced:
        notes += [] if order_is_given else [_assume_column_order(table, unplaced, orders)]
        everyone = pd.DataFrame({"row": table.frame.index})
        places = pd.concat([places, everyone.merge(_in_column_order(unplaced), "cross")])

    added = _answers(table, questions, places)
    for name in columns.named:
        if name != typed and not table.find(name):
            added = _with_loop_field(added, table, name)
    wanted = [*KEPT, *columns.named, *(name.split(".")[0] for name in columns.named)]
    kept = list(dict.fromkeys(filter(None, map(table.find, wanted))))
    labels = table.labels | {ANSWER: table.labels.get(questions[0], {})}
    table = replace(table, notes=notes, labels=labels)
    return table.lengthened(pd.Index(added.pop("row")), kept, added), replace(
        columns.naming({columns.answer: ANSWER}),
        position=columns.position or POSITION,
        item=QUESTION if columns.item is None else columns.item,
        sequence=(*columns.sequence, *[BLOCK] * (added[BLOCK].nunique() > 1)),
        file_order=False,
    )


def _answers(table: Table, questions: list[str], places: pd.DataFrame) -> pd.DataFrame:
    """A row for each question that someone was shown or answered."""
    wide = table.frame[questions].assign(row=table.frame.index)
    long = wide.melt("row", var_name=QUESTION, value_name=ANSWER).sort_values("row", kind="stable")
    long = long.merge(places, "left", ["row", QUESTION]).astype({POSITION: "Int64"})
    long = long[long[POSITION].notna() | (long[ANSWER] != "")]
    # Qualtrics offers this code for "seen but not answered", though a slider may really reach it.
    if not long[ANSWER].str.fullmatch(r"-(?:[1-8][0-9]|9[0-8])").any():
        long[ANSWER] = long[ANSWER].replace(UNANSWERED, "")
    return long


def _without_headers(table: Table) -> tuple[Table, "pd.Series[str]"]:
    """Also returns the questions' texts, which are the second header row."""
    frame = table.frame
    import_ids = frame.iloc[:, 0].str.contains("ImportId")
    texts = import_ids.shift(-1, fill_value=False)
    if (column := table.find("ResponseId")) and frame[column].str.startswith("R_").any():
        texts |= ~import_ids & frame[column].str.fullmatch(r"[^0-9_]+")
    if (texts | import_ids).all():
        raise UnanchorError(f"{table.path} holds no responses yet.")
    first = frame[texts].iloc[0] if texts.any() else pd.Series("", frame.columns)
    return replace(table, frame=frame[~(texts | import_ids)]), first


def _questions(table: Table, typed: str | None, orders: Orders) -> tuple[list[str], bool]:
    """The columns of answers, and whether each was named in full.

    A block that was copied for another condition repeats its questions' names.
    """
    tags = {column: as_typed(column) for column in table.frame.columns}
    names = [name for name in dict.fromkeys(tags.values()) if not _NO_ANSWER.fullmatch(name)]
    looped = {name: match[2] for name in names if (match := _LOOPED.fullmatch(name))}
    parts = [part.strip() for part in typed.split(",")] if typed else []
    chosen: set[str] = set()
    for part in parts:
        if not (fitting := _fitting(part, names, orders)):
            advice = suggestion(part, [looped.get(name, name) for name in names], most=60)
            raise UnanchorError(f'{table.path} has no question "{part}". {advice}')
        chosen.update(fitting)
    if not parts:
        chosen = {name for order in orders.values() for name in order["shown"].unique()}
        if len(chosen.intersection(names)) < 2 and len(set(looped.values())) == 1:
            chosen = set(looped)
    if len(chosen := chosen.intersection(names)) < 2:
        example = flag("decision", next(iter(looped.values()), "Q1,Q2,Q3"))
        raise UnanchorError(
            f"{table.path}: name all the questions that each person judged, as in {example}. A "
            "range such as Q1:Q20, a pattern such as 'face*', or the name of a looped or matrix "
            "question stands for several."
        )
    return [column for column, tag in tags.items() if tag in chosen], len(parts) == len(chosen)


def _fitting(part: str, names: list[str], orders: Orders) -> list[str]:
    if (stem := part.removesuffix("_DO")) != part and stem in orders:
        return list(orders[stem]["shown"].unique())
    lowered, part = [name.lower() for name in names], part.lower()
    if part in lowered:
        return [names[lowered.index(part)]]
    if len(ends := re.split(r":|\.\.|-", part)) == 2 and set(ends) <= set(lowered):
        first, last = sorted(map(lowered.index, ends))
        return names[first : last + 1]
    numbered = re.compile(rf"[0-9]+_{re.escape(part)}|{re.escape(part)}_?[0-9]+")
    return [n for n in names if numbered.fullmatch(n.lower()) or fnmatchcase(n.lower(), part)]


def _in_column_order(questions: list[str]) -> pd.DataFrame:
    """A new block begins where loops are counted afresh, or names are used again."""
    loops = pd.Series([int(m[1]) if (m := _LOOPED.fullmatch(name)) else 0 for name in questions])
    uses = loops.groupby(list(map(as_typed, questions))).cumcount()
    blocks = ((loops.diff() < 0) | (uses.diff() > 0)).cumsum().astype(str)
    return pd.DataFrame({QUESTION: questions, POSITION: loops.index + 1, BLOCK: blocks})


def _assume_column_order(table: Table, questions: list[str], orders: Orders) -> str:
    shuffled = display_order.shuffled_flow(orders)
    if shuffled and not all(map(_LOOPED.fullmatch, questions)):
        raise UnanchorError(
            f'{table.path}: "{shuffled}_DO" shows that blocks were shuffled, but not which '
            f"block holds {quoted(questions, 3)}. Rename each question after its block; or, if "
            "they were shown in the order of their columns, add --file-order."
        )
    return (
        f"No display order covers {quoted(questions, 3)}, so the order of the columns is used. If "
        "they were shuffled, that is wrong: export the viewing order too, or for a loop name the "
        "question that stores its number with --position."
    )


def _with_loop_field(added: pd.DataFrame, table: Table, name: str) -> pd.DataFrame:
    """Another question of the same loop, such as one that stores the stimulus."""
    loops = added[QUESTION].str.partition("_")[0]
    own = {loop: column for loop in loops.unique() if (column := table.find(f"{loop}_{name}"))}
    if not own:
        return added
    cells = pd.concat({loop: table.frame[column] for loop, column in own.items()})
    return added.assign(**{name: cells.reindex(list(zip(loops, added["row"], strict=True))).array})
