"""Signing in and out, and the trail of what was done."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from unanchor.store import access
from unanchor.store.roster import list_actions
from unanchor.web.admin import session
from unanchor.web.admin.context import ACTOR, current_visit, given, page_number

blueprint = Blueprint("access", __name__)


@blueprint.get("/login")
def login_form(problem: str = "") -> str:
    return render_template("admin/login.html", link=current_visit().link, problem=problem)


@blueprint.post("/login")
def log_in() -> ResponseReturnValue:
    visit = current_visit()
    # The whole link may have been pasted.
    match access.try_key(visit.store, given("key").rpartition("#")[2]):
        case "right":
            return session.sign_in(visit.go(""), visit.study)
        case "wrong":
            return login_form("That is not this study’s key."), 403
        case "locked":
            problem = (
                "That key was not accepted, and there have been too many wrong tries. "
                f"Use the full login link, or wait {access.WINDOW_MINUTES} minutes."
            )
            return login_form(problem), 429, {"Retry-After": str(access.WINDOW_MINUTES * 60)}


@blueprint.post("/logout")
def log_out() -> ResponseReturnValue:
    visit = current_visit()
    return session.sign_out(visit.go("login"), visit.study)


@blueprint.get("/access")
def show_link() -> str:
    visit = current_visit()
    return visit.render("access", key=access.dashboard_key(visit.study), done=given("done"))


@blueprint.post("/access")
def replace_link() -> ResponseReturnValue:
    visit = current_visit()
    study = access.replace_secret(visit.store, ACTOR)
    return session.sign_in(visit.go("access", done="replace"), study)


@blueprint.get("/audit")
def audit() -> str:
    visit, by_visitors = current_visit(), bool(given("failed"))
    with visit.store.read() as connection:
        page = list_actions(connection, by_visitors=by_visitors, page=page_number())
    return visit.render("audit", page=page, failed=by_visitors)
