"""Undoing a researcher's own tries of the open link, which froze the study."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select, update

from unanchor.errors import UnanchorError
from unanchor.store.launches import was_launched_live
from unanchor.store.panel import save_further_reviews
from unanchor.store.schema import participants, payments, places, replacements, study
from unanchor.store.study_store import Store, read_study, record_action

_WHO = participants.c
_LIVE = select(participants).where(_WHO.mode == "live").order_by(_WHO.id)
_LISTED = 10


def unfreeze(store: Store, names: Collection[str]) -> int:
    """Turn the live visits into trial runs, and return how many. `names` must name them all."""
    store.identity.require_home()
    with store.exclusive() as connection:
        _refuse_a_real_study(connection)
        live = connection.execute(_LIVE).all()
        if not (live or read_study(connection).frozen_at):
            raise UnanchorError("The study is not frozen, and nobody has taken part in it.")
        known = {name for who in live for name in (who.worker_id, who.pseudonym)}
        if unknown := [name for name in names if name not in known]:
            raise UnanchorError(f"Nobody has taken part as {', '.join(unknown)}.")
        others = [
            who.worker_id or who.pseudonym
            for who in live
            if who.stage != "declined" and not {who.worker_id, who.pseudonym} & {*names}
        ]
        if others:
            more = f" and {len(others) - _LISTED:,} more" * (len(others) > _LISTED)
            raise UnanchorError(
                f"The study is frozen by {', '.join(others[:_LISTED])}{more}. If every one was a "
                "try of your own, name them all. If real people have come, it stays frozen: "
                "exclude your own try on the dashboard."
            )
        connection.execute(delete(places).where(places.c.mode == "live"))
        save_further_reviews(connection, "live", {})
        # The new hash frees the id for a real participant, and for another trial run.
        trial = {"mode": "trial", "recruiter": "trial", "place": None, "block": None}
        visits = update(participants).where(_WHO.mode == "live")
        connection.execute(visits.values(trial | {"worker_hash": _WHO.pseudonym}))
        connection.execute(update(study).values(frozen_at=None))
        connection.execute(delete(replacements))  # the folder's files count again
        record_action(connection, "command", "unfreeze", ", ".join(who.pseudonym for who in live))
    return len(live)


def _refuse_a_real_study(connection: Connection) -> None:
    if was_launched_live(connection):
        raise UnanchorError("The study has been launched, so it stays frozen.")
    if connection.scalar(select(exists().where(payments.c.mode == "live"))):
        raise UnanchorError("Payments have been recorded, so the study stays frozen.")
