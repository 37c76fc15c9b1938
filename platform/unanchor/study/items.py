"""A study's items, read from its items file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from unanchor.errors import UnanchorError
from unanchor.responses.binary import Binary
from unanchor.responses.kind import Judgement, Value
from unanchor.scoring.reviews import blanked_note, readable, shown_fields
from unanchor.study.images import image_path, image_problems
from unanchor.study.item import Item
from unanchor.study.item_columns import (
    USUAL_IDS,
    ColumnFinder,
    ItemColumns,
    expected_columns,
    key_problem,
)
from unanchor.study.settings import Design
from unanchor.study.settings.items import MAX_ITEMS, ItemsSettings, ScorerSettings
from unanchor.tables.limits import MEGABYTE, TooLarge
from unanchor.tables.read import is_text, read_table
from unanchor.tables.sampling import sample_rows
from unanchor.tables.table import Table

MAX_FILE_BYTES = 200 * MEGABYTE
MAX_ITEM_CHARACTERS = 50_000
MAX_ALL_CHARACTERS = 100_000_000
MAX_ID_CHARACTERS = 200
_YES_OR_NO = Binary()


@dataclass(frozen=True)
class ItemSet:
    items: list[Item]
    notes: list[str]
    table: Table
    """The items' rows, in the same order."""
    columns: ItemColumns
    positive: list[int | None]
    """Each item's truth as 1 or 0, which is what a scorer learns from."""


def load_study_items(root: Path, design: Design) -> ItemSet:
    shows = {name: condition.show for name, condition in design.condition.items()}
    return load_items(
        root,
        design.items_with_threshold,
        design.scorer,
        kind=design.response.answer_kind,
        shows={f"condition.{name}.show": show for name, show in shows.items() if show is not None},
        keep=[*design.practice.items, *design.gold.items],
    )


def load_items(
    root: Path,
    settings: ItemsSettings,
    scorer: ScorerSettings | None = None,
    *,
    kind: Judgement = _YES_OR_NO,
    shows: Mapping[str, list[str]] | None = None,
    keep: Collection[str] = (),
) -> ItemSet:
    """Raises one error with every problem found, among them those of the scorer's keys.

    `shows` holds the conditions' `show`, by key. `keep` holds the ids of the items that are set
    aside: no sample leaves them out, and no scorer learns from them.
    """
    path, expected = root / settings.file, expected_columns(settings)
    try:
        table = read_table(
            path, expected=expected, sampling=bool(settings.sample), max_bytes=MAX_FILE_BYTES
        )
    except UnanchorError as error:
        can_sample = isinstance(error, TooLarge) and is_text(path) and not settings.sample
        advice = " Set items.sample to draw from its start." if can_sample else ""
        raise UnanchorError(key_problem(root, "items.file", f"{error}{advice}")) from None
    finder = ColumnFinder(root, table)
    columns = finder.for_items(settings)
    extra_columns = finder.for_conditions(shows or {}, columns)
    finder.for_scorer(scorer or ScorerSettings(), columns.truth)
    problems = finder.problems
    if table.frame.empty:
        problems.append(f"{table.path} has a header but no items.")
    if len(table.frame) > MAX_ITEMS and not settings.sample:
        raise UnanchorError(
            *problems,
            f"{table.path} has {len(table.frame):,} rows, and a study holds at most "
            f"{MAX_ITEMS:,} items. Set items.sample = 1000 to draw some at random.",
        )
    # Numbered before any row is left out, so that an id finds its row in the file.
    numbers = pd.Series(range(1, len(table.frame) + 1), index=table.frame.index).astype("str")
    ids = table.frame[columns.id] if columns.id else numbers
    is_kept = ids.isin(keep)
    fields, blanked = shown_fields(table, columns.shown)
    notes = list(table.notes)
    if not columns.id and (unused := table.find(*USUAL_IDS)):
        notes.append(
            f'{table.path}: "{unused}" has blanks or repeats, so items are numbered by row.'
        )
    rows = _rows_to_use(table, fields, columns, settings, is_kept, notes, problems)
    table, fields = replace(table, frame=table.frame.loc[rows]), fields.loc[rows]
    notes += blanked_note(table, int(blanked[rows].sum()))
    extra, _ = shown_fields(table, extra_columns)

    truth = _read_truth(table, columns.truth, kind, settings.positive_from, problems)
    positive = [
        None if value is None else kind.as_decision(value, settings.positive_from)
        for value in truth
    ]
    if columns.truth:
        notes += _truth_notes(table, truth, positive)
    # Often only the few practice and gold items have a truth, which is too little to learn from.
    positive = [None if kept else sign for sign, kept in zip(positive, is_kept[rows], strict=True)]
    texts = {column: fields[name] for name, column in columns.shown.items()}
    texts |= {column: extra[name] for name, column in extra_columns.items()}
    texts |= {c: table.frame[c] for c in (columns.image_description, columns.explanation) if c}
    problems += _id_problems(table, columns) + _size_problems(table, texts)
    if columns.image:
        problems += image_problems(root, table, columns.image)
        if not settings.image_description:
            notes.append("Without items.image_description, screen readers cannot read images.")
    if problems:
        raise UnanchorError(*problems)

    def cells(column: str | None) -> "pd.Series[str]":
        return table.frame[column] if column else pd.Series("", index=rows, dtype="str")

    items = [
        Item(
            id=name,
            fields=dict(zip(columns.shown, shown, strict=True)),
            truth=label,
            group=group or None,
            image=image_path(image) if image else None,
            image_description=description or None,
            explanation=explanation or None,
            extra=dict(zip(extra_columns, further, strict=True)),
        )
        for name, shown, further, label, group, image, description, explanation in zip(
            ids[rows].tolist(),
            fields.to_numpy().tolist(),
            extra.to_numpy().tolist(),
            truth,
            cells(columns.group).tolist(),
            cells(columns.image).tolist(),
            readable(cells(columns.image_description)).tolist(),
            readable(cells(columns.explanation)).tolist(),
            strict=True,
        )
    ]
    # Notes are stored and exported, so they must not depend on where the folder is.
    notes = [note.replace(str(path), settings.file) for note in notes]
    return ItemSet(items, notes, table, columns, positive)


