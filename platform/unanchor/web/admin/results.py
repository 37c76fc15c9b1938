"""The report and the export. Both are posted for, so that no link or prefetch is a peek."""

from datetime import UTC, datetime

from flask import Blueprint, Response, abort, send_file
from flask.typing import ResponseReturnValue
from werkzeug.utils import secure_filename

from unanchor.errors import UnanchorError
from unanchor.export.downloads import FORMATS, make_export, make_report
from unanchor.store.audit import record_look
from unanchor.store.overview import has_decisions
from unanchor.tasks.how_far import HowFar, how_far
from unanchor.web.admin.context import ACTOR, Dashboard, current_dashboard, given
from unanchor.web.cores import on_all_cores

blueprint = Blueprint("results", __name__)

# The report is one self-contained file, with its style inline. It gets no script and no origin.
_REPORT_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)


def _how_far(dashboard: Dashboard) -> HowFar:
    with dashboard.store.read() as connection:
        return how_far(connection, dashboard.study, dashboard.snapshot, dashboard.mode)


def _refuse_accidental_peek(dashboard: Dashboard) -> None:
    if _how_far(dashboard).is_running and not given("peek"):
        raise UnanchorError("The study is still running. Tick the box to see results all the same.")


def _file_name(dashboard: Dashboard, suffix: str) -> str:
    name = secure_filename(dashboard.study.folder_name) or "study"
    return f"{name}-{dashboard.mode}-{datetime.now(UTC):%Y-%m-%d}{suffix}"


@blueprint.get("/results")
def results() -> str:
    dashboard = current_dashboard()
    with dashboard.store.read() as connection:
        is_analysable = has_decisions(connection, dashboard.mode)
    progress = _how_far(dashboard)
    return dashboard.render(
        "results",
        is_analysable=is_analysable,
        is_running=progress.is_running,
        how_far=progress.words,
        formats=FORMATS,
    )


@blueprint.get("/report")
@blueprint.get("/export")
def opened_by_address() -> ResponseReturnValue:
    return current_dashboard().go("results")


@blueprint.post("/report")
def report() -> Response:
    dashboard = current_dashboard()
    _refuse_accidental_peek(dashboard)
    with on_all_cores():
        file = make_report(dashboard.folder, dashboard.mode)
    record_look(dashboard.folder, ACTOR, "analyze", dashboard.mode)
    name = _file_name(dashboard, "-report.html")
    response = send_file(file, "text/html", as_attachment=bool(given("save")), download_name=name)
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response


@blueprint.post("/export")
def export() -> Response:
    dashboard, with_ids = current_dashboard(), bool(given("with_ids"))
    bundle = bool(given("bundle"))
    if (format := given("format")) not in FORMATS:
        abort(400, f"Choose a format from: {', '.join(FORMATS)}.")
    _refuse_accidental_peek(dashboard)
    with on_all_cores():
        file = make_export(
            dashboard.folder, dashboard.mode, format, with_ids=with_ids, bundle=bundle
        )
    record_look(dashboard.folder, ACTOR, "export", dashboard.mode, "with ids" if with_ids else "")
    return send_file(
        file, "application/zip", True, _file_name(dashboard, "-bundle" * bundle + ".zip")
    )
