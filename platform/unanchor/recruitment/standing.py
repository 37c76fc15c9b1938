"""The books beside the service's records, as they stand just after it has been asked."""

import time
from dataclasses import dataclass

from unanchor.recruitment.account import REWARD, Account
from unanchor.recruitment.providers.recruiter import ServiceRecords
from unanchor.recruitment.spending import Books
from unanchor.store.launches import Launch


@dataclass(frozen=True)
class Standing:
    books: Books
    records: ServiceRecords
    notes: list[str]
    clock_ahead: float
    """Seconds by which a sandbox's clock has been wound on."""
    blind_until: float
    """Until then, bonuses that were sent before a restore may not show on the service."""

    @property
    def launch(self) -> Launch:
        return self.books.launch

    @property
    def accounts(self) -> list[Account]:
        return self.books.accounts

    @property
    def now(self) -> float:
        return time.time() + self.clock_ahead

    @property
    def complete(self) -> int:
        return sum(account.is_complete for account in self.accounts)

    @property
    def unposted(self) -> int:
        """Places that were agreed to, which an interrupted command did not get to post."""
        return max(0, self.launch.places - self.records.posted)

    @property
    def returning(self) -> int:
        """Places that come free when the people who were asked to return them do so."""
        return sum(
            each.status == "submitted" and each.submission.return_requested
            for each in self.accounts
            if each.submission
        )

    @property
    def late_places(self) -> int:
        """Free places that people who timed out can take, by submitting, even after a stop."""
        late = (each.may_submit for each in self.records.submissions if each.status == "left")
        return min(self.records.free, sum(late))

    def shortfall(self, target: int) -> int:
        """How many more places would have to be bought."""
        coming = self.records.working + self.records.free + self.unposted + self.returning
        return max(0, target - self.complete - coming)

    def payable(self, launch: Launch) -> int:
        """How many places have cost a reward or still may, were `launch` in force."""
        records, accounts = self.records, self.accounts
        taken = sum(
            each.status in ("submitted", "processing", "approved") for each in records.submissions
        )
        empty = records.free + max(0, launch.places - records.posted)
        if launch.state == "stopped":
            empty = self.late_places
        # Those whom we complete take a free place, and the books count their reward as a debt.
        return taken + records.working + max(0, empty - sum(map(can_complete, accounts)))


def can_complete(account: Account) -> bool:
    """Whether we can hand in this timed-out finisher's work, and so have it approved."""
    return bool(
        account.submission
        and account.submission.can_complete
        and (account.status, account.has_finished) == ("left", True)
        and any(due.purpose == REWARD for due in account.dues)
        and not (account.approval or account.approval_would_overpay)
    )
