"""Signing in and out, and the trail of what was done."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from unanchor.store import access
from unanchor.store.roster import list_actions
from unanchor.web.admin import session
from unanchor.web.admin.context import ACTOR, current_dashboard, given, page_number

blueprint = Blueprint("access", __name__)


@blueprint.get("/login")
def login_form(problem: str = "") -> str:
    return render_template("admin/login.html", link=current_dashboard().link, problem=problem)


@blueprint.post("/login")
def log_in() -> ResponseReturnValue:
    dashboard = current_dashboard()
    # The whole link may have been pasted.
    match access.try_key(dashboard.store, given("key").rpartition("#")[2]):
        case "right":
            return session.sign_in(dashboard.go(""), dashboard.study)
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
    dashboard = current_dashboard()
    return session.sign_out(dashboard.go("login"), dashboard.study)


@blueprint.get("/access")
def show_link() -> str:
    dashboard = current_dashboard()
    return dashboard.render("access", key=access.dashboard_key(dashboard.study), done=given("done"))


@blueprint.post("/access")
def replace_link() -> ResponseReturnValue:
    dashboard = current_dashboard()
    study = access.replace_secret(dashboard.store, ACTOR)
    return session.sign_in(dashboard.go("access", done="replace"), study)


@blueprint.get("/audit")
def audit() -> str:
    dashboard, by_visitors = current_dashboard(), bool(given("failed"))
    with dashboard.store.read() as connection:
        page = list_actions(connection, by_visitors=by_visitors, page=page_number())
    return dashboard.render("audit", page=page, failed=by_visitors)
