"""What a provider declares about itself, so that no other code tests for its name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from unanchor.recruitment.pricing import Tariff
from unanchor.recruitment.providers.arrival_check import ArrivalCheck
from unanchor.recruitment.providers.recruiter import Recruiter
from unanchor.study.settings.recruitment import RecruitmentSettings


@dataclass(frozen=True)
class Service:
    """A provider that lists the study, vouches for arrivals and moves money."""

    arrival_check: type[ArrivalCheck]
    link_parameter: str
    """The query parameter by which its links are known."""
    credentials: str
    """What the server needs in its environment, as a message names it."""
    has_credentials: Callable[[], bool]
    exclusion_key: str
    """The key of [recruitment] that keeps the people of an earlier launch out."""
    is_preview: Callable[[Mapping[str, str]], bool] = lambda query: False
    find_account: Callable[[RecruitmentSettings], str] | None = None
    """Asks the live service which account these credentials would put the study in."""
    tariff: Tariff | None = None
    """None where the fee depends on the account, and is quoted at the launch."""
    least_hourly: Callable[[str], Decimal | None] = lambda currency: None
    """What it wants paid for an hour, to people who did not finish too."""
    takes_returns: bool = False
    """Whether someone can be asked to return work that they have submitted."""
    reopens_by_new_place: bool = False
    """Whether a stopped listing restarts only when a place is added."""
    posts_elsewhere: bool = False
    """Whether the last page posts a form to the service's site."""
    live_warning: str | None = None
    """Added to whatever keeps a live launch from going ahead."""


@dataclass(frozen=True)
class Provider:
    title: str
    """As in "recruiting through Prolific"."""
    label: str
    """In the dashboard's menu."""
    recruiter: type[Recruiter]
    service: Service | None = None
    """None where the researcher invites and pays people by other means."""
