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


def snapshot_for(store: Store, who: Participant) -> Snapshot:
    """With their ordering as it has been mended, if it has."""
    snapshot = store.snapshot(who.fingerprint)
    return store.mended_snapshot(who.fingerprint) if runs_own_code(snapshot, who) else snapshot


def choose_step(store: Store, who: Participant, done: Sequence[Done]) -> Step:
    step = task_of(snapshot_for(store, who)).next_step(who.condition, who.listed, done, who.seed)
    if step.fault:
        _log_once(step.fault)
    return step


@lru_cache(100)
def _log_once(fault: str) -> None:
    logging.getLogger("unanchor").error("An item was drawn at random. %s", fault)
