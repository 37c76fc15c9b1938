"""What a sceptical reader will ask: when the plan was fixed, and when results were seen."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, exists, func, select

from unanchor.store.database import DatabaseUnavailable
from unanchor.store.overview import filled_places
from unanchor.store.schema import Mode, audit, participants, places, presentations
from unanchor.store.study_store import NotStarted, open_store, read_study, record_action

_PREREGISTER = "preregister"


def record_look(path: Path, actor: str, action: str, mode: Mode, detail: str = "") -> None:
    # A full disk or a read-only copy is no reason to keep researchers from their data.
    with suppress(DatabaseUnavailable), open_store(path) as store, store.write() as connection:
        data = f"{mode} data"
        if mode == "live":
            study = read_study(connection)
            filled = filled_places(connection, study, mode).total()
            has_places = connection.scalar(select(exists().select_from(places)))
            data += (
                f", with {filled:,} of {study.target:,} places filled"
                if has_places or not study.frozen_at
                else ", as it stood"
            )
        record_action(connection, actor, action, "; ".join(filter(None, (data, detail))))


def count_early_looks(connection: Connection) -> int:
    """How often the live results were read between the first answer and the last."""
    at = presentations.c.answered_at
    span = select(func.min(at), func.max(at)).join_from(presentations, participants)
    first, last = connection.execute(span.where(participants.c.mode == "live")).one()
    early = audit.c.at.between(first, last) & audit.c.detail.startswith("live data, ")
    return connection.execute(select(func.count()).where(early)).scalar_one()


def record_preregistration(path: Path, document: str) -> None:
    """The record is in the folder. This lets a report notice if that is lost."""
    lacking = suppress(NotStarted, DatabaseUnavailable)
    with lacking, open_store(path) as store, store.write() as connection:
        record_action(connection, "command", _PREREGISTER, document)


def was_preregistered(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(audit.c.action == _PREREGISTER))))
