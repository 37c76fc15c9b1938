"""How a study is going. Nothing here tells what people answered in any condition."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, exists, func, select

from unanchor.store.schema import WORKING, Mode, participants, places, presentations
from unanchor.store.study_store import Study
from unanchor.study.snapshot import Snapshot

Status = Literal["finished", "working", "left", "screened_out", "withdrawn", "declined"]

_WHO = participants.c
_SHOWN = presentations.c


def status_of(snapshot: Snapshot) -> ColumnElement[Status]:
    """A participant's stage, with the unfinished split by whether they have timed out."""
    cutoff = time.time() - snapshot.settings.timeout_minutes * 60
    lately = exists().where(
        _SHOWN.participant_id == _WHO.id,
        func.coalesce(_SHOWN.answered_at, _SHOWN.shown_at) >= cutoff,
    )
    return case(
        (_WHO.stage.not_in(WORKING), _WHO.stage),
        ((_WHO.consented_at >= cutoff) | lately, "working"),
        else_="left",
    )


def steps_answered() -> ColumnElement[int]:
    counted = select(func.count(_SHOWN.answered_at)).where(_SHOWN.participant_id == _WHO.id)
    return case(
        (_WHO.stage.in_(("finished", "questionnaire")), _WHO.steps), else_=counted.scalar_subquery()
    )


def count_by_mode(connection: Connection) -> Counter[str]:
    counts = connection.execute(select(_WHO.mode, func.count()).group_by(_WHO.mode))
    return Counter(dict(counts.all()))


def count_identified(connection: Connection) -> int:
    """Live participants whose id is still stored."""
    named = select(func.count(_WHO.worker_id)).where(_WHO.mode == "live")
    return connection.execute(named).scalar_one()


def has_decisions(connection: Connection, mode: Mode) -> bool:
    decided = exists().where(_SHOWN.participant_id == _WHO.id, _SHOWN.decision.is_not(None))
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
    statuses: Counter[str]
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


def _median_minutes(connection: Connection, mode: Mode, finished: int) -> float | None:
    minutes = (_WHO.ended_at - _WHO.consented_at) / 60
    ranked = select(minutes).where(_WHO.mode == mode, _WHO.stage == "finished").order_by(minutes)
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
            _WHO.stage,
            _WHO.steps,
            _WHO.quiz_attempts,
            status_of(snapshot).label("status"),
            steps_answered().label("answered"),
        )
        .where(_WHO.mode == mode)
        .subquery()
        .c
    )
    milestones = {
        "Consented": people.stage != "declined",
        "Took the quiz": people.quiz_attempts > 0,
        "Began the items": people.answered > 0,
        "Got halfway": (people.answered > 0) & (people.answered * 2 >= people.steps),
        "Did every item": (people.answered > 0) & (people.answered == people.steps),
        "Finished": people.stage == "finished",
    }
    if not snapshot.settings.quiz.questions:
        del milestones["Took the quiz"]
    if not snapshot.settings.questionnaire:
        del milestones["Did every item"]
    reached = (func.count(case((test, 1))) for test in milestones.values())
    groups = select(people.condition, people.status, func.count(), *reached)

    statuses: Counter[str] = Counter()
    by_arm: Counter[tuple[str, str]] = Counter()
    funnel = dict.fromkeys(milestones, 0)
    for condition, status, count, *counts in connection.execute(
        groups.group_by(people.condition, people.status)
    ):
        statuses[status] += count
        by_arm[condition, status] += count
        for name, number in zip(milestones, counts, strict=True):
            funnel[name] += number

    filled = filled_places(connection, study, mode)
    arms = [
        Arm(name, by_arm[name, "finished"], by_arm[name, "working"], None)
        if mode == "trial"
        else Arm(name, filled[name], by_arm[name, "working"], wanted[name])
        for name in snapshot.settings.conditions
    ]
    return Overview(arms, statuses, funnel, _median_minutes(connection, mode, statuses["finished"]))
