"""What Prolific is told about a study: its text, completion codes and filters."""

import math
from html import escape
from typing import Any

from unanchor.errors import UnanchorError
from unanchor.recruitment.money import ZERO, to_cents
from unanchor.recruitment.providers.prolific.client import ProlificService
from unanchor.recruitment.providers.recruiter import derive, listing_text
from unanchor.spelling import suggestion
from unanchor.store.launches import Launch
from unanchor.store.schema import Stage
from unanchor.store.study_store import Store

COUNTRY_FILTER = "current-country-of-residence"
COUNTRY_LABELS = {
    "US": "United States",
    "GB": "United Kingdom",
    "UK": "United Kingdom",
    "IE": "Ireland",
    "CA": "Canada",
    "AU": "Australia",
    "NZ": "New Zealand",
}
# For each way of ending: the code's type, and why we ask for the submission to be returned.
ENDINGS: dict[Stage, tuple[str, str | None]] = {
    "finished": ("COMPLETED", None),
    "declined": ("NO_CONSENT", "You did not consent to take part."),
    "screened_out": ("FAILED_ATTENTION_CHECK", "The comprehension check was not passed."),
    "withdrawn": ("OTHER", "You withdrew from the study."),
}


def completion_code(launch: Launch, stage: Stage) -> str:
    return "C" + derive(launch, "code", stage)[:7].upper()


def our_code(launch: Launch) -> str:
    """Prolific takes it only from the researcher, and it appears on no page."""
    return "R" + derive(launch, "code", "researcher")[:7].upper()


def internal_name(launch: Launch) -> str:
    return f"unanchor-{derive(launch, 'study')}"


def listed_minutes(launch: Launch) -> int:
    return math.ceil(launch.terms.minutes or 1)


def write_draft(store: Store, launch: Launch, service: ProlificService) -> dict[str, Any]:
    terms, (title, description) = launch.terms, listing_text(store, launch)
    names = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
    query = "&".join(f"{name}={{{{%{name}%}}}}" for name in names)
    draft = {
        "name": title[:255],
        "internal_name": internal_name(launch),
        "description": escape(description, quote=False),
        "external_study_url": f"{terms.public_url}/join?{query}",
        "prolific_id_option": "url_parameters",
        "total_available_places": launch.places,
        "estimated_completion_time": listed_minutes(launch),
        "maximum_allowed_time": terms.allowed_minutes,
        "reward": to_cents(terms.reward or ZERO),
        "device_compatibility": ["desktop", "tablet", "mobile"],
        "completion_codes": _codes(launch),
        "filters": choose_filters(launch, service),
    }
    if terms.prolific_project:
        draft["project"] = terms.prolific_project
    if terms.most_at_once:
        draft["submissions_config"] = {"max_concurrent_submissions": terms.most_at_once}
    return draft


def _codes(launch: Launch) -> list[dict[str, Any]]:
    theirs = [
        {
            "code": completion_code(launch, stage),
            "code_type": kind,
            "actions": [
                {"action": "REQUEST_RETURN", "return_reason": reason}
                if reason
                else {"action": "MANUALLY_REVIEW"}
            ],
        }
        for stage, (kind, reason) in ENDINGS.items()
    ]
    approve = [{"action": "AUTOMATICALLY_APPROVE"}]
    ours = {"code": our_code(launch), "code_type": "OTHER", "actions": approve}
    return [*theirs, ours | {"actor": "researcher"}]


def choose_filters(launch: Launch, service: ProlificService) -> list[dict[str, Any]]:
    terms, filters = launch.terms, []
    if terms.countries:
        choices = service.choices(COUNTRY_FILTER)
        by_label = {label.casefold(): choice for label, choice in choices.items()}
        labels = [COUNTRY_LABELS.get(name.upper(), name) for name in terms.countries]
        if unknown := [label for label in labels if label.casefold() not in by_label]:
            raise UnanchorError(
                *(
                    f'recruitment.countries: Prolific has no "{label}". '
                    + suggestion(label, choices)
                    for label in unknown
                )
            )
        chosen = sorted({by_label[label.casefold()] for label in labels})
        filters.append({"filter_id": COUNTRY_FILTER, "selected_values": chosen})
    if terms.approval_above is not None:
        filters.append(_range("approval_rate", terms.approval_above + 1, 100))
    if terms.approved_at_least:
        filters.append(_range("approval_numbers", terms.approved_at_least, 100_000))
    # A sandbox has never heard of the live studies.
    if terms.exclude_studies and not launch.sandbox:
        earlier = terms.exclude_studies
        filters.append({"filter_id": "previous_studies_blocklist", "selected_values": earlier})
    return filters


def _range(filter_id: str, lower: int, upper: int) -> dict[str, Any]:
    return {"filter_id": filter_id, "selected_range": {"lower": lower, "upper": upper}}
