"""The Flask factory."""

from importlib.resources import files
from pathlib import Path

from flask import Flask, Response, jsonify, request

from unanchor.recruitment.readiness import readiness
from unanchor.store.database import DatabaseUnavailable
from unanchor.store.study_store import open_store
from unanchor.web import participant
from unanchor.web.admin.blueprint import blueprint as admin
from unanchor.web.gateway import MAX_REQUEST_BYTES, Gateway
from unanchor.web.pages import PRIVATE, Pages
from unanchor.web.server import STATIC_SECONDS
from unanchor.web.shortcut import shortcuts

_ALLOW_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
# By the first part of the path. The dashboard has the lane that is left.
LANES = {
    "": "arrivals",
    "join": "arrivals",
    "task": "task",
    "image": "images",
    "healthz": "health",
}


def create_gateway(path: Path) -> Gateway:
    """The application as a worker process runs it."""
    app = create_app(path)
    app.extensions["store"].queue_with_other_workers()
    return Gateway(app, LANES, shortcuts(app.extensions["store"], app.extensions["pages"]))


def create_app(path: Path) -> Flask:
    """The application for the study that `publish` has put in this folder's database."""
    app = Flask(
        "unanchor",
        template_folder=str(files("unanchor.templates")),
        static_folder=str(files("unanchor.static")),
        static_url_path="/static",
    )
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES,
        SEND_FILE_MAX_AGE_DEFAULT=STATIC_SECONDS,
        STUDY_FOLDER=path,
    )
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    store = app.extensions["store"] = open_store(path)
    store.begin_serving()
    pages = app.extensions["pages"] = Pages(app.jinja_env, store)
    app.register_blueprint(participant.create_blueprint(store, pages))
    app.register_blueprint(admin)
    app.register_error_handler(404, lambda _error: pages.message("bad_link", 404))
    app.register_error_handler(405, lambda _error: pages.message("bad_request", 405))

    @app.after_request
    def lock_down(response: Response) -> Response:
        """For replies with no policy of their own, such as those that Flask writes."""
        if "Content-Security-Policy" not in response.headers:
            response.headers.update(PRIVATE | {"Content-Security-Policy": _ALLOW_NOTHING})
        return response

    @app.get("/healthz")
    def healthz() -> tuple[Response, int]:
        try:
            store.confirm_files()
            study = store.study()
        except DatabaseUnavailable:
            return jsonify(ready=False), 503
        return jsonify(ready=True, **readiness(study, request.args)), 200

    return app
