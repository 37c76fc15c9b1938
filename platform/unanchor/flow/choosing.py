"""Choosing someone's next step. Never do it inside a transaction: a study's own class may hang."""

import logging
from collections.abc import Sequence
from functools import lru_cache

from unanchor.ordering.custom import is_custom
from unanchor.store.participants import Participant
from unanchor.store.study_store import Store
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.interface import Done, Step
from unanchor.tasks.registry import task_of


def runs_own_code(snapshot: Snapshot, who: Participant) -> bool:
    """Whether `choose_step` may have to wait, for the database and for another process."""
    return is_custom(snapshot.settings.condition_named(who.condition).ordering or who.condition)


def as_mended(store: Store, snapshot: Snapshot, who: Participant) -> Snapshot:
    return store.mended_snapshot(who.fingerprint) if runs_own_code(snapshot, who) else snapshot


def choose_step(store: Store, snapshot: Snapshot, who: Participant, done: Sequence[Done]) -> Step:
    step = task_of(as_mended(store, snapshot, who)).next_step(
        who.condition, who.listed, done, who.seed
    )
    if step.fault:
        _log_once(step.fault)
    return step


@lru_cache(100)
def _log_once(fault: str) -> None:
    logging.getLogger("unanchor").error("An item was drawn at random. %s", fault)
