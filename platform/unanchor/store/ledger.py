"""The ledger: one row for each person and purpose, in whole cents.

A person is the keyed hash of their id, so erasure leaves the accounts whole and no id behind.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from sqlalchemy import (
    Connection,
    func,
    insert,
    select,
    update,
)

from unanchor.errors import UnanchorError
from unanchor.store.database import Database
from unanchor.store.schema import Mode, PaymentStatus, audit, payments

LISTING = "list payments"
"""The audit trail's action for a table of sums that the researcher pays by hand."""

Method = Literal["approval", "bonus", "compensation", "by hand"]

COSTING: tuple[PaymentStatus, ...] = ("sending", "uncertain", "offered", "paid")
IN_DOUBT: tuple[PaymentStatus, ...] = ("sending", "uncertain")
SETTLED: tuple[PaymentStatus, ...] = ("paid", "rejected", "waived")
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


class Total(NamedTuple):
    purpose: str
    method: Method
    status: PaymentStatus
    payments: int
    cents: int
    """With fees."""


def read_payments(connection: Connection, mode: Mode, person: str | None = None) -> list[Payment]:
    query = select(payments).where(payments.c.mode == mode).order_by("at", "purpose")
    if person:
        query = query.where(payments.c.person == person)
    return [Payment(*row) for row in connection.execute(query)]


def read_totals(connection: Connection, mode: Mode) -> list[Total]:
    kind = payments.c.purpose, payments.c.method, payments.c.status
    gross = func.sum(payments.c.cents + payments.c.fee_cents)
    query = select(*kind, func.count(), gross).where(payments.c.mode == mode).group_by(*kind)
    return [
        Total(purpose, method, status, number, int(cents))
        for purpose, method, status, number, cents in connection.execute(query)
    ]


def write_payment(connection: Connection, payment: Payment, *over: PaymentStatus) -> None:
    """Add a row, or replace one whose status is "failed" or in `over`.

    Any other row for this person and purpose makes the database refuse.
    """
    values = payment._replace(at=time.time())._asdict()
    same = (payments.c[name] == values[name] for name in ("mode", "person", "purpose"))
    replace = update(payments).where(*same, payments.c.status.in_(("failed", *over)))
    if not connection.execute(replace, values).rowcount:
        connection.execute(insert(payments), values)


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
