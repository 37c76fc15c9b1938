"""How participants went about the task: the stored facts that quality flags rest on."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import JSON, ColumnElement, Connection, Row, Select, case, func, or_, select

from unanchor.responses.answer import Answer, value_of
from unanchor.responses.kind import Value
from unanchor.store.roster import is_among
from unanchor.store.schema import Mode, StepKind, participants, presentations, responses
from unanchor.store.steps import ANSWER_COLUMNS
from unanchor.study.settings.quality import QualitySettings

_WHO = participants.c
_STEP = presentations.c
_SECONDS = _STEP.answered_at - _STEP.shown_at
# Practice, feedback and breaks are never held against anyone.
_COUNTS = _STEP.answered_at.is_not(None) & _STEP.kind.in_(("judge", "gold", "read", "decide"))


class TimedAnswer(NamedTuple):
    kind: StepKind
    item: str
    seconds: float
    answer: Value | None


class Cohort(NamedTuple):
    """The participants of one mode, or some of them."""

    mode: Mode
    ids: Collection[int] | None = None


def _is_in(cohort: Cohort) -> ColumnElement[bool]:
    chosen = _WHO.mode == cohort.mode
    return chosen if cohort.ids is None else chosen & _WHO.id.in_(cohort.ids)


def _usable(cohort: Cohort, fingerprint: str) -> Select[tuple[int]]:
    return select(_WHO.id).where(_is_in(cohort), _WHO.fingerprint == fingerprint, ~_WHO.retracted)


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def fingerprints_of(connection: Connection, cohort: Cohort) -> Sequence[str]:
    return connection.scalars(select(_WHO.fingerprint).where(_is_in(cohort)).distinct()).all()


def exclusion_reasons(connection: Connection, cohort: Cohort) -> dict[int, str]:
    """Of those whom a researcher has excluded."""
    excluded = select(_WHO.id, _WHO.exclusion_reason).where(
        _is_in(cohort), _WHO.excluded_at.is_not(None)
    )
    return {who: reason or "" for who, reason in connection.execute(excluded)}


def totals_in_doubt(
    connection: Connection,
    cohort: Cohort,
    fingerprint: str,
    rules: QualitySettings,
    fewest_fast: int,
) -> Sequence[Row[Any]]:
    """One row of totals for each person who may deserve a flag, with a column for each doubt."""
    read = _count(_STEP.kind != "decide").label("read")
    quick = _count((_STEP.kind != "decide") & (rules.fast_seconds > _SECONDS))
    decided = _count(_STEP.kind != "read")
    is_uniform = or_(*(func.min(column) == func.max(column) for column in ANSWER_COLUMNS))
    away_ms = func.sum(_STEP.away_ms)
    doubts = {
        "hasty": (quick >= fewest_fast) & (quick >= read * rules.fast_share),
        "uniform": (decided >= rules.same_answer_from) & is_uniform,
        "away": away_ms >= rules.away_seconds * 1000,
        "driven": _count(_STEP.driven > 0) > 0,
        "copied": _count(_STEP.copied > 0) >= rules.copied_items,
    }
    totals = (
        select(
            _STEP.participant_id.label("who"),
            read,
            away_ms.label("away_ms"),
            _count(_STEP.away_ms > 0).label("away_items"),
            _count(_STEP.copied > 0).label("copied_items"),
            *(doubt.label(name) for name, doubt in doubts.items()),
        )
        .where(_STEP.participant_id.in_(_usable(cohort, fingerprint)), _COUNTS)
        .group_by(_STEP.participant_id)
        .subquery()
    )
    in_doubt = select(totals).where(or_(*(totals.c[name] for name in doubts)))
    return connection.execute(in_doubt).all()


def timed_answers(connection: Connection, ids: Collection[int]) -> dict[int, list[TimedAnswer]]:
    return _packed_answers(connection, is_among(_STEP.participant_id, ids))


def gold_answers(
    connection: Connection, cohort: Cohort, fingerprint: str
) -> dict[int, list[TimedAnswer]]:
    theirs = _STEP.participant_id.in_(_usable(cohort, fingerprint))
    return _packed_answers(connection, theirs & (_STEP.kind == "gold"))


def _packed_answers(
    connection: Connection, wanted: ColumnElement[bool]
) -> dict[int, list[TimedAnswer]]:
    """Packed into one row a person, because fetching many rows slows the server's other threads."""
    columns = (_STEP.kind, _STEP.item, _SECONDS, *ANSWER_COLUMNS)
    if connection.dialect.name == "sqlite":
        packed = func.json_group_array(func.json_array(*columns), type_=JSON)
    else:
        packed = func.json_agg(func.json_build_array(*columns), type_=JSON)
    query = select(_STEP.participant_id, packed).where(wanted, _COUNTS)
    return {
        who: [
            TimedAnswer(kind, item, seconds, value_of(Answer(*given)))
            for kind, item, seconds, *given in rows
        ]
        for who, rows in connection.execute(query.group_by(_STEP.participant_id))
    }


def failed_or_pasted(
    connection: Connection, cohort: Cohort, fingerprint: str
) -> Sequence[Row[int, str, str, bool | None]]:
    """Such replies to the questionnaire: who, the question's name, the value, whether it passed."""
    reply = responses.c
    notable = select(reply.participant_id, reply.name, reply.value, reply.passed).where(
        reply.participant_id.in_(_usable(cohort, fingerprint)),
        reply.section == "questionnaire",
        reply.value != "",
        ~reply.passed | reply.pasted,
    )
    return connection.execute(notable.order_by(reply.name)).all()
