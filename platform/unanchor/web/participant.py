"""The participant's routes."""

import logging
from collections.abc import Mapping
from urllib.parse import parse_qsl

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from unanchor.flow.arrival import Refusal
from unanchor.flow.steps import take_step
from unanchor.store.database import DatabaseUnavailable
from unanchor.store.images import read_image
from unanchor.store.study_store import Store
from unanchor.web.joining import join
from unanchor.web.pages import Page, Pages

_log = logging.getLogger("unanchor")


def read_form(body: bytes) -> dict[str, str]:
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def explain(pages: Pages, error: Exception, path: str, form: Mapping[str, str]) -> Page:
    if isinstance(error, Refusal):
        return pages.message(error.reason, error.status)
    if isinstance(error, HTTPException):
        return pages.message("bad_request", error.code or 400)
    _log.error("%s: %s", path, error, exc_info=not isinstance(error, DatabaseUnavailable))
    return pages.unavailable(form.items())


def create_blueprint(store: Store, pages: Pages) -> Blueprint:
    blueprint = Blueprint("participant", __name__)

    @blueprint.get("/")
    @blueprint.get("/join")
    def enter() -> ResponseReturnValue:
        return join(store, pages, request.query_string.decode(errors="replace"), {})

    @blueprint.post("/join")
    def consent() -> ResponseReturnValue:
        form = read_form(request.get_data())
        return join(store, pages, form.get("link", ""), form)

    @blueprint.post("/task")
    def step() -> Page:
        return pages.step(take_step(store, read_form(request.get_data())))

    @blueprint.get("/image/<key>")
    def image(key: str) -> Response:
        with store.connect() as connection:
            found = read_image(connection, key) if key.isalnum() else None
        if not found:
            abort(404)
        headers = {"Cache-Control": "max-age=86400"}
        return Response(found.content, mimetype=found.media_type, headers=headers)

    @blueprint.errorhandler(Exception)
    def handle(error: Exception) -> Page:
        form = {} if isinstance(error, HTTPException) else read_form(request.get_data())
        return explain(pages, error, request.path, form)

    return blueprint
