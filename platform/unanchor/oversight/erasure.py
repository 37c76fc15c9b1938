"""Erasing one person's data, or everyone's ids: a plan, and then that plan."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass, replace

from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import read_launch
from unanchor.recruitment.spending import is_idle, may_be_owed
from unanchor.spelling import count
from unanchor.store.database import Connection
from unanchor.store.erasure import remove_answers, remove_ids, scrub
from unanchor.store.outcomes import read_outcomes
from unanchor.store.participants import find_by_id
from unanchor.store.roster import find_named, pseudonym_of
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store, read_study, record_action
from unanchor.store.workers import read_workers
from unanchor.study.snapshot import Snapshot

_SETTLE = "`unanchor pay` pays them, or records a sum as paid or waived."
_COPIES = "Earlier exports and backups, and the recruiter's own records, are not touched."


@dataclass(frozen=True)
class ErasurePlan:
    name: str | None
    """Whose data goes; None for everyone's ids."""
    ids: frozenset[int]
    summary: str
    points: list[str]
    held_back: str | None = None
    """Why some ids have to stay for now."""


def plan_erasure(store: Store, name: str | None) -> ErasurePlan:
    """`name` is a pseudonym or a recruiter's id. Without one, plan to erase all live ids."""
    snapshot = store.snapshot()
    with store.read() as connection:
        return _plan(connection, snapshot, name)


def erase(store: Store, confirmed: ErasurePlan, actor: str) -> ErasurePlan:
    """Returns what was carried out, which may be less than was confirmed."""
    snapshot = store.snapshot()
    with store.exclusive() as connection:
        # Someone may have come back, and earned something, since the plan was drawn up.
        plan = _plan(connection, snapshot, confirmed.name)
        ids = plan.ids & confirmed.ids
        remove_ids(connection, ids)
        if plan.name is not None:
            for who in ids:
                remove_answers(connection, who)
                record_action(connection, actor, "erase", pseudonym_of(connection, who))
        elif ids:
            record_action(connection, actor, "erase ids", _people(len(ids)))
    if not scrub(store):
        raise UnanchorError(
            "The data is erased from the tables, but old copies may remain in the database's "
            "files: something else is reading them, or the disk is full. Run the same erasure "
            "again to finish."
        )
    return replace(plan, ids=ids)


def describe_erased_ids(erased: int) -> str:
    return f"Erased the ids of {_people(erased)}." if erased else "No id was erased."


def _people(number: int) -> str:
    return count(number, "person", "people")


def _plan(connection: Connection, snapshot: Snapshot, name: str | None) -> ErasurePlan:
    if name is None:
        return _plan_ids(connection, snapshot)
    return _plan_person(connection, snapshot, name)


def _unpriced(connection: Connection) -> list[str]:
    if read_launch(connection, "live").terms.reward:
        return []
    return ["This study sets no reward. Give any course credit or outside payment first."]


def _minutes_left(connection: Connection, mode: Mode, ids: Collection[int]) -> dict[int, int]:
    """Of those who still have time to finish, and so cannot be paid yet."""
    terms = read_launch(connection, mode).terms
    return {
        worker.id: math.ceil(terms.allowed_minutes - (time.time() - worker.last_seen) / 60)
        for worker in read_workers(connection, mode)
        if worker.id in ids and worker.is_working and not is_idle(worker, terms)
    }


def _refuse_if_owed(connection: Connection, mode: Mode, who: int, pseudonym: str) -> None:
    if who not in may_be_owed(connection, mode):
        return
    if minutes := _minutes_left(connection, mode, [who]).get(who):
        raise UnanchorError(
            f"{pseudonym} may still be owed money: they have time left to come back and finish, "
            f"so nothing was erased. Erase again in {minutes:,} min."
        )
    raise UnanchorError(
        f"{pseudonym} may still be owed money, which takes their id and their progress, so "
        f"nothing was erased. {_SETTLE}"
    )


def _plan_person(connection: Connection, snapshot: Snapshot, name: str) -> ErasurePlan:
    rows = find_named(connection, read_study(connection), name)
    if not rows:
        raise UnanchorError(f'Nobody in this study has the pseudonym or the id "{name}".')
    points = [
        "Their id, completion code, answers, timings and questionnaire are deleted.",
        "Their pseudonym, condition, outcome, payments, and the times of their consent and any "
        "withdrawal stay, for the accounts.",
    ]
    has_consented = any(find_by_id(connection, row.id).stage != "declined" for row in rows)
    points.append(
        "A keyed hash of their id stays, so that they cannot take part again."
        if has_consented
        else "A keyed hash of their id stays. They declined, and may still change their mind."
    )
    labels = []
    for row in rows:
        _refuse_if_owed(connection, row.mode, row.id, row.pseudonym)
        outcome = read_outcomes(connection, snapshot, row.mode)[row.id].replace("_", " ")
        labels.append(f"{row.pseudonym} ({row.mode}, {outcome})")
        if row.mode == "live":
            points += _freed_place(connection, row.id) + _unpriced(connection)
    summary = f"Erase the data of {' and '.join(labels)}."
    return ErasurePlan(name, frozenset(row.id for row in rows), summary, [*points, _COPIES])


def _freed_place(connection: Connection, who: int) -> list[str]:
    if not any(each.id == who and each.holds_place for each in read_workers(connection, "live")):
        return []
    if read_launch(connection, "live").state == "stopped":
        return ["They no longer fill a place. Recruitment is stopped, so no newcomer takes it."]
    return ["Their place opens for a newcomer, who costs a reward like any other."]


def _plan_ids(connection: Connection, snapshot: Snapshot) -> ErasurePlan:
    named = {worker.id for worker in read_workers(connection, "live") if worker.worker_id}
    outcomes, owed = read_outcomes(connection, snapshot, "live"), may_be_owed(connection)
    working = {who for who in named if outcomes[who] == "working"}
    waited_for = _minutes_left(connection, "live", owed).keys() | (working - owed)
    unpaid = owed - waited_for
    ids = frozenset(named - waited_for - unpaid)
    points = [
        "Worker ids, submission ids and completion codes are deleted, in reasons for exclusion "
        "too. Answers, outcomes and payments stay.",
        "A keyed hash of each id stays, so that nobody can take part a second time.",
    ]
    if left := sum(outcomes[who] == "left" for who in ids):
        points.append(f"The {_people(left)} who left unfinished can no longer come back.")
    if read_study(connection).state != "stopped":
        points.append("Recruitment has not been stopped, and later arrivals' ids will be stored.")
    held_back = None
    if waited_for or unpaid:
        held_back = f"The ids of {_people(len(waited_for) + len(unpaid))} are kept."
        if waited_for:
            held_back += f" {len(waited_for):,} may yet finish, so wait until their time is up."
        if unpaid:
            held_back += f" {len(unpaid):,} may be owed money: {_SETTLE}"
        held_back += " Then erase again."
    summary = f"Erase the ids of {_people(len(ids))}."
    return ErasurePlan(None, ids, summary, [*points, *_unpriced(connection), _COPIES], held_back)
