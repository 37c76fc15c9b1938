"""What the commands ask of a recruiter. Any method may be called again after a failure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NamedTuple, Protocol

from unanchor.recruitment.pricing import Tariff
from unanchor.store.launches import Launch
from unanchor.store.ledger import Payment
from unanchor.store.schema import State
from unanchor.store.study_store import Store
from unanchor.study.keep_out import hash_id

SubmissionStatus = Literal["working", "submitted", "processing", "approved", "rejected", "left"]
"""processing: the service is carrying out a review, and does not say which.

left: returned, timed out, or screened out by the service. Its place is free again.
"""


class Submission(NamedTuple):
    id: str
    worker_id: str
    status: SubmissionStatus
    may_submit: bool = False
    """They can still hand it in and get the reward, as someone who timed out can."""
    can_complete: bool = False
    """Whether `Payer.complete` can hand it in for them."""
    return_requested: bool = False
    started_at: float | None = None
    submitted_at: float | None = None
    """Both by the service's clock, if it says."""


class Bonus(NamedTuple):
    """One that the service's own record shows as paid, whoever sent it."""

    cents: int
    note: str = ""


class Compensation(NamedTuple):
    """A payment that was offered to someone with no submission."""

    reference: str
    cents: int


class Quote(NamedTuple):
    tariff: Tariff
    balance: Decimal | None = None
    least_hourly: Decimal | None = None
    notes: Sequence[str] = ()
    minutes: float | None = None
    """The length by which the service judges hourly pay, if it rounds the study's own."""


@dataclass(frozen=True)
class ServiceRecords:
    """The service's records of a launch."""

    submissions: Sequence[Submission] = ()
    posted: int = 0
    working: int = 0
    free: int = 0
    """Posted places that nobody has taken, whether or not they are on offer."""
    is_offered: bool = True
    is_stalled: bool = False
    """The service paused the listing, because a place came free after it had filled."""
    is_stopped: bool = False
    """The listing was stopped on the service, and only a new place reopens it."""
    idle_batches: Collection[str] = ()
    """HITs on which nobody is working."""
    claims: Mapping[str, Submission] = field(default_factory=dict)
    """Compensation HITs that have been claimed."""
    expired: Collection[str] = ()
    """Those that no longer can be."""
    now: float | None = None
    """By the service's clock, if it says. A sandbox's clock can be wound on."""


class Transfer(NamedTuple):
    """A bonus that is ready to go. After `send` the service has taken the order, no more."""

    fee_cents: int
    send: Callable[[], None]


class Payer(Protocol):
    reason_length: range
    """How long the reason for a rejection may be."""
    repeats_safely: bool
    """Whether sending the same payment again is sure not to pay it twice."""
    seconds_to_show: float
    """By when a bonus that was sent should be in `read_bonuses`."""

    def approve(self, submission: Submission) -> bool:
        """True once the service has confirmed it, and False while it is still processing it."""

    def complete(self, submission: Submission) -> bool:
        """Hand in and approve work that was never submitted. It answers as `approve` does."""

    def reject(self, submission: Submission, reason: str) -> bool:
        """It answers as `approve` does."""

    def ask_return(self, submission: Submission, reason: str) -> None:
        """The participant reads `reason`."""

    def read_bonuses(self, submission: Submission) -> list[Bonus]: ...

    def prepare_bonus(self, submission: Submission, payment: Payment) -> Transfer: ...

    def compensate(self, worker_id: str, payment: Payment) -> str:
        """Offer a payment to someone who has no submission, and return a reference to it."""

    def read_compensations(self) -> Mapping[str, Compensation]:
        """By `payment_token`, claimed or not. Other keys mean nothing."""


class Recruiter(Protocol):
    def __init__(self, store: Store, launch: Launch) -> None: ...

    @property
    def payer(self) -> Payer | None:
        """None where the researcher pays people by other means."""

    def quote(self, places: int) -> Quote:
        """Check the terms against the service, changing nothing."""

    def prepare(self) -> str:
        """Do the part of a launch that costs nothing, and return `Launch.reference`."""

    def post(self) -> None:
        """Bring the service up to `Launch.places`."""

    def set_state(self, state: State) -> None:
        """Offer the free places, or stop doing so. People already working can always finish."""

    def read_records(self) -> ServiceRecords: ...


def derive(launch: Launch, *parts: object) -> str:
    """A token that is the same on every attempt, and that nobody else can work out."""
    return hash_id(launch.key, repr(parts))[:24]


def payment_token(launch: Launch, payment: Payment) -> str:
    """By which a service that takes notes with its payments tells them apart."""
    further = [payment.number] if payment.number > 1 else []
    return derive(launch, payment.person, payment.purpose, *further)


def listing_text(store: Store, launch: Launch) -> tuple[str, str]:
    """The title and description under which a service lists the study."""
    design, terms = store.snapshot().settings, launch.terms
    default = (
        f"You will see a series of items and answer one question: {design.question} "
        f"It takes about {terms.minutes:g} minutes."
    )
    return design.title, terms.description or default
