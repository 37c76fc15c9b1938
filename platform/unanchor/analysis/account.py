"""What a study folder knows about its log, for the report to pass on."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

Sample = Literal["everyone", "included"]
SAMPLES: dict[Sample, str] = {
    "everyone": "everyone randomised",
    "included": "participants who were not excluded",
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The question that a study is to answer."""

    primary: str
    """A key of `primary.OUTCOMES`."""
    reference: str
    condition: str | None = None
    """The one condition whose difference from the reference counts, if not all do."""
    sample: Sample = "everyone"
    hypothesis: str | None = None


@dataclass(frozen=True, kw_only=True)
class StudyAccount:
    read_at: datetime
    design: list[str]
    recruitment: list[str]
    outcomes: dict[str, str]
    """What to call each value of the participants' `outcome`, in reading order."""
    reference: str
    in_random_order: list[str]
    """The conditions whose items were shuffled."""
    unfinished: str | None = None
    """How far the study has got, while it is still running."""
    plan: Plan | None = None
    preregistered_at: datetime | None = None
    departures: list[str] = field(default_factory=list)


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
