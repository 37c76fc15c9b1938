"""Deciding on a withdrawal that was asked for from a browser other than the consenting one."""

from unanchor.errors import UnanchorError
from unanchor.flow.stages import retract
from unanchor.store.participants import clear_request, find_by_id
from unanchor.store.study_store import Store, record_action


def grant_request(store: Store, who: int, actor: str) -> None:
    with store.exclusive() as connection:
        person = find_by_id(connection, who)
        if person.retracted:
            return
        if not person.withdrawal_requested_at:
            raise UnanchorError(f"{person.pseudonym} has no open request, and is not withdrawn.")
        retract(connection, who)
        record_action(connection, actor, "grant withdrawal", person.pseudonym)


def dismiss_request(store: Store, who: int, actor: str) -> None:
    with store.exclusive() as connection:
        person = find_by_id(connection, who)
        if person.retracted:
            raise UnanchorError(f"{person.pseudonym} is already withdrawn, which cannot be undone.")
        if person.withdrawal_requested_at:
            clear_request(connection, who)
            record_action(connection, actor, "dismiss withdrawal", person.pseudonym)
