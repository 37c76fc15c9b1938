"""A study's results as tidy tables, all from one unchanging view of its database."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from unanchor.oversight.orderings import ordering_notes
from unanchor.oversight.quality import Quality, assess
from unanchor.results.log.columns import (
    IDS,
    PARTICIPANTS,
    QUIZ,
    RESPONSES,
    decision_columns,
    item_columns,
    merged,
)
from unanchor.results.log.records import Records, as_frame
from unanchor.store import log_rows
from unanchor.store.browsers import CONSENTING, number_browsers
from unanchor.store.conduct import Cohort, exclusion_reasons
from unanchor.store.database import Connection
from unanchor.store.outcomes import asking_to_withdraw, read_outcomes
from unanchor.store.roster import pseudonym_of
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store, open_store, read_study
from unanchor.tables.column import Column
from unanchor.tables.grid import header_key
from unanchor.tasks.interface import ExtraTable
from unanchor.tasks.registry import export_of

PEOPLE_PER_BATCH = 500


class ResultTable(NamedTuple):
    columns: list[Column]
    batches: Iterator[pd.DataFrame]
    """At least one, even when there are no rows."""

    def whole(self) -> pd.DataFrame:
        return pd.concat(self.batches, ignore_index=True)


def study_log(path: Path, mode: Mode = "live") -> pd.DataFrame:
    """The decisions, as exported."""
    with open_results(path, mode) as results:
        return results.decisions().whole()


def study_participants(path: Path, mode: Mode = "live") -> pd.DataFrame:
    """Everyone who consented, as exported."""
    with open_results(path, mode) as results:
        return results.participants().whole()


@contextmanager
def open_results(path: Path, mode: Mode = "live") -> Iterator["Results"]:
    with open_store(path) as store, store.read() as connection:
        yield Results(store, connection, mode)


def _usable(people: pd.DataFrame) -> list[int]:
    """The ids of those of these people whose answers may be used."""
    return people.index[~people["retracted"]].tolist()


class Results:
    def __init__(self, store: Store, connection: Connection, mode: Mode) -> None:
        self.mode = mode
        self.records = Records()
        self.connection = connection
        log_rows.tolerate_damaged_text(connection)
        self.study = read_study(connection)
        versions = log_rows.fingerprints_used(connection, mode)
        self.snapshots = [store.snapshot(each) for each in versions or [self.study.fingerprint]]
        """Oldest first. Live data has one; trial runs can span edits."""
        self.counts = log_rows.count_by_status(connection)
        """People, by mode and status."""
        self.outcomes = read_outcomes(connection, self.snapshots[-1], mode)
        """By participants.id, with those who declined."""
        # Nothing is exported about someone who declined.
        self._ids = log_rows.consented_ids(connection, mode)
        self._quality = self._assess(store, connection)
        self._designs = [snapshot.settings for snapshot in self.snapshots]
        self._export = export_of(self._designs)

    @property
    def notes(self) -> list[str]:
        """What a reader should know. Damage is found only as the tables are read."""
        notes = self.records.notes + ordering_notes(self.connection, self.mode)
        if asking := asking_to_withdraw(self.connection, self.mode):
            notes.append(
                "These results hold the answers of people whose request to withdraw waits for "
                f"your decision in the dashboard: {', '.join(asking.values())}."
            )
        return notes

    def tables(self, *, with_ids: bool = False) -> dict[str, ResultTable]:
        tables = {"decisions": self.decisions(), "participants": self.participants(with_ids)}
        known = {column.name: column for column in tables["decisions"].columns}
        for name, extra in self._export.tables.items():
            columns = [known[each] if isinstance(each, str) else each for each in extra.columns]
            tables[name] = self._table(name, columns, partial(self._extra_rows, extra))
        if any(design.quiz.questions or design.questionnaire for design in self._designs):
            tables["responses"] = self._table("responses", RESPONSES, self._responses)
        return tables | {"items": self.items()}

    def decisions(self) -> ResultTable:
        columns = decision_columns(self.snapshots, self._export.columns)
        return self._table("decisions", columns, self._decisions)

    def participants(self, with_ids: bool = False) -> ResultTable:
        columns = PARTICIPANTS + (IDS if with_ids else [])
        if any(design.quiz.questions for design in self._designs):
            columns += QUIZ
        columns += merged(each.column for design in self._designs for each in design.questionnaire)
        return self._table("participants", columns, self._participants)

    def items(self) -> ResultTable:
        items = [item for snapshot in self.snapshots for item in snapshot.items]
        fields = pd.DataFrame([item.fields | item.extra for item in items], dtype="str")
        known = item_columns(self._designs)
        taken = {header_key(column.name) for column in known}
        fields.columns = [
            f"{name} (shown)" if header_key(name) in taken else name for name in fields.columns
        ]
        shown = [Column(name, "text", "As participants saw it.") for name in fields.columns]
        columns = [known[0], *shown, *known[1:]]
        frame = self.records.typed("items", self._items.join(fields), columns)
        return ResultTable(columns, iter([frame]))

    def _assess(self, store: Store, connection: Connection) -> defaultdict[int, Quality]:
        """Flags for everyone; if a damaged record prevents that, for everyone else."""
        with suppress(LookupError, TypeError):
            return assess(store, connection, self.mode)
        found: defaultdict[int, Quality] = defaultdict(Quality)
        for who in self._ids:
            try:
                found |= assess(store, connection, self.mode, [who])
            except (LookupError, TypeError):
                reasons = exclusion_reasons(connection, Cohort(self.mode, [who]))
                found[who] = Quality(researcher_reason=reasons.get(who))
                pseudonym = pseudonym_of(connection, who)
                self.records.report("participants, flags", pd.Series([pseudonym]))
        return found

    @cached_property
    def _items(self) -> pd.DataFrame:
        about = ("truth", "group", "image", "image_description", "explanation")
        rows = [
            (item.id, snapshot.scores[item.id], snapshot.fingerprint, *attrgetter(*about)(item))
            for snapshot in self.snapshots
            for item in snapshot.items
        ]
        frame = pd.DataFrame(rows, columns=["item", "score", "fingerprint", *about], dtype=object)
        return frame.astype({"score": float})

    def _table(
        self, name: str, columns: list[Column], rows_of: Callable[[pd.DataFrame], pd.DataFrame]
    ) -> ResultTable:
        starts = range(0, max(len(self._ids), 1), PEOPLE_PER_BATCH)
        people = (self._people(self._ids[start : start + PEOPLE_PER_BATCH]) for start in starts)
        return ResultTable(columns, (self.records.typed(name, rows_of(p), columns) for p in people))

    def _people(self, ids: list[int]) -> pd.DataFrame:
        """By participants.id."""
        named = {"participant": "pseudonym", "list": "block", "stage": "stage", "id": "id"}
        wanted = {column.name for column in PARTICIPANTS + QUIZ + IDS}
        named |= {name: name for name in wanted & log_rows.PERSON_COLUMNS}
        people = as_frame(log_rows.people_rows(self.connection, ids, named))
        people = people.astype({"id": int, "retracted": bool}).set_index("id")
        quality = [self._quality[who] for who in people.index]
        return people.assign(
            outcome=[self.outcomes[who] for who in people.index],
            finished=people["status"] == "finished",
            reached_end=people["stage"] == "finished",
            excluded=[found.excluded for found in quality],
            exclusion_reason=[found.exclusion_reason for found in quality],
            flags=[" ".join(flag.name for flag in found.flags) for found in quality],
            flag_evidence=[" ".join(flag.evidence for flag in found.flags) for found in quality],
        )

    def _name_browsers(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Put each person's 1, 2, 3 for the random marks."""
        moved = rows.loc[rows["browser"].astype(bool), "participant_id"].unique().tolist()
        numbers = number_browsers(self.connection, moved)
        marks = zip(rows["participant_id"].tolist(), rows["browser"].tolist(), strict=True)
        named = [numbers.get(who, {CONSENTING: 1}).get(mark) for who, mark in marks]
        return rows.assign(browser=pd.array(named, dtype="Int64"))

    def _steps(self, people: pd.DataFrame) -> pd.DataFrame:
        steps = as_frame(log_rows.step_rows(self.connection, _usable(people)))
        steps = self._name_browsers(steps.astype({"participant_id": int}))
        steps = steps.rename(columns={"version": "ordering_version"})
        about = ["participant", "condition", "list", "finished", "excluded", "mode", "fingerprint"]
        steps = steps.join(people[about], on="participant_id")
        items = self._items[["fingerprint", "item", "truth", "score", "group"]]
        return self._export.annotate(steps.merge(items, on=["fingerprint", "item"], how="left"))

    def _decisions(self, people: pd.DataFrame) -> pd.DataFrame:
        steps = self._steps(people)
        decisions = steps[steps[["decision", "rating", "choice"]].notna().any(axis="columns")]
        unknown = (decisions["kind"] != "decide") & decisions["score"].isna()
        self.records.report("decisions, truth and score", decisions["participant"][unknown])
        return decisions

    def _extra_rows(self, table: ExtraTable, people: pd.DataFrame) -> pd.DataFrame:
        return table.rows(self._steps(people))

    def _responses(self, people: pd.DataFrame) -> pd.DataFrame:
        replies = as_frame(log_rows.reply_rows(self.connection, _usable(people)))
        replies = self._name_browsers(replies.astype({"participant_id": int}))
        replies = replies.rename(columns={"name": "question", "value": "answer"})
        return replies.join(people["participant"], on="participant_id")

    def _participants(self, people: pd.DataFrame) -> pd.DataFrame:
        counts = log_rows.count_decisions(self.connection, _usable(people))
        browsers = number_browsers(self.connection, _usable(people))
        replies = self._responses(people)
        quiz, closing = (replies[replies["section"] == part] for part in ("quiz", "questionnaire"))
        passed = (
            quiz["passed"].astype(bool).groupby([quiz["participant_id"], quiz["attempt"]]).all()
        )
        answers = closing.pivot(index="participant_id", columns="question", values="answer")
        start, end = (pd.to_numeric(people[at], "coerce") for at in ("consented_at", "ended_at"))
        return people.join(answers.add_prefix("q_")).assign(
            decisions=[counts.get(who, 0) for who in people.index],
            browsers=people.index.map({who: len(marks) for who, marks in browsers.items()}),
            seconds=(end - start).round(3).where(end >= start),  # the clock may have been set back
            quiz_attempts=people["quiz_attempts"].mask(people["retracted"]),
            quiz_passed=passed.groupby(level=0).last().astype(float),
        )
