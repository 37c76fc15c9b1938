"""The participant's routes."""

import logging
import mimetypes
from collections.abc import Iterable, Mapping
from urllib.parse import parse_qsl
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, HTTPException, MethodNotAllowed, RequestEntityTooLarge
from werkzeug.wsgi import get_content_length

from unanchor.flow.answers import Answers
from unanchor.flow.enrolment import Refusal
from unanchor.flow.steps import take_step
from unanchor.store.database import DatabaseUnavailable
from unanchor.store.study_store import Store
from unanchor.web.joining import join
from unanchor.web.pages import Page, Pages

MAX_REQUEST_BYTES = 1024 * 1024
_log = logging.getLogger("unanchor")


def _explain(pages: Pages, error: Exception, path: str, form: Mapping[str, str]) -> Page:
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
        return join(store, pages, request.form.get("link", ""), request.form.to_dict())

    @blueprint.get("/image/<key>")
    def image(key: str) -> Response:
        pages.current(store.study().fingerprint)
        if not (
            content := next(
                (content for content in pages.loaded() if key in content.image_paths), None
            )
        ):
            abort(404)
        path = content.image_paths[key]
        kind = mimetypes.guess_type(path)[0] or "image/webp"  # unknown to Python before 3.13
        headers = {"Cache-Control": "max-age=86400"}
        return Response(content.snapshot.images[path], mimetype=kind, headers=headers)

    @blueprint.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        form = {} if isinstance(error, HTTPException) else request.form
        return _explain(pages, error, request.path, form)

    return blueprint


def _read_form(environ: WSGIEnvironment) -> dict[str, str]:
    """In one read, since each is a hand-over between threads."""
    length = get_content_length(environ)
    if length and length > MAX_REQUEST_BYTES:
        raise RequestEntityTooLarge
    body = environ["wsgi.input"].read(MAX_REQUEST_BYTES + 1 if length is None else length)
    if len(body) > MAX_REQUEST_BYTES:
        raise RequestEntityTooLarge
    if length and len(body) < length:
        raise BadRequest
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def with_task_route(app: WSGIApplication, store: Store, pages: Pages) -> WSGIApplication:
    """Serve /task ahead of Flask, whose request and response objects cost as much as an answer."""
    answers = Answers(store)

    def route(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] != "/task":
            return app(environ, start_response)
        form: dict[str, str] = {}
        try:
            if environ["REQUEST_METHOD"] != "POST":
                raise MethodNotAllowed
            form = _read_form(environ)
            page = pages.step(take_step(store, answers, form))
        except Exception as error:
            page = _explain(pages, error, "/task", form)
        return page(environ, start_response)

    return route
