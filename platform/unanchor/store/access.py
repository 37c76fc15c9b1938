"""The keys of trial runs and of the dashboard, and the limit on guessing the dashboard's.

Behind a proxy there is no telling visitors apart, so one count of wrong tries would let any
stranger lock the researcher out. The key therefore starts with an unguessable name. Only tries
that carry the name are compared with the secret, and they are counted apart from the others.
"""

import hmac
import secrets
import time
from typing import Literal
from urllib.parse import urlencode

from sqlalchemy import Connection, func, select, update

from unanchor.store import schema
from unanchor.store.study_store import Store, Study, read_study, record_action

ATTEMPTS = 10
WINDOW_MINUTES = 15
_NAME_LENGTH = 16


def trial_query(study: Study, condition: str | None = None) -> str:
    """The query of a /join link whose visitors count towards nothing."""
    return urlencode({"trial": study.trial_key} | ({"condition": condition} if condition else {}))


def dashboard_key(study: Study) -> str:
    return hmac.digest(study.secret.encode(), b"name", "sha256").hex()[:_NAME_LENGTH] + study.secret


def _is_spent(connection: Connection, action: str) -> bool:
    audit = schema.audit.c
    recent = select(func.count()).where(
        audit.action == action, audit.at > time.time() - WINDOW_MINUTES * 60
    )
    return connection.execute(recent).scalar_one() >= ATTEMPTS


def try_key(store: Store, typed: str) -> Literal["right", "wrong", "locked"]:
    given, key = typed.encode(), dashboard_key(store.study()).encode()
    is_named = hmac.compare_digest(given[:_NAME_LENGTH], key[:_NAME_LENGTH])
    failure = "mistyped key" if is_named else "wrong key"
    # A flood of guesses must not queue for the write lock with the participants.
    with store.read() as connection:
        if _is_spent(connection, failure):
            return "locked"
    with store.exclusive() as connection:
        if _is_spent(connection, failure):
            return "locked"
        if hmac.compare_digest(given, key):
            record_action(connection, "dashboard", "sign in")
            return "right"
        record_action(connection, "visitor", failure)
        return "wrong"


def replace_secret(store: Store, actor: str) -> Study:
    """Void the login link, every browser's session, and the trial links that they showed."""
    with store.exclusive() as connection:
        keys = {name: secrets.token_hex(16) for name in ("secret", "trial_key")}
        connection.execute(update(schema.study), keys)
        record_action(connection, actor, "replace login link")
        return read_study(connection)
