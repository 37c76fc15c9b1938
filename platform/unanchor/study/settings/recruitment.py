"""The [recruitment] table. Unlike the design, it may change after a study has frozen."""

import math
from decimal import Decimal
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo, field_validator

from unanchor.study.settings.section import Section, Text


def _web_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a full address, such as https://study.example.org")
    return text


def _base_address(text: str) -> str:
    if "?" in text or "#" in text:
        raise ValueError("write the address without a ? or # part")
    return _web_address(text).rstrip("/")


Money = Annotated[Decimal, Field(ge=0, le=1_000_000, decimal_places=2)]
BaseAddress = Annotated[Text, AfterValidator(_base_address)]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]


class RecruitmentSettings(Section):
    public_url: BaseAddress | None = None
    description: Text | None = None

    reward: Money | None = None
    bonus: Money = Decimal(0)
    budget: Money | None = None
    currency: Annotated[str, StringConstraints(pattern=r"^[A-Z]{3}$")] | None = None
    fee_percent: Decimal = Field(default=Decimal("42.8"), ge=0, le=200)
    """Only for estimates. A launch uses what the service says it charges."""
    pay_unfinished: bool = True

    minutes: float | None = Field(default=None, gt=0, le=600)
    time_limit: int | None = Field(default=None, ge=1, le=1440)

    countries: list[Text] = Field(default=["US", "GB"], max_length=30)
    approval_above: int | None = Field(default=95, ge=0, le=99)
    approved_at_least: int | None = Field(default=None, ge=0, le=100_000)
    prolific_project: Name | None = None
    most_at_once: int | None = Field(default=None, ge=1)
    service_site: BaseAddress | None = None
    """Where participants go back to, should the service move its site."""
    exclude_studies: list[Name] = Field(default=[])
    exclude_qualifications: list[Name] = Field(default=[], max_length=6)

    id_parameter: Name = "participant"
    completion_url: Annotated[Text, AfterValidator(_web_address)] | None = None
    completion_code: Name | None = None
    links: Text | None = None

    @field_validator("time_limit")
    @classmethod
    def _leaves_slow_readers_time(cls, limit: int | None, info: ValidationInfo) -> int | None:
        minutes = info.data.get("minutes")
        if limit and minutes and limit < (least := _least_time_limit(minutes)):
            raise ValueError(f"a task of {minutes:g} minutes needs a limit of {least} or more")
        return limit

    @property
    def allowed_minutes(self) -> int:
        """How long a service holds a place for someone."""
        return self.time_limit or max(30, _least_time_limit(self.minutes or 0))


def _least_time_limit(minutes: float) -> int:
    """Prolific's rule, which is fair on any service."""
    whole = math.ceil(minutes)
    return math.ceil(2 + 2 * whole + 2 * math.sqrt(whole))
