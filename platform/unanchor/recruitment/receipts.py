"""What the service's own record says that a person received, as rows for the ledger."""

from collections.abc import Iterator, Mapping, Sequence

from unanchor.recruitment.account import BONUS, OTHER, PART, REWARD, Account, Due
from unanchor.recruitment.campaign import tariff_of
from unanchor.recruitment.money import ZERO, from_cents, to_cents
from unanchor.recruitment.providers.recruiter import Bonus, Compensation, Payer, payment_token
from unanchor.store.launches import Launch
from unanchor.store.ledger import UNDER_WAY, Method, Payment
from unanchor.store.schema import PaymentStatus


def new_payment(
    launch: Launch, account: Account, due: Due, method: Method, status: PaymentStatus, at: float
) -> Payment:
    tariff = tariff_of(launch)
    fee = ZERO if method == "by hand" else tariff.fee(due.amount)
    return Payment(
        launch.mode,
        account.person,
        due.purpose,
        method,
        status,
        to_cents(due.amount),
        to_cents(fee),
        tariff.currency,
        at=at,
        number=account.next_number(due.purpose),
        earned_cents=to_cents(due.earned),
    )


def review_receipt(launch: Launch, account: Account, status: PaymentStatus, at: float) -> Payment:
    """A person has one row for the service's review, which a later review replaces."""
    reward = ZERO if status == "rejected" else account.offer.reward
    payment = new_payment(launch, account, Due(REWARD, reward, reward), "approval", status, at)
    return payment._replace(number=account.approval.number) if account.approval else payment


def compensation_receipts(
    launch: Launch, account: Account, offered: Mapping[str, Compensation], now: float
) -> Iterator[Payment]:
    """The rows of offers to them that the ledger lacks, as it may after a restore."""
    for purpose in (PART, REWARD, BONUS):
        while True:
            unknown = Due(purpose, ZERO, ZERO)
            row = new_payment(launch, account, unknown, "compensation", "offered", now)
            if not (found := offered.get(payment_token(launch, row))):
                break
            amount = from_cents(found.cents)
            due = Due(purpose, amount, account.offer.reward if purpose == REWARD else amount)
            row = new_payment(launch, account, due, "compensation", "offered", now)
            yield (row := row._replace(reference=found.reference))
            account = account.with_payments([row])


def bonus_receipts(
    launch: Launch,
    account: Account,
    shown: Sequence[Bonus],
    payer: Payer,
    now: float,
    *,
    may_have_forgotten: bool = False,
) -> list[Payment]:
    """The rows that must change, or be added, for the ledger to agree with the bonuses `shown`.

    After a restore we `may_have_forgotten` our own, so one that equals a debt is taken to be it.
    """
    rest, changes = list(shown), []

    def is_it(bonus: Bonus, payment: Payment, by_amount: bool) -> bool:
        if bonus.note and payment.purpose != OTHER and payment.method != "by hand":
            return payment_token(launch, payment) in bonus.note
        return by_amount and bonus.cents == payment.cents

    def take(payment: Payment, *, by_amount: bool = True) -> Bonus | None:
        if found := next((each for each in rest if is_it(each, payment, by_amount)), None):
            rest.remove(found)
        return found

    # Equal amounts cannot be told apart, so the surest rows take theirs first. What was marked
    # as paid by hand may have been paid on the service's site.
    rows = [
        row
        for row in account.payments
        if row.method not in ("approval", "compensation") and row.status != "waived" and row.cents
    ]
    rows.sort(key=lambda row: (row.method == "by hand", _SURENESS.index(row.status), row.at))
    for row in rows:
        status = "paid" if take(row) else _while_unseen(row, payer, now)
        if status != row.status:
            changes.append(row._replace(status=status))

    account = account.with_payments(changes)
    for due in account.dues:
        row = new_payment(launch, account, due, "bonus", "paid", now)
        if due.amount and (found := take(row, by_amount=may_have_forgotten)):
            paid = due._replace(amount=from_cents(found.cents))
            changes.append(new_payment(launch, account, paid, "bonus", "paid", now))
    for bonus in rest:
        other = Due(OTHER, from_cents(bonus.cents), ZERO)
        account = account.with_payments(changes)
        changes.append(new_payment(launch, account, other, "unexplained", "paid", now))
    return changes


_SURENESS = ("paid", "sent", "sending", "uncertain", "failed")


def _while_unseen(payment: Payment, payer: Payer, now: float) -> PaymentStatus:
    if payment.status not in UNDER_WAY:
        return payment.status
    if payer.repeats_safely:
        return "failed"
    is_early = payment.status == "sent" and now - payment.at < payer.seconds_to_show
    return "sent" if is_early else "uncertain"
