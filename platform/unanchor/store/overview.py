"""How a study is going. Nothing here tells what people answered in any condition."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, exists, func, select

from unanchor.store.outcomes import STATUS, outcome_of
from unanchor.store.schema import Mode, participants, places, presentations
from unanchor.store.steps import IS_ANSWER, STEPS_DONE
from unanchor.store.study_store import Study
from unanchor.study.snapshot import Snapshot

_WHO = participants.c
_SHOWN = presentations.c


def steps_answered() -> ColumnElement[int]:
    counted = select(STEPS_DONE).where(_SHOWN.participant_id == _WHO.id)
    return case(
        (_WHO.stage.in_(("finished", "questionnaire")), _WHO.steps), else_=counted.scalar_subquery()
    )


FILLS_PLACE = exists().where(places.c.holder == _WHO.id, places.c.held_since.is_(None))


def count_by_mode(connection: Connection) -> Counter[str]:
    counts = connection.execute(select(_WHO.mode, func.count()).group_by(_WHO.mode))
    return Counter(dict(counts.all()))


def count_identified(connection: Connection) -> int:
    """Live participants whose id is still stored."""
    named = select(func.count(_WHO.worker_id)).where(_WHO.mode == "live")
    return connection.execute(named).scalar_one()


def has_decisions(connection: Connection, mode: Mode) -> bool:
    decided = exists().where(_SHOWN.participant_id == _WHO.id, IS_ANSWER)
    return bool(
        connection.scalar(select(exists().where(_WHO.mode == mode, ~_WHO.retracted, decided)))
    )


class Arm(NamedTuple):
    condition: str
    filled: int
    working: int
    wanted: int | None
    """None for trial runs, which have no target."""


@dataclass(frozen=True)
class Overview:
    arms: list[Arm]
    outcomes: Counter[str]
    without_place: Counter[str]
    """The finishers who fill no place, by the reason: erased, excluded or extra."""
    funnel: dict[str, int]
    median_minutes: float | None

    @property
    def filled(self) -> int:
        return sum(arm.filled for arm in self.arms)


def filled_places(connection: Connection, study: Study, mode: Mode) -> Counter[str]:
    """By condition."""
    settled = select(places.c.condition, func.count()).where(
        places.c.mode == mode,
        places.c.fingerprint == study.fingerprint,
        places.c.held_since.is_(None),
    )
    return Counter(dict(connection.execute(settled.group_by(places.c.condition)).all()))


def _without_place(connection: Connection, mode: Mode) -> Counter[str]:
    reason = case(
        (_WHO.erased_at.is_not(None), "erased"),
        (_WHO.excluded_at.is_not(None), "excluded"),
        else_="extra",
    )
    return Counter(
        connection.scalars(
            select(reason).where(_WHO.mode == mode, STATUS == "finished", ~FILLS_PLACE)
        )
    )


def _median_minutes(connection: Connection, mode: Mode) -> float | None:
    minutes = (_WHO.ended_at - _WHO.consented_at) / 60
    timed = (_WHO.mode == mode, STATUS == "finished", minutes >= 0)
    finished = connection.execute(select(func.count()).where(*timed)).scalar_one()
    ranked = select(minutes).where(*timed).order_by(minutes)
    middle = ranked.offset(max(0, finished - 1) // 2).limit(2 - finished % 2).subquery()
    median: float | None = connection.scalar(select(func.avg(*middle.c)))
    return median


def read_overview(
    connection: Connection, study: Study, snapshot: Snapshot, mode: Mode, wanted: Counter[str]
) -> Overview:
    """`wanted` is each condition's share of the target."""
    people = (
        select(
            _WHO.condition,
            _WHO.steps,
            _WHO.quiz_attempts,
            outcome_of(snapshot).label("outcome"),
            steps_answered().label("answered"),
        )
        .where(_WHO.mode == mode)
        .subquery()
        .c
    )
    milestones = {
        "Consented": people.outcome != "declined",
        "Took the quiz": people.quiz_attempts > 0,
        "Began the items": people.answered > 0,
        "Got halfway": (people.answered > 0) & (people.answered * 2 >= people.steps),
        "Did every item": (people.answered > 0) & (people.answered == people.steps),
        "Finished": people.outcome == "finished",
    }
    if not snapshot.settings.quiz.questions:
        del milestones["Took the quiz"]
    if not snapshot.settings.questionnaire:
        del milestones["Did every item"]
    reached = (func.count(case((test, 1))) for test in milestones.values())
    groups = select(people.condition, people.outcome, func.count(), *reached)

    outcomes: Counter[str] = Counter()
    by_arm: Counter[tuple[str, str]] = Counter()
    funnel = dict.fromkeys(milestones, 0)
    for condition, outcome, count, *counts in connection.execute(
        groups.group_by(people.condition, people.outcome)
    ):
        outcomes[outcome] += count
        by_arm[condition, outcome] += count
        for name, number in zip(milestones, counts, strict=True):
            funnel[name] += number

    filled = filled_places(connection, study, mode)
    arms = [
        Arm(name, by_arm[name, "finished"], by_arm[name, "working"], None)
        if mode == "trial"
        else Arm(name, filled[name], by_arm[name, "working"], wanted[name])
        for name in snapshot.settings.conditions
    ]
    without_place = Counter[str]() if mode == "trial" else _without_place(connection, mode)
    return Overview(arms, outcomes, without_place, funnel, _median_minutes(connection, mode))
