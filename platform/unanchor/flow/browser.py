"""The browser that someone is using, which need not be the one that gave consent."""

import hashlib
import hmac
import secrets
from typing import NamedTuple, Self

from unanchor.store.browsers import CONSENTING, UNMARKED
from unanchor.store.participants import Participant

_MARKS = 10**9


class Browser(NamedTuple):
    is_owner: bool
    """It holds the owner's key, and so may retract. Anyone can type an id into the open link."""
    mark: int
    """Stored with each answer. It is random, and says nothing about the device."""

    @classmethod
    def new(cls, *, is_owner: bool) -> Self:
        """For a page that is opened afresh. If the tab has been here, the script says so."""
        return cls(is_owner, UNMARKED + 1 + secrets.randbelow(_MARKS - 2))

    @classmethod
    def posting(cls, who: Participant, owner_key: str, mark: int | None) -> Self:
        if holds_key(who, owner_key):
            return cls(True, mark or CONSENTING)
        return cls(False, mark or UNMARKED)


def holds_key(who: Participant, owner_key: str) -> bool:
    return hmac.compare_digest(owner_key.encode(), who.owner_key.encode())


def seal_of(owner_key: str) -> str:
    """Tells a tab which of its keys belongs to a page, without giving the key away."""
    return hashlib.sha256(owner_key.encode()).hexdigest()[:16]
