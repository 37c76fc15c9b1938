"""A study folder as a decision log, and its analysis."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from unanchor.analysis.log import DecisionLog, ItemTable, LogColumns
from unanchor.analysis.log.columns import ANSWERS, Task
from unanchor.analysis.log.study import log_of_study
from unanchor.analysis.results import Analysis, analyze
from unanchor.errors import UnanchorError
from unanchor.results.analysis.account import account_of
from unanchor.results.log import Results, open_results
from unanchor.store.schema import Mode
from unanchor.store.study_store import NotStarted

_WHOSE = {"live": "real participants", "trial": "trial runs", "sandbox": "a sandbox rehearsal"}


class NoDecisions(UnanchorError):
    """The study has nothing to analyse yet."""


def read_study_log(
    path: Path,
    mode: Mode = "live",
    columns: LogColumns | None = None,
    items: ItemTable | None = None,
) -> DecisionLog:
    try:
        with open_results(path, mode) as results:
            return log_of_results(path, results, columns, items)
    except NotStarted:
        raise NoDecisions(
            f"{path} has no decisions yet. Collect some with `unanchor serve`, or make some up "
            "with `unanchor simulate`."
        ) from None


def log_of_results(
    path: Path, results: Results, columns: LogColumns | None = None, items: ItemTable | None = None
) -> DecisionLog:
    decisions, people = results.decisions().whole(), results.participants().whole()
    settings, mode = results.snapshots[-1].settings, results.mode
    # Between trial runs the kind of answer may have changed, and a log holds one kind.
    answer = settings.response.answer_kind.column
    if earlier := [name for name in ANSWERS if name in decisions and name != answer]:
        decisions = decisions[decisions[answer].replace("", None).notna()].drop(columns=earlier)
    if decisions.empty:
        others = sorted({other for other, _stage in results.counts} - {mode})
        raise NoDecisions(
            f"{path} has no decisions from {_WHOSE[mode]} yet."
            + "".join(f" For {_WHOSE[other]}, add --mode {other}." for other in others)
        )
    columns = columns or LogColumns()
    log = log_of_study(decisions, path, cast(Task, settings.task), columns, items)
    study = account_of(path, results, people)
    if study.plan and (items or columns != LogColumns()):
        read_otherwise = "The answers were not read with the default options."
        study = replace(study, departures=[*study.departures, read_otherwise])
    # Other columns would group the decisions in a way that the list of people does not follow.
    regrouped = columns.participant or columns.condition is not None or columns.where
    return replace(
        log,
        title=settings.title,
        notes=results.notes + log.notes,
        participants=None if regrouped else people,
        study=study,
    )


def analyze_study(path: Path, mode: Mode = "live") -> Analysis:
    """Raises `NoDecisions` if there are none."""
    return analyze(read_study_log(path, mode))
