"""Prolific's researcher API."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Response, jsonify, request

from unanchor.recruitment.sandbox import prolific_requests as requests
from unanchor.recruitment.sandbox.common import ApiError
from unanchor.recruitment.sandbox.prolific_market import (
    ACADEMIC_FEE_PERCENT,
    COUNTRIES,
    Study,
    Submission,
    charges,
    new_id,
)
from unanchor.recruitment.sandbox.world import world

api = Blueprint("prolific_api", __name__, url_prefix="/api/v1")
Json = dict[str, Any]
LARGEST_PAGE = 100
LEAST_HOURLY_CENTS = {"GBP": 600, "USD": 800}
TRANSITIONS = {
    "PUBLISH": (("UNPUBLISHED",), "ACTIVE"),
    "PAUSE": (("ACTIVE",), "PAUSED"),
    "START": (("PAUSED",), "ACTIVE"),
    "STOP": (("ACTIVE", "PAUSED"), "COMPLETED"),
}


@api.get("/workspaces/")
def list_workspaces() -> Json:
    return page([{"id": world().prolific.workspace, "title": "Sandbox"}])


@api.get("/projects/<project_id>/")
def get_project(project_id: str) -> Json:
    return {
        "id": project_id,
        "title": "Sandbox",
        "type": "PRIVATE",
        "workspace": world().prolific.workspace,
    }


@api.get("/workspaces/<workspace_id>/balance/")
def get_balance(workspace_id: str) -> Json:
    market = world().prolific
    if workspace_id != market.workspace:
        raise not_found()
    return {
        "currency_code": world().currency,
        "total_balance": market.funds - market.spent,
        "available_balance": market.balance(),
    }


@api.get("/filters/")
def list_filters() -> Json:
    return {"results": [{"filter_id": name} | kind for name, kind in filters().items()]}


@api.post("/study-cost-calculator/")
def calculate_cost() -> Json:
    quote = requests.Quote.model_validate_json(request.data)
    rewards = quote.reward * quote.total_available_places
    return {"total_cost": float(rewards + sum(charges(rewards, ACADEMIC_FEE_PERCENT)))}


@api.get("/studies/<study_id>/cost/")
def get_cost(study_id: str) -> Json:
    def breakdown(cents: int) -> Json:
        amounts = (cents, *world().prolific.charges(cents))
        return {
            name: {"amount": amount, "currency": world().currency}
            for name, amount in zip(("rewards", "fees", "tax"), amounts, strict=True)
        }

    study = find_study(study_id)
    places = study.places if request.args.get("is_projected") == "true" else study.count("APPROVED")
    bonuses = sum(cents for each in study.submissions.values() for _, cents in each.bonuses)
    return {"rewards": breakdown(places * study.request["reward"]), "bonuses": breakdown(bonuses)}


@api.post("/studies/")
def create_study() -> tuple[Json, int]:
    draft = requests.Draft.model_validate_json(request.data)
    if draft.reward * 60 < LEAST_HOURLY_CENTS[world().currency] * draft.estimated_completion_time:
        raise ApiError({"reward": ["The reward is below the minimum hourly rate."]})
    for chosen in draft.filters:
        check_filter(chosen)
    study = Study(new_id(), draft.model_dump(exclude_none=True))
    world().prolific.studies[study.id] = study
    return describe_study(study), 201


@api.get("/studies/")
def list_studies() -> Json:
    state = request.args.get("state")
    studies = world().prolific.studies.values()
    return page([describe_study(each) for each in studies if state in (None, each.status)])


@api.get("/studies/<study_id>/")
def get_study(study_id: str) -> Json:
    return describe_study(find_study(study_id))


@api.delete("/studies/<study_id>/")
def delete_study(study_id: str) -> Json:
    if find_study(study_id).status != "UNPUBLISHED":
        raise ApiError("Only a draft can be deleted.")
    del world().prolific.studies[study_id]
    return {}


@api.patch("/studies/<study_id>/")
def change_study(study_id: str) -> Json:
    study, change = find_study(study_id), requests.StudyChange.model_validate_json(request.data)
    places = change.total_available_places
    if places is not None and study.status != "UNPUBLISHED":
        if places < study.places:
            raise ApiError({"total_available_places": ["Places can only be increased."]})
        more = places - study.places
        world().prolific.require_funds(more * study.request["reward"])
        if more and study.status in ("COMPLETED", "AWAITING REVIEW"):
            study.status, study.is_stopped = "ACTIVE", False
    study.request |= change.model_dump(exclude_none=True)
    return describe_study(study)


@api.post("/studies/<study_id>/transition/")
def transition_study(study_id: str) -> Json:
    study = find_study(study_id)
    action = requests.StudyTransition.model_validate_json(request.data).action
    allowed, result = TRANSITIONS[action]
    if study.status not in allowed:
        raise ApiError(f"Cannot {action} a study that is {study.status}.")
    if action == "PUBLISH":
        world().prolific.require_funds(study.places * study.request["reward"])
    study.status, study.is_stopped = result, action == "STOP"
    world().prolific.settle(study)
    return describe_study(study)


@api.get("/submissions/")
def list_submissions() -> Json:
    study, status = find_study(request.args.get("study", "")), request.args.get("status")
    rows = [
        each
        for each in study.submissions.values()
        if status in (None, each.status.replace(" ", "_"))
    ]
    if request.args.get("ordering") != "started_at":
        rows.sort(key=lambda each: (each.status, each.id))  # an order that shifts between pages
    return page(
        [
            describe_submission(each)
            | {"participant_id": each.participant, "study_code": each.code, "has_siblings": False}
            for each in rows
        ]
    )


@api.get("/submissions/<submission_id>/")
def get_submission(submission_id: str) -> Json:
    submission, now = find_submission(submission_id), world().clock.now()
    return describe_submission(submission) | {
        "participant": submission.participant,
        "study_id": submission.study.id,
        "entered_code": submission.code,
        "bonus_payments": [cents for shown, cents in submission.bonuses if shown <= now],
    }


@api.post("/submissions/<submission_id>/transition/")
def review_submission(submission_id: str) -> Json:
    market, submission = world().prolific, find_submission(submission_id)
    review = requests.Review.model_validate_json(request.data)
    result = "REJECTED" if review.action == "REJECT" else "APPROVED"
    if result == (submission.review[1] if submission.review else submission.status):
        return get_submission(submission_id)  # a repeat is ignored
    allowed = ("ACTIVE", "TIMED-OUT") if review.action == "COMPLETE" else ("AWAITING REVIEW",)
    if submission.status not in allowed:
        raise ApiError(f"Cannot {review.action} a submission that is {submission.status}.")
    if review.action != "COMPLETE":
        market.review(submission, result)
    elif not market.habits.allows_complete:
        raise ApiError("This workspace cannot complete submissions.")
    elif submission.study.actions(review.completion_code, "researcher") is None:
        raise ApiError({"completion_code": ["No code whose actor is researcher matches."]})
    else:
        if submission.status == "TIMED-OUT" and submission.study.free <= 0:
            market.require_funds(submission.study.request["reward"])
        market.hand_in(submission, review.completion_code, "researcher")
    return get_submission(submission_id)


@api.post("/submissions/<submission_id>/request-return/")
def request_return(submission_id: str) -> Json:
    submission = find_submission(submission_id)
    requests.ReturnRequest.model_validate_json(request.data)
    if submission.status not in ("ACTIVE", "AWAITING REVIEW"):
        raise ApiError(f"A submission that is {submission.status} cannot be returned.")
    submission.return_requested = world().clock.now()
    return get_submission(submission_id)


@api.post("/submissions/bonus-payments/")
def set_up_bonuses() -> tuple[Json, int]:
    market, bonuses = world().prolific, requests.Bonuses.model_validate_json(request.data)
    study, batch = find_study(bonuses.study_id), []
    for line in bonuses.csv_bonuses.splitlines():
        who, amount = line.split(",")
        submission = study.submissions.get(who) or market.submissions.get(who)
        if submission is None or submission.study is not study:
            raise ApiError({"csv_bonuses": [f"{who} did not take part in this study."]})
        batch.append((submission, int(Decimal(amount) * 100)))
    market.bonus_batches[batch_id := new_id()] = batch
    total = sum(cents for _, cents in batch)
    fees, vat = market.charges(total)
    sums = {"amount": total, "fees": fees, "vat": vat, "total_amount": total + fees + vat}
    return {"id": batch_id, "study": study.id} | sums, 201


@api.post("/bulk-bonus-payments/<batch_id>/pay/")
def pay_bonuses(batch_id: str) -> tuple[Response, int]:
    """Not idempotent, as on Prolific: the same batch pays everyone again."""
    market = world().prolific
    if batch_id not in market.bonus_batches:
        raise not_found()
    batch = market.bonus_batches[batch_id]
    market.require_funds(sum(cents for _, cents in batch))
    if market.habits.lost_bonuses:
        market.habits.lost_bonuses -= 1
    else:
        for submission, cents in batch:
            market.pay(submission, "bonus", cents)
    return jsonify("The request to pay the bonuses has been accepted."), 202


def filters() -> dict[str, Json]:
    studies = {each.id: each.request["name"] for each in world().prolific.studies.values()}
    countries = {str(number): label for number, label in COUNTRIES.items()}
    return {
        "current-country-of-residence": {"type": "select", "choices": countries},
        "previous_studies_blocklist": {"type": "select", "choices": studies},
        "approval_rate": {"type": "range", "min": 0, "max": 100},
        "approval_numbers": {"type": "range", "min": 0, "max": 100_000},
    }


def check_filter(chosen: requests.Filter) -> None:
    kind, limits = filters().get(chosen.filter_id, {}), chosen.selected_range
    if kind.get("type") == "select" and chosen.selected_values and not limits:
        valid = set(chosen.selected_values) <= kind["choices"].keys()
    elif kind.get("type") == "range" and limits and not chosen.selected_values:
        valid = limits.lower <= (limits.upper or kind["max"]) <= kind["max"]
    else:
        valid = False
    if not valid:
        raise ApiError({"filters": [f"{chosen.filter_id} is not valid."]})


def not_found() -> ApiError:
    return ApiError("The resource requested was not found.", status=404)


def find_study(study_id: str) -> Study:
    if study_id not in world().prolific.studies:
        raise not_found()
    return world().prolific.studies[study_id]


def find_submission(submission_id: str) -> Submission:
    if submission_id not in world().prolific.submissions:
        raise not_found()
    return world().prolific.submissions[submission_id]


def describe_study(study: Study) -> Json:
    taken = study.places - study.free
    return study.request | {"id": study.id, "status": study.status, "places_taken": taken}


def describe_submission(submission: Submission) -> Json:
    times = {
        "started_at": submission.started,
        "completed_at": submission.completed,
        "return_requested": submission.return_requested,
    }
    return {"id": submission.id, "status": submission.status} | {
        name: when and datetime.fromtimestamp(when, UTC).isoformat() for name, when in times.items()
    }


def page(rows: list[Json]) -> Json:
    """A full last page still links onward, to a 404: the trap that Prolific's clients meet."""
    number = request.args.get("page", 1, type=int)
    size = max(1, min(request.args.get("page_size", 20, type=int), LARGEST_PAGE))
    shown = rows[(number - 1) * size : number * size]
    if number < 1 or (number > 1 and not shown):
        raise ApiError("Invalid page.", status=404)
    query = urlencode(request.args.to_dict() | {"page": number + 1})
    onward = f"{request.base_url}?{query}" if len(shown) == size else None
    return {"results": shown, "_links": {"next": {"href": onward}}, "meta": {"count": len(rows)}}
