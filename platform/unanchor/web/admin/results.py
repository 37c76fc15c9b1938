"""The report and the export. Both are posted for, so that no link or prefetch is a peek."""

from datetime import UTC, datetime

from flask import Blueprint, Response, abort, send_file
from werkzeug.utils import secure_filename

from unanchor.errors import UnanchorError
from unanchor.export.downloads import FORMATS, make_export, make_report
from unanchor.store.audit import record_look
from unanchor.store.overview import filled_places, has_decisions
from unanchor.web.admin.context import ACTOR, Visit, current_visit, given

blueprint = Blueprint("results", __name__)

# The report is one self-contained file, with its style inline. It gets no script and no origin.
_REPORT_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)


def _filled(visit: Visit) -> int:
    with visit.store.read() as connection:
        return filled_places(connection, visit.study, visit.mode).total()


def _is_running(visit: Visit) -> bool:
    study = visit.study
    return visit.mode == "live" and study.state != "stopped" and _filled(visit) < study.target


def _refuse_accidental_peek(visit: Visit) -> None:
    if _is_running(visit) and not given("peek"):
        raise UnanchorError("The study is still running. Tick the box to see results all the same.")


def _file_name(visit: Visit, suffix: str) -> str:
    name = secure_filename(visit.study.folder_name) or "study"
    return f"{name}-{visit.mode}-{datetime.now(UTC):%Y-%m-%d}{suffix}"


@blueprint.get("/results")
def results() -> str:
    visit = current_visit()
    with visit.store.read() as connection:
        is_analysable = has_decisions(connection, visit.mode)
    return visit.render(
        "results",
        is_analysable=is_analysable,
        is_running=_is_running(visit),
        filled=_filled(visit),
        target=visit.study.target,
        formats=FORMATS,
    )


@blueprint.post("/report")
def report() -> Response:
    visit = current_visit()
    _refuse_accidental_peek(visit)
    file = make_report(visit.folder, visit.mode)
    record_look(visit.folder, ACTOR, "analyze", visit.mode)
    name = _file_name(visit, "-report.html")
    response = send_file(file, "text/html", as_attachment=bool(given("save")), download_name=name)
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response


@blueprint.post("/export")
def export() -> Response:
    visit, with_ids = current_visit(), bool(given("with_ids"))
    if (format := given("format")) not in FORMATS:
        abort(400, f"Choose a format from: {', '.join(FORMATS)}.")
    _refuse_accidental_peek(visit)
    file = make_export(visit.folder, visit.mode, format, with_ids=with_ids)
    record_look(visit.folder, ACTOR, "export", visit.mode, "with ids" if with_ids else "")
    return send_file(file, "application/zip", True, _file_name(visit, ".zip"))
