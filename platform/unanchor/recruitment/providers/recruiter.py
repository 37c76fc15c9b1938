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

SubmissionStatus = Literal["working", "submitted", "approved", "rejected", "left"]
"""left: returned, timed out, or screened out by the service. Its place is free again."""


class Submission(NamedTuple):
    id: str
    worker_id: str
    status: SubmissionStatus


class Quote(NamedTuple):
    tariff: Tariff
    balance: Decimal | None = None
    least_hourly: Decimal | None = None
    notes: Sequence[str] = ()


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
    """The service closed the listing when it filled, and a place has come free since."""
    idle_batches: Collection[str] = ()
    """HITs on which nobody is working."""
    claims: Mapping[str, Submission] = field(default_factory=dict)
    """Compensation HITs that have been claimed."""


class Transfer(NamedTuple):
    """A bonus that is ready to go. Nothing has been paid until `send` is called."""

    fee_cents: int
    send: Callable[[], None]


class Payer(Protocol):
    reason_length: range
    """How long the reason for a rejection may be."""
    repeats_safely: bool
    """Whether sending the same payment again is sure not to pay it twice."""

    def approve(self, submission: Submission) -> None:
        """Returns only once the service has confirmed it."""

    def reject(self, submission: Submission, reason: str) -> None: ...

    def ask_return(self, submission: Submission) -> None: ...

    def has_bonus(self, submission: Submission, payment: Payment, alike: int) -> bool:
        """Whether the service shows this bonus, besides `alike` others of the same amount."""

    def prepare_bonus(self, submission: Submission, payment: Payment) -> Transfer: ...

    def compensate(self, worker_id: str, payment: Payment) -> str:
        """Offer a payment to someone who has no submission, and return a reference to it."""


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


def listing_text(store: Store, launch: Launch) -> tuple[str, str]:
    """The title and description under which a service lists the study."""
    design, terms = store.snapshot().settings, launch.terms
    default = (
        f"You will see a series of items and answer one question: {design.question} "
        f"It takes about {terms.minutes:g} minutes."
    )
    return design.title, terms.description or default
