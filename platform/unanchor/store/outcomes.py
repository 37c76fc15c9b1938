"""What became of each person: the one definition, for every page, file and report.

Pay follows `participants.stage` instead, since withdrawing on the last page forfeits nothing.
"""

import time
from typing import Literal

from sqlalchemy import ColumnElement, Connection, case, exists, func, select

from unanchor.store.schema import WORKING, Mode, participants, presentations
from unanchor.study.snapshot import Snapshot

Outcome = Literal["finished", "working", "left", "screened_out", "withdrawn", "declined"]
OUTCOMES: dict[Outcome, str] = {
    "finished": "Finished",
    "working": "Working now",
    "left": "Left",
    "screened_out": "Screened out",
    "withdrawn": "Withdrew",
    "declined": "Declined",
}

_WHO = participants.c
_SHOWN = presentations.c

STATUS: ColumnElement[str] = case(
    (_WHO.withdrawn_at.is_not(None), "withdrawn"),
    (_WHO.stage == "withdrawn", "left"),  # release 0.1.0 gave drop-outs this stage on erasing ids
    else_=_WHO.stage,
)
"""The outcome, or for someone unfinished the stage that they reached."""

ASKS_TO_WITHDRAW = _WHO.withdrawal_requested_at.is_not(None) & ~_WHO.retracted
"""A withdrawal from a browser that could not prove itself waits for the researcher."""


def outcome_of(snapshot: Snapshot) -> ColumnElement[Outcome]:
    """As of now: someone unfinished has left once they have been silent for `timeout_minutes`."""
    cutoff = time.time() - snapshot.settings.timeout_minutes * 60
    lately = exists().where(
        _SHOWN.participant_id == _WHO.id,
        func.coalesce(_SHOWN.answered_at, _SHOWN.shown_at) >= cutoff,
    )
    can_go_on = _WHO.worker_id.is_not(None)
    return case(
        (STATUS.not_in(WORKING), STATUS),
        (can_go_on & ((_WHO.consented_at >= cutoff) | lately), "working"),
        else_="left",
    )


def read_outcomes(connection: Connection, snapshot: Snapshot, mode: Mode) -> dict[int, Outcome]:
    """By participants.id."""
    everyone = select(_WHO.id, outcome_of(snapshot)).where(_WHO.mode == mode)
    return dict(connection.execute(everyone).all())


def asking_to_withdraw(connection: Connection, mode: Mode) -> dict[int, str]:
    """Their pseudonyms, by participants.id."""
    asking = select(_WHO.id, _WHO.pseudonym).where(_WHO.mode == mode, ASKS_TO_WITHDRAW)
    return dict(connection.execute(asking.order_by(_WHO.id)).all())
