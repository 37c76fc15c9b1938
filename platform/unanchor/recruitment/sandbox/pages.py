"""The sandbox's pages for workers, and its controls."""

import secrets
from collections import Counter
from typing import Any

from flask import Blueprint, abort, make_response, redirect, render_template, request, url_for
from werkzeug import Response

from unanchor.recruitment.sandbox.common import MINUTE, NotAllowed
from unanchor.recruitment.sandbox.faults import FaultPlan
from unanchor.recruitment.sandbox.mturk_market import Hit
from unanchor.recruitment.sandbox.prolific_market import Habits, Submission, new_id
from unanchor.recruitment.sandbox.world import world

pages = Blueprint("pages", __name__)


@pages.app_template_filter("money")
def money(cents: int) -> str:
    return f"{cents // 100:,}.{cents % 100:02}"


@pages.errorhandler(NotAllowed)
def explain(error: NotAllowed) -> tuple[str, int]:
    return render_template("message.html", heading="That did not work", text=error), 409


@pages.get("/")
def home() -> str:
    return render_template(
        "home.html",
        world=world(),
        worker="A" + secrets.token_hex(6).upper(),
        participant=new_id(),
    )


@pages.get("/mturk/hits/<hit_id>")
def show_hit(hit_id: str) -> str:
    hit, worker = find_hit(hit_id), request.args.get("worker", "")
    held = hit.held_by(worker)
    if held and held.is_listed:
        return render_template("message.html", heading="Submitted", text=f"It is {held.status}.")
    url = world().mturk.task_url(hit, held, request.host_url.rstrip("/"))
    return render_template("hit.html", hit=hit, worker=worker, held=held, url=url)


@pages.post("/mturk/hits/<hit_id>/accept")
def accept_hit(hit_id: str) -> Response:
    worker = request.form["worker"]
    world().mturk.accept(find_hit(hit_id), worker)
    return redirect(url_for(".show_hit", hit_id=hit_id, worker=worker), 303)


@pages.post("/mturk/hits/<hit_id>/return")
def return_hit(hit_id: str) -> Response:
    world().mturk.give_back(find_hit(hit_id), request.form["worker"])
    return redirect(url_for(".home"), 303)


@pages.post("/mturk/externalSubmit")
def external_submit() -> str:
    world().mturk.submit(request.form)
    return render_template(
        "message.html", heading="HIT submitted", text="The requester will review your work."
    )


@pages.post("/prolific/studies/<study_id>/start")
def start_study(study_id: str) -> Response:
    market = world().prolific
    study = market.studies.get(study_id) or abort(404)
    submission = market.start(study, request.form["participant"])
    response = redirect(url_for(".show_submission", submission_id=submission.id), 303)
    # Stands for being signed in, for a completion link that carries nothing but the code.
    response.set_cookie("submission", submission.id, httponly=True, samesite="Lax")
    return response


@pages.get("/prolific/studies/<study_id>/preview")
def preview_study(study_id: str) -> Response:
    market = world().prolific
    return redirect(market.preview_url(market.studies.get(study_id) or abort(404)), 303)


@pages.get("/prolific/submissions/<submission_id>")
def show_submission(submission_id: str) -> Response:
    submission = find_submission(submission_id)
    url = world().prolific.task_url(submission)
    return make_response(render_template("submission.html", submission=submission, url=url))


@pages.get("/submissions/complete")
def complete_by_link() -> Response:
    # The cookie names only the worker who started last, so a study's link names its own.
    if not (submission_id := request.args.get("submission") or request.cookies.get("submission")):
        raise NotAllowed("This browser started no study. Enter the code on your submission's page.")
    return complete(submission_id)


@pages.post("/prolific/submissions/<submission_id>/complete")
def complete(submission_id: str) -> Response:
    world().prolific.complete(find_submission(submission_id), request.values.get("cc", "").strip())
    return redirect(url_for(".show_submission", submission_id=submission_id), 303)


@pages.post("/prolific/submissions/<submission_id>/return")
def return_submission(submission_id: str) -> Response:
    world().prolific.give_back(find_submission(submission_id))
    return redirect(url_for(".show_submission", submission_id=submission_id), 303)


@pages.post("/sandbox/clock")
def wind_clock() -> Response:
    minutes = request.form.get("minutes", 0, type=int)
    if not 0 < minutes <= 1_000_000:
        raise NotAllowed("The clock moves forward, by a whole number of minutes.")
    world().clock.ahead += minutes * MINUTE
    return redirect(url_for(".home"), 303)


@pages.put("/sandbox/faults")
def set_faults() -> dict[str, Any]:
    world().faults.follow(FaultPlan.model_validate_json(request.data))
    return world().faults.plan.model_dump()


@pages.put("/sandbox/prolific")
def set_habits() -> dict[str, Any]:
    world().prolific.habits = Habits.model_validate_json(request.data)
    return world().prolific.habits.model_dump()


@pages.get("/sandbox/accounts")
def accounts() -> dict[str, Any]:
    """What each service has really done, in cents, to hold against what a client believes."""
    mturk, prolific = world().mturk, world().prolific
    submissions = Counter(each.status for each in prolific.submissions.values())
    return {
        "calls": world().faults.calls,
        "mturk": {
            "spent": mturk.spent,
            "payments": mturk.payments,
            "statuses": mturk.statuses(),
            "posts": [
                {"id": hit.id, "places": len(hit.assignments), "free": mturk.available(hit)}
                for hit in mturk.hits.values()
            ],
        },
        "prolific": {
            "spent": prolific.spent,
            "payments": prolific.payments,
            "statuses": submissions,
            "posts": [
                {
                    "id": each.id,
                    "places": each.places,
                    "free": each.free * (each.status == "ACTIVE"),
                }
                for each in prolific.studies.values()
                if each.status != "UNPUBLISHED"
            ],
        },
    }


def find_hit(hit_id: str) -> Hit:
    return world().mturk.hits.get(hit_id) or abort(404)


def find_submission(submission_id: str) -> Submission:
    return world().prolific.submissions.get(submission_id) or abort(404)
