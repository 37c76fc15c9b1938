"""The ledger: one row for each payment, in whole cents.

A person is the keyed hash of their id, so erasure leaves the accounts whole and no id behind.
"""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from unanchor.errors import UnanchorError
from unanchor.store.database import Database
from unanchor.store.schema import Mode, PaymentStatus, audit, payments, submissions

LISTING = "list payments"
"""The audit trail's action for a table of sums that the researcher pays by hand."""

Method = Literal["approval", "bonus", "compensation", "by hand", "unexplained", "gift"]
"""unexplained: the service shows it, and we did not make it. gift: it settles no debt."""

Whereabouts = Literal[
    "working", "submitted", "processing", "approved", "rejected", "left", "vanished", "claimed"
]
"""A submission's status. Someone with none has vanished, or has claimed a compensation HIT."""

IN_DOUBT: tuple[PaymentStatus, ...] = ("sending", "uncertain")
UNDER_WAY: tuple[PaymentStatus, ...] = (*IN_DOUBT, "sent", "offered")
COSTING: tuple[PaymentStatus, ...] = (*UNDER_WAY, "paid")
_COMMAND_LOCK = 0x756E616E706179


class Payment(NamedTuple):
    mode: Mode
    person: str
    purpose: str
    method: Method
    status: PaymentStatus
    cents: int
    fee_cents: int
    currency: str
    reference: str | None = None
    at: float = 0.0
    number: int = 1
    earned_cents: int = 0
    """What the purpose came to in all. Earlier payments may have covered some of it."""

    @property
    def settles_debt(self) -> bool:
        """Money that is under way does, and a gift does not."""
        return self.status in COSTING and self.method not in ("unexplained", "gift")


def read_payments(connection: Connection, mode: Mode, person: str | None = None) -> list[Payment]:
    query = select(payments).where(payments.c.mode == mode).order_by("at", "purpose")
    if person:
        query = query.where(payments.c.person == person)
    return [Payment(*row) for row in connection.execute(query)]


def total_besides(connection: Connection, mode: Mode, purposes: Collection[str]) -> int:
    """The cents of all payments for any other purpose."""
    others = payments.c.mode == mode, payments.c.purpose.not_in(purposes)
    return int(connection.scalar(select(func.sum(payments.c.cents)).where(*others)) or 0)


def write_payment(connection: Connection, payment: Payment, *over: PaymentStatus) -> None:
    """Add a row, or replace one whose status is "failed" or in `over`.

    Any other row with this person, purpose and number makes the database refuse.
    """
    values = payment._asdict()
    same = (column == values[column.name] for column in payments.primary_key)
    replace = update(payments).where(*same, payments.c.status.in_(("failed", *over)))
    if not connection.execute(replace, values).rowcount:
        connection.execute(insert(payments), values)


def read_whereabouts(connection: Connection, mode: Mode) -> dict[str, Whereabouts]:
    query = select(submissions.c.person, submissions.c.status).where(submissions.c.mode == mode)
    return dict(connection.execute(query).all())


def write_whereabouts(connection: Connection, mode: Mode, found: Mapping[str, Whereabouts]) -> None:
    if found != read_whereabouts(connection, mode):
        connection.execute(delete(submissions).where(submissions.c.mode == mode))
        if rows := [{"mode": mode, "person": who, "status": found[who]} for who in found]:
            connection.execute(insert(submissions), rows)


@contextmanager
def one_command_at_a_time(database: Database, patience: float) -> Iterator[None]:
    """A lock for posting and paying, on every host. It goes with a process that is killed."""
    busy = UnanchorError("Another command is posting or paying. Try again when it has ended.")
    if database.is_sqlite:
        from filelock import FileLock, Timeout

        lock = FileLock(f"{database.name}.lock", timeout=patience)
        try:
            lock.acquire()
        except Timeout:
            raise busy from None
        try:
            yield
        finally:
            lock.release()
        return
    deadline = time.monotonic() + patience
    with database.read() as connection:
        while not connection.scalar(select(func.pg_try_advisory_lock(_COMMAND_LOCK))):
            if time.monotonic() > deadline:
                raise busy
            time.sleep(0.1)
        connection.commit()
        try:
            yield
        finally:
            connection.invalidate()  # closing the session is what frees the lock


def last_done(connection: Connection, action: str) -> float | None:
    """When the audit trail last saw this action."""
    at: float | None = connection.scalar(
        select(func.max(audit.c.at)).where(audit.c.action == action)
    )
    return at


def note_listing(connection: Connection, actor: str, at: float, detail: str) -> None:
    """`at` is when the list was begun: it holds whatever was owed by then."""
    row = {"at": at, "actor": actor, "action": LISTING, "detail": detail}
    connection.execute(insert(audit), row)
