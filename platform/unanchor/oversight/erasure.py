"""Erasing one person's data, or everyone's ids: a plan, and then that plan."""

from dataclasses import dataclass

from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import read_launch
from unanchor.recruitment.spending import may_be_owed
from unanchor.store.database import Connection
from unanchor.store.erasure import remove_answers, remove_ids, scrub
from unanchor.store.roster import find_named, pseudonym_of, statuses_of_identified
from unanchor.store.study_store import Store, read_study, record_action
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


def erase(store: Store, confirmed: ErasurePlan, actor: str) -> None:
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


def _people(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def _plan(connection: Connection, snapshot: Snapshot, name: str | None) -> ErasurePlan:
    return _plan_ids(connection, snapshot) if name is None else _plan_person(connection, name)


def _unpriced(connection: Connection) -> list[str]:
    """A reminder for a study that pays outside Unanchor, where we cannot tell who is owed."""
    if read_launch(connection, "live").terms.reward:
        return []
    return ["This study sets no reward. Give any course credit or outside payment first."]


def _plan_person(connection: Connection, name: str) -> ErasurePlan:
    rows = find_named(connection, read_study(connection), name)
    if not rows:
        raise UnanchorError(f'Nobody in this study has the pseudonym or the id "{name}".')
    for row in rows:
        if row.id in may_be_owed(connection, row.mode):
            raise UnanchorError(
                f"{row.pseudonym} may still be owed money, which takes their id and their "
                f"progress, so nothing was erased. {_SETTLE}"
            )
    points = [
        "Their id, completion code, answers, timings and questionnaire are deleted.",
        "Their pseudonym, condition, consent record and payments stay, for the accounts.",
        "A keyed hash of their id stays, so that they cannot take part again.",
    ]
    if live := [row for row in rows if row.mode == "live"]:
        if live[0].stage != "declined":
            points.append("Their place opens for a newcomer, who costs a reward like any other.")
        points += _unpriced(connection)
    who = " and ".join(f"{row.pseudonym} ({row.mode}, {row.stage})" for row in rows)
    summary = f"Erase the data of {who.replace('_', ' ')}."
    return ErasurePlan(name, frozenset(row.id for row in rows), summary, [*points, _COPIES])


def _plan_ids(connection: Connection, snapshot: Snapshot) -> ErasurePlan:
    statuses = statuses_of_identified(connection, snapshot)
    kept = may_be_owed(connection) | {who for who in statuses if statuses[who] == "working"}
    ids = frozenset(statuses.keys() - kept)
    points = [
        "Worker ids, submission ids and completion codes are deleted. Answers and payments stay.",
        "A keyed hash of each id stays, so that nobody can take part again.",
    ]
    if left := sum(statuses[who] == "left" for who in ids):
        points.append(f"The {_people(left)} who left unfinished will count as having withdrawn.")
    if read_study(connection).state != "stopped":
        points.append("Recruitment has not been stopped, and later arrivals' ids will be stored.")
    held_back = None
    if kept:
        held_back = (
            f"The ids of {_people(len(kept))} who are working or may be owed money are kept. "
            f"{_SETTLE} Then erase again."
        )
    summary = f"Erase the ids of {_people(len(ids))}."
    return ErasurePlan(None, ids, summary, [*points, *_unpriced(connection), _COPIES], held_back)
