"""The gate that every dashboard request passes, and the headers that every reply gets."""

from flask import Blueprint, abort, current_app, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.wrappers import Response

from unanchor.errors import UnanchorError
from unanchor.store.database import DatabaseUnavailable
from unanchor.store.schema import Mode
from unanchor.web.admin import (
    access,
    erasure,
    overview,
    panel,
    participants,
    payment,
    recruitment,
    results,
    session,
)
from unanchor.web.admin.context import MODES, Dashboard

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_OPEN_TO_ALL = {"admin.add_slash", "admin.access.login_form", "admin.access.log_in"}

blueprint = Blueprint("admin", __name__, url_prefix="/admin")
for part in (access, overview, panel, participants, recruitment, payment, results, erasure):
    blueprint.register_blueprint(part.blueprint)


@blueprint.before_request
def guard() -> ResponseReturnValue | None:
    store = current_app.extensions["store"]
    study = store.study()
    mode: Mode = next((mode for mode in MODES if mode == request.args.get("data")), "live")
    token = session.form_token(study)
    g.dashboard = Dashboard(store, current_app.config["STUDY_FOLDER"], study, mode, token)
    if request.endpoint in _OPEN_TO_ALL:
        return None
    if not token:
        return access.login_form(), 403
    if request.method == "POST" and not session.is_own_form(token):
        abort(403, "That form is from an earlier sign-in, so nothing was done. Open it afresh.")
    return None


@blueprint.after_request
def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    return response


@blueprint.get("")
def add_slash() -> Response:
    return redirect("admin/")


@blueprint.route("/<_name>", methods=["GET", "POST"])
def unknown(_name: str) -> Response:
    abort(404, "The dashboard has no such page, or it opens only from a button.")


@blueprint.errorhandler(404)  # or the application's own, for participants, would come first
@blueprint.errorhandler(Exception)
def explain(error: Exception) -> ResponseReturnValue:
    problems: tuple[str, ...]
    if isinstance(error, RequestEntityTooLarge):
        problems, status = ("That is too much to send from a page. Use the command instead.",), 413
    elif isinstance(error, HTTPException):
        problems, status = (error.description or error.name,), error.code or 400
    elif isinstance(error, UnanchorError) and not isinstance(error, DatabaseUnavailable):
        problems, status = error.problems, 409
    else:
        is_bug = not isinstance(error, DatabaseUnavailable)
        current_app.logger.error("%s: %s", request.path, error, exc_info=is_bug)
        return render_template("admin/unavailable.html"), 500 if is_bug else 503
    if not ("dashboard" in g and g.dashboard.csrf):
        return render_template("admin/unavailable.html"), status
    return g.dashboard.render("problem", problems=problems, status=status), status