def _rows_to_use(
    table: Table,
    fields: pd.DataFrame,
    columns: ItemColumns,
    settings: ItemsSettings,
    kept: "pd.Series[bool]",
    notes: list[str],
    problems: list[str],
) -> pd.Index:
    rows = table.frame.index
    # With a column missing, rows may only seem to be empty.
    if not problems:
        visible = (fields != "").any(axis="columns")
        if columns.image:
            visible |= table.frame[columns.image] != ""
        empty, rows = rows[~visible], rows[visible]
        if rows.empty:
            problems.append(f"{table.path}: the columns in items.show are blank in every row.")
        elif len(empty):
            notes.append(
                f"{table.path}: left out the rows with nothing to show ({len(empty):,}; the first "
                f"is row {empty[0]})."
            )
    if settings.sample and len(rows) > settings.sample:
        groups = table.frame[columns.group][rows] if columns.group else None
        available, drawn = len(rows), sample_rows(rows, settings.sample, groups)
        rows = rows[rows.isin(drawn) | kept[rows]]
        notes.append(f"{table.path}: drew {len(rows):,} of {available:,} items.")
        if rows.empty:
            problems.append(f"{table.path}: every group is larger than items.sample.")
    return rows


def _read_truth(
    table: Table, column: str | None, kind: Judgement, yes_from: float | None, problems: list[str]
) -> list[Value | None]:
    if column and not table.frame.empty:
        try:
            return kind.read_truth(table, column, yes_from)
        except UnanchorError as error:
            problems += error.problems
    return [None] * len(table.frame)


def _truth_notes(table: Table, truth: list[Value | None], positive: list[int | None]) -> list[str]:
    notes = []
    if unknown := truth.count(None):
        notes.append(f"{table.path}: no truth for {unknown:,} of {len(truth):,} items.")
    if len(signs := {*positive} - {None}) == 1:
        sign = "positive" if 1 in signs else "negative"
        notes.append(f"{table.path}: every item with a truth is {sign}. Is positive_from right?")
    return notes


def _id_problems(table: Table, columns: ItemColumns) -> list[str]:
    problems = []
    for column in filter(None, [columns.id, columns.group]):
        names = table.frame[column]
        checks = {
            "is blank, and every item needs one.": names == "",
            f"is over the limit of {MAX_ID_CHARACTERS} characters.": (
                names.str.len() > MAX_ID_CHARACTERS
            ),
            "holds a line break or another control character.": names.str.contains(r"[\x00-\x1f]"),
        }
        if column == columns.id:
            checks["is the id of an earlier row too."] = names.duplicated() & (names != "")
        problems += [
            table.describe(column, names.index[wrong], cause)
            for cause, wrong in checks.items()
            if wrong.any()
        ]
    return problems


def _size_problems(table: Table, texts: Mapping[str, "pd.Series[str]"]) -> list[str]:
    lengths = pd.DataFrame({column: cells.str.len() for column, cells in texts.items()})
    sizes = lengths.sum(axis="columns")
    problems = []
    if len(long := sizes.index[sizes > MAX_ITEM_CHARACTERS]):
        cause = f"takes its item over the limit of {MAX_ITEM_CHARACTERS:,} characters."
        problems.append(table.describe(str(lengths.loc[long[0]].idxmax()), long, cause))
    if sizes.sum() > MAX_ALL_CHARACTERS:
        problems.append(
            f"{table.path}: together the items are over the limit of {MAX_ALL_CHARACTERS:,} "
            "characters. Set items.sample to use fewer."
        )
    return problems
