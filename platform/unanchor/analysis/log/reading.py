"""Reading a log whose columns and values have to be worked out from text."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from unanchor.analysis.log import doubts, non_answers
from unanchor.analysis.log.columns import (
    ANSWERS,
    MARKS,
    OPTIONAL,
    ROLES,
    ItemTable,
    LogColumns,
    Source,
)
from unanchor.analysis.log.decision_log import DecisionLog, label_of
from unanchor.analysis.log.items import read_items
from unanchor.analysis.log.order import drop_repeats, into_sequences, without_practice
from unanchor.analysis.log.phrases import flag, quoted
from unanchor.analysis.log.positions import Positions, as_seconds, read_positions
from unanchor.analysis.log.roles import (
    find_columns,
    find_task,
    is_own_export,
    no_column,
    with_answer_named,
    with_files_as_people,
    with_nested_columns,
)
from unanchor.analysis.log.selection import (
    ANY_VALUE,
    filtered,
    without,
    without_blanks,
    without_copied_files,
)
from unanchor.analysis.log.sources import as_table, with_file_column
from unanchor.analysis.log.spellings import folded, merged_ids, read_conditions, variants
from unanchor.analysis.log.tools import TOOLS, one_row_per_answer, recognise, with_usual_names
from unanchor.analysis.log.values import matching, read_answers, read_truth, with_both_labels
from unanchor.errors import UnanchorError
from unanchor.tables.grid import header_key
from unanchor.tables.limits import MAX_COLUMNS, MAX_WIDE_COLUMNS
from unanchor.tables.nested import unwrapped
from unanchor.tables.numbers import present
from unanchor.tables.read import Table


def read_log(
    source: Source,
    columns: LogColumns | None = None,
    items: ItemTable | None = None,
) -> DecisionLog:
    """Read files, a folder or a frame. Whatever is dropped or assumed is told in `notes`."""
    reader = _Reader(source, columns or LogColumns())
    reader.find_columns(items is not None)
    answers = reader.choose_rows()
    frame, positions = reader.place(answers)
    frame = reader.describe_items(frame, merge_ids=items is None)
    table, columns, names, notes = reader.table, reader.columns, reader.names, reader.notes
    known_items = read_items(items, columns, frame, names["item"], notes) if items else None
    if known_items:
        frame = known_items.added_to(frame)

    seconds = positions.seconds
    if reader.is_own:
        frame = without_practice(frame.join(table.frame.filter(["role"])), notes)
        if columns.pause_minutes and "answered_at" in table.frame:
            seconds = as_seconds(table.times("answered_at"))
    compared = replace(table, frame=table.frame.drop(columns=reader.file_column or []))
    frame = drop_repeats(
        frame, compared, names[columns.answer], positions.seconds is not None, notes
    )
    frame = into_sequences(frame, seconds, columns.pause_minutes, notes)
    reader.refuse_senseless_order(frame)
    frame = reader.without_misnamed(frame.dropna(axis="columns", how="all"))
    frame = _with_other_columns(
        frame, table, {names[role] for role in ROLES if role in names}, notes
    )
    is_frame = isinstance(source, pd.DataFrame)
    return DecisionLog(
        frame=frame,
        source=source if isinstance(source, pd.DataFrame) and not columns.tool else reader.whole,
        path=table.path,
        title="Decision log" if is_frame else table.path.resolve().name,
        names=names,
        answer=columns.answer,
        is_ordered=columns.file_order or "position" in names,
        task=columns.task or find_task(table),
        notes=notes,
        label=label_of(frame),
        items=known_items,
    )


class _Reader:
    """The steps of `read_log`, and what they have found so far."""

    def __init__(self, source: Source, columns: LogColumns) -> None:
        columns.refuse_contradictions()
        expected = [name for tool in TOOLS.values() for name in tool.known_by]
        if not columns.tool:
            expected += [*columns.named, *ROLES]
        table = as_table(
            source, "the log", expected, MAX_WIDE_COLUMNS if columns.tool else MAX_COLUMNS
        )
        if table.frame.empty:
            raise UnanchorError(f"{table.path} holds no decisions yet.")
        are_several = table.origins is not None
        table, self.columns = one_row_per_answer(table, columns)
        self.file_column = None
        if are_several:
            table, self.file_column = with_file_column(table)
        self.whole = self.table = table
        self.is_own = is_own_export(table)
        self.tool = recognise(table)
        self.notes = list(table.notes)
        self.names: dict[str, str] = {}
        self.typed = {role for role in ROLES if getattr(self.columns, role)}

    @property
    def all_are_decisions(self) -> bool:
        """Whether the user has said so with `--where COLUMN=*`, for any column but the answers'."""
        whole = [f.column for f in self.columns.filters if f.equal and f.value == ANY_VALUE]
        return any(self.table.require(name) != self.names[self.columns.answer] for name in whole)

    @contextmanager
    def _reading(self, role: str) -> Iterator[None]:
        """A column that has its job only by its name may be meant for something else."""
        try:
            yield
        except UnanchorError as error:
            if role in self.typed or self.is_own or header_key(self.names[role]) != role:
                raise
            way = f"To go without a {role}, add --{role} ''."
            if role == "position" and self.columns.needs_order:
                way = "If it is not the order, name another with --position, or add --file-order."
            raise UnanchorError(f"{error} {way}") from None

    def find_columns(self, has_item_table: bool) -> None:
        columns = with_usual_names(self.columns, self.table, self.tool)
        table = with_nested_columns(self.table, columns)
        columns = with_answer_named(columns, table)
        table, self.columns = with_files_as_people(table, columns, self.file_column)
        self.names = find_columns(table, self.columns, has_item_table)
        if self.file_column:
            # A person's own file may name them on one row only, or not at all.
            files, ids = table.frame[self.file_column], table.frame[self.names["participant"]]
            by_file = ids.mask(ids == "").groupby(files)
            only = by_file.transform("first").fillna(files)
            ids = ids.mask(by_file.transform("nunique") <= 1, only)
            table = table.with_cells({self.names["participant"]: ids})
        self.table = table

    def choose_rows(self) -> pd.Series:
        """Keep the rows that hold someone's answer, and return the answers."""
        table, notes = self.table, self.notes
        who, column = self.names["participant"], self.names[self.columns.answer]
        table = filtered(table, self.columns.filters, notes)
        chosen = {table.require(each.column) for each in self.columns.filters}
        for name, value in self.tool.no_answers.items():
            if name in table.frame and name not in chosen and value not in self.columns.no:
                why = f'whose "{name}" is "{value}"'
                table = without(table, matching(table, name, [value]), why, notes)
        table = without_blanks(table, who, table.frame[who] == "", notes)
        if self.file_column and self.file_column != who:
            table = without_copied_files(table, table.frame[who], self.file_column, notes)

        if not self.is_own:
            wrapped = filter(None, (column, self.names.get("truth")))
            table = table.with_cells({name: unwrapped(table.frame[name]) for name in wrapped})
        self.columns = with_both_labels(table, column, self.columns)
        answers = read_answers(table, column, self.columns)
        if self.columns.yes or self.columns.no:
            others = present(table.words(column)[answers.isna()])
            why = f'whose "{column}" is neither a yes nor a no: {quoted(others.unique())}'
            table = without(table, table.frame.index.to_series().isin(others.index), why, notes)
        table = without_blanks(table, column, answers[table.frame.index].isna(), notes)
        answers = answers[table.frame.index]
        if self.file_column:
            files = self.whole.frame[self.file_column].drop_duplicates()
            if len(unused := files[~files.isin(table.frame[self.file_column].unique())]):
                notes.append(f"Some files gave no decision, among them {quoted(unused)}.")
        if not self.is_own:
            self._refuse_non_answers(table, answers)
        self.table = table
        return answers.astype(int) if self.columns.answer == "decision" else answers

    def _refuse_non_answers(self, table: Table, answers: pd.Series) -> None:
        item, column = self.names.get("item"), self.names[self.columns.answer]
        chosen = {table.require(each.column) for each in self.columns.filters if each.equal}
        if not self.all_are_decisions:
            non_answers.refuse_events(
                table, answers, {*self.names.values()} - {item} | chosen, item
            )
        if self.columns.reads_numbers and column not in chosen:
            non_answers.refuse_codes_for_missing(table, column)

    def place(self, answers: pd.Series) -> tuple[pd.DataFrame, Positions]:
        """Who gave each answer, in which sitting and where in it."""
        table, who = self.table, self.names["participant"]
        if column := self.names.get("position"):
            with self._reading("position"):
                positions = read_positions(table, column, table.frame[who])
            self.table = table = without_blanks(table, column, positions.values.isna(), self.notes)
        else:
            positions = Positions(table.frame.index.to_series().astype(float))
        frame = pd.DataFrame(
            {"participant": table.frame[who], "sequence": 0, "position": positions.values},
            table.frame.index,
        ).assign(**{self.columns.answer: answers})
        sittings = self._sitting_columns(frame)
        if self.file_column and self.file_column != who and positions.seconds is None:
            sittings.append(self.file_column)
        if sittings:
            self.names["sequence"] = ", ".join(sittings)
            labels = [folded(table.frame[name], marks=False) for name in sittings]
            frame["sequence"] = frame.groupby(labels).ngroup()
        if not self.is_own and who != self.file_column:
            slots = frame[["sequence", "position"]]
            frame["participant"] = merged_ids(
                frame["participant"], slots, "Participants", self.notes
            )
        return frame, positions

    def _sitting_columns(self, frame: pd.DataFrame) -> list[str]:
        for name in filter(None, self.columns.sequence):
            if not self.table.find(name):
                raise UnanchorError(no_column(self.table, name))
        if self.columns.sequence:
            return [self.table.require(name) for name in self.columns.sequence if name]
        if self.is_own and "position_in_sitting" in self.table.frame:
            return ["sitting"]
        if not (column := self.columns.find(self.table, "sequence")):
            return []
        if self.is_own or doubts.comes_in_runs(frame, self.table.frame[column]):
            return [column]
        as_in_file = frame.assign(position=frame.index)
        if doubts.comes_in_runs(as_in_file, self.table.frame[column]):
            raise UnanchorError(
                f'{self.table.path}: does "{column}" tell sittings apart? Its rows stand together, '
                f"but their positions interleave. If so, add {flag('sequence', column)}; if not, "
                "--sequence ''."
            )
        self._ignore("sequence", column, "its values are scattered among a person's decisions")
        return []

    def describe_items(self, frame: pd.DataFrame, merge_ids: bool) -> pd.DataFrame:
        table, names = self.table, self.names
        frame["condition"] = read_conditions(table, names.get("condition"), self.notes)
        if "item" in names:
            frame["item"] = table.frame[names["item"]]
            if merge_ids and not self.is_own:
                frame["item"] = merged_ids(
                    frame["item"], frame[["participant"]], "Items", self.notes
                )
        if "truth" in names:
            with self._reading("truth"):
                frame["truth"] = read_truth(table, names["truth"], self.columns)
        if "score" in names:
            with self._reading("score"):
                frame["score"] = table.numbers(names["score"])
        if "choice" in frame and not self.is_own:
            labels = frame.filter(["choice", "truth"])
            usual = variants(pd.concat([labels[name] for name in labels]), marks=False)
            frame = frame.assign(**{str(name): labels[name].replace(usual) for name in labels})
        return frame

    def refuse_senseless_order(self, frame: pd.DataFrame) -> None:
        if self.is_own:
            return
        if self.columns.file_order:
            doubts.refuse_sorted_answers(frame, self.table, self.columns.answer)
        item = self.names.get("item")
        if self.columns.needs_order and item and not self.all_are_decisions:
            doubts.refuse_several_rows_a_decision(frame, self.table, item)

    def without_misnamed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Take a job from a column that has it only by its name, if the result makes no sense."""
        by_name = set() if self.is_own else self.names.keys() - self.typed
        if "rating" in by_name and doubts.share_between_items(frame, "rating") == 1:
            raise UnanchorError(
                f'{self.table.path}: "{self.names["rating"]}" is the same whoever judged an item, '
                "so it seems to be no answer. Name the answers with --decision, --rating or "
                "--choice."
            )
        if "score" in by_name and "score" in frame and (why := doubts.why_no_score(frame)):
            self._ignore("score", self.names.pop("score"), why)
            frame = frame.drop(columns="score")
        by_sitting = frame.assign(participant=frame["sequence"])
        if "condition" in by_name and not doubts.comes_in_runs(by_sitting, frame["condition"]):
            self._ignore("condition", self.names.pop("condition"), "it changes from item to item")
            frame = frame.assign(condition=read_conditions(self.table, None, self.notes))
        return frame

    def _ignore(self, role: str, column: str, why: str) -> None:
        self.notes.append(
            f'Column "{column}" is not taken for the {role}, because {why}. To use it all the '
            f"same, add {flag(role, column)}."
        )


def _with_other_columns(
    frame: pd.DataFrame, table: Table, used: set[str], notes: list[str]
) -> pd.DataFrame:
    for mark in MARKS:
        if (column := table.find(mark)) and column not in used:
            try:
                frame[mark] = table.yes_no(column) == 1
            except UnanchorError:
                notes.append(f'Column "{column}" is ignored, because it is not yes or no.')
    # Stars in a `rating` column may stand beside decisions, but the first kind is the answer.
    earlier_kinds = takewhile(lambda kind: kind not in frame, ANSWERS)
    taken = {*used, *frame, *earlier_kinds, *OPTIONAL, *MARKS}
    return frame.join(table.frame[[name for name in table.frame if name not in taken]])
