"""Carrying out one line of a payment plan, and writing down what came of it."""

from unanchor.errors import UnanchorError
from unanchor.recruitment.account import REWARD, Account
from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.money import from_cents
from unanchor.recruitment.payment_lines import SENDS, Line
from unanchor.recruitment.payment_plan import PaymentPlan
from unanchor.recruitment.providers.calls import NoAnswer, Refused, ServiceError
from unanchor.recruitment.providers.recruiter import Payer, Submission
from unanchor.recruitment.receipts import bonus_receipts
from unanchor.recruitment.reconciling import enter_receipts, enter_review
from unanchor.store.ledger import Payment, write_payment
from unanchor.store.schema import PaymentStatus

# What a participant reads when asked to return their submission.
UNFINISHED = "Didn't finish the study"
PAID_BY_BONUS = (
    "Thank you for finishing our study. Your full payment comes as a bonus instead of an "
    "approval, so please return this submission. You lose nothing by it."
)


class Withheld(UnanchorError):
    """We ourselves stopped a payment at the last moment."""


class Uncertain(ServiceError):
    """A payment may or may not have been made."""


class Cashier:
    def __init__(self, campaign: Campaign, plan: PaymentPlan) -> None:
        self._campaign, self._standing, self._spare = campaign, plan.standing, plan.spare
        self._launch = plan.launch
        self._payer = campaign.recruiter(plan.launch).payer
        self._is_as_planned: dict[str, bool] = {}

    def carry_out(self, line: Line) -> bool:
        """False if the service has taken the order but has yet to show the money."""
        account, payer = line.account, self._payer
        payment = line.entry(self._launch, self._standing.now)
        if payment and line.action not in ("approve", "reject", *SENDS):
            self._write(payment, payment.status, *([line.payment.status] if line.payment else []))
            return True
        assert payer, "a plan for links holds nothing but marks"
        if payment and line.action == "compensate":
            self._compensate(payer, account, payment)
            return False
        submission = account.submission
        assert submission
        if not payment:
            payer.ask_return(submission, PAID_BY_BONUS if REWARD in account.earned else UNFINISHED)
            return True
        if line.action != "reject":
            self._check_bonuses(payer, account, submission)
        if line.action == "send":
            return self._send_bonus(payer, submission, payment)
        return self._review(payer, line, submission, payment)

    def _check_bonuses(self, payer: Payer, account: Account, submission: Submission) -> None:
        """The service's site, or another copy of the study, may have paid them meanwhile."""
        if account.person not in self._is_as_planned:
            shown, before = payer.read_bonuses(submission), account.received()
            receipts = bonus_receipts(self._launch, account, shown, payer, self._standing.now)
            if receipts:
                enter_receipts(self._campaign, receipts)
            after = account.with_payments(receipts)
            is_same = after.received() == before and not after.unexplained
            self._is_as_planned[account.person] = is_same
        if not self._is_as_planned[account.person]:
            raise Withheld("The service shows a payment to them that the plan did not allow for.")

    def _review(self, payer: Payer, line: Line, submission: Submission, entry: Payment) -> bool:
        """A repeat is harmless, so the ledger is written only once the service has confirmed."""
        if line.action == "reject":
            is_confirmed = payer.reject(submission, line.why)
        elif line.action == "approve":
            is_confirmed = payer.approve(submission)
        else:
            try:
                is_confirmed = payer.complete(submission)
            except Refused as error:
                self._write(entry, "failed")
                raise Refused(f"{error} The next plan pays the reward as a bonus.") from None
        if is_confirmed:
            with self._campaign.store.exclusive() as connection:
                enter_review(connection, line.account, entry)
        return is_confirmed

    def _send_bonus(self, payer: Payer, submission: Submission, payment: Payment) -> bool:
        transfer = payer.prepare_bonus(submission, payment)
        if (extra := from_cents(transfer.fee_cents - payment.fee_cents)) > self._spare:
            raise Withheld("With the fee that the service asks, this is over the budget.")
        self._spare -= extra
        payment = payment._replace(fee_cents=transfer.fee_cents)
        self._write(payment, "sending")
        try:
            transfer.send()
        except ServiceError as error:
            # A payer that repeats safely may have retried, so only a refusal is a sure no.
            is_doubtful = isinstance(error, NoAnswer) or (
                payer.repeats_safely and not isinstance(error, Refused)
            )
            raise self._after_failure(payment, error, is_doubtful=is_doubtful) from None
        self._write(payment, "sent" if payer.seconds_to_show else "paid", "sending")
        return not payer.seconds_to_show

    def _compensate(self, payer: Payer, account: Account, payment: Payment) -> None:
        self._write(payment, "sending", "uncertain", "offered")
        try:
            reference = payer.compensate(account.worker_id, payment)
        except ServiceError as error:
            is_doubtful = not isinstance(error, Refused)
            raise self._after_failure(payment, error, is_doubtful=is_doubtful) from None
        self._write(payment._replace(reference=reference), "offered", "sending")

    def _after_failure(
        self, payment: Payment, error: ServiceError, *, is_doubtful: bool
    ) -> ServiceError:
        self._write(payment, "uncertain" if is_doubtful else "failed", "sending")
        return Uncertain(*error.problems) if is_doubtful else error

    def _write(self, payment: Payment, status: PaymentStatus, *over: PaymentStatus) -> None:
        with self._campaign.store.exclusive() as connection:
            write_payment(connection, payment._replace(status=status), *over)
