"""The limits that Prolific puts on requests."""

import math
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from unanchor.recruitment.sandbox.common import is_task_address


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Action(Request):
    action: Literal["MANUALLY_REVIEW", "AUTOMATICALLY_APPROVE", "REQUEST_RETURN"]
    return_reason: str | None = None


class CompletionCode(Request):
    code: str = Field(min_length=1)
    code_type: str = Field(min_length=1)
    actions: list[Action]
    actor: Literal["participant", "researcher"] = "participant"

    @model_validator(mode="after")
    def _actions_agree(self) -> Self:
        if {"MANUALLY_REVIEW", "AUTOMATICALLY_APPROVE"} <= {each.action for each in self.actions}:
            raise ValueError("a code cannot be both reviewed and approved automatically")
        if any(each.action == "REQUEST_RETURN" and not each.return_reason for each in self.actions):
            raise ValueError("REQUEST_RETURN needs a return_reason")
        return self


class Range(Request):
    lower: int = Field(default=0, ge=0)
    upper: int | None = None


class Filter(Request):
    filter_id: str
    selected_values: list[str] | None = None
    selected_range: Range | None = None


class Quote(Request):
    reward: int = Field(ge=1)
    total_available_places: int = Field(ge=1)


class SubmissionsConfig(Request):
    max_concurrent_submissions: int = -1


class Draft(Quote):
    name: str = Field(min_length=1, max_length=255)
    description: str = Field(min_length=1)
    internal_name: str = ""
    metadata: str | None = None
    project: str | None = None
    submissions_config: SubmissionsConfig = SubmissionsConfig()
    external_study_url: str
    prolific_id_option: Literal["url_parameters", "question", "not_required"]
    estimated_completion_time: int = Field(ge=1)
    maximum_allowed_time: int = 0
    completion_codes: list[CompletionCode] = Field(min_length=1)
    filters: list[Filter] = Field(default=[])
    device_compatibility: list[Literal["desktop", "tablet", "mobile"]] = Field(default=["desktop"])

    @model_validator(mode="after")
    def _fields_agree(self) -> Self:
        minutes = self.estimated_completion_time
        least = 2 + 2 * minutes + 2 * math.sqrt(minutes)
        self.maximum_allowed_time = self.maximum_allowed_time or math.ceil(least)
        if self.maximum_allowed_time < least:
            raise ValueError(f"maximum_allowed_time must be at least {least:.0f}")
        if len({each.code for each in self.completion_codes}) < len(self.completion_codes):
            raise ValueError("completion codes must be unique")
        if not is_task_address(self.external_study_url):
            raise ValueError("external_study_url must be a valid URL")
        return self


class StudyChange(Request):
    """Reward, address and filters cannot change, so naming them is an error."""

    total_available_places: int | None = None
    internal_name: str | None = None


class StudyTransition(Request):
    action: Literal["PUBLISH", "PAUSE", "START", "STOP"]


class Review(Request):
    action: Literal["APPROVE", "COMPLETE", "REJECT"]
    completion_code: str = ""
    message: str = ""
    rejection_category: (
        Literal[
            "TOO_QUICKLY",
            "TOO_SLOWLY",
            "FAILED_INSTRUCTIONS",
            "INCOMP_LONGITUDINAL",
            "FAILED_CHECK",
            "LOW_EFFORT",
            "MALINGERING",
            "NO_CODE",
            "BAD_CODE",
            "NO_DATA",
            "UNSUPP_DEVICE",
            "OTHER",
        ]
        | None
    ) = None

    @model_validator(mode="after")
    def _rejection_is_explained(self) -> Self:
        if self.action == "REJECT" and (len(self.message) < 100 or not self.rejection_category):
            raise ValueError("a rejection needs a category and a message of 100 characters")
        return self


class ReturnRequest(Request):
    request_return_reasons: list[str] = Field(min_length=1)


class Bonuses(Request):
    study_id: str
    csv_bonuses: str = Field(pattern=r"^([0-9a-f]{24},\d+(\.\d{1,2})?(\n|$))+$")
