"""The sandbox as a web application: authentication, error shapes and injected faults."""

import json

from flask import Flask, Response, g, jsonify, request
from jinja2 import PackageLoader
from pydantic import ValidationError
from werkzeug.http import http_date

from unanchor.recruitment.sandbox.common import ApiError
from unanchor.recruitment.sandbox.faults import FaultPlan
from unanchor.recruitment.sandbox.mturk_api import MTurkApi
from unanchor.recruitment.sandbox.pages import pages
from unanchor.recruitment.sandbox.prolific_api import api
from unanchor.recruitment.sandbox.world import World, world

AMAZON_JSON = "application/x-amz-json-1.1"
AMAZON_TARGET = "MTurkRequesterServiceV20170117."
BARE_ERRORS = {
    f"{api.name}.{name}"
    for name in ("create_study", "list_studies", "get_cost", "calculate_cost", "list_submissions")
}
"""The calls whose errors Prolific does not wrap in `error`."""


def create_sandbox(
    faults: FaultPlan | None = None, funds: int = 100_000, currency: str = "USD"
) -> Flask:
    """`funds` is each account's opening balance, in whole units of its currency."""
    app = Flask(__name__, static_folder=None)
    app.jinja_loader = PackageLoader("unanchor.templates", "sandbox")
    app.config["MAX_CONTENT_LENGTH"] = 1 << 20
    app.extensions["world"] = World(faults or FaultPlan(), funds * 100, currency)
    app.add_url_rule("/", "mturk_api", mturk_call, methods=["POST"])
    app.register_blueprint(api)
    app.register_blueprint(pages)
    app.before_request(begin)
    app.after_request(lose_reply)
    app.after_request(tell_time)
    app.teardown_request(end)
    app.register_error_handler(ApiError, answer_error)
    app.register_error_handler(ValidationError, answer_invalid)
    return app


def mturk_call() -> Response:
    return amazon_reply(MTurkApi(world().mturk).call(g.call, request.data))


def begin() -> None:
    request.get_data()  # read first, so that a slow sender does not hold the lock
    world().lock.acquire()
    g.locked = True
    if request.endpoint == "mturk_api":
        world().mturk.pass_time()
        target = request.headers.get("X-Amz-Target", "")
        signed = "/mturk-requester/aws4_request" in request.headers.get("Authorization", "")
        if not (signed and target.startswith(AMAZON_TARGET) and request.mimetype == AMAZON_JSON):
            raise ApiError("The request is not a signed MTurk call.", "AWS.NotAuthorized")
        g.call = target.removeprefix(AMAZON_TARGET)
    elif request.blueprint == api.name:
        world().prolific.pass_time()
        if not (request.authorization and request.authorization.type == "token"):
            raise ApiError("Authentication credentials were not provided.", status=401)
        if world().prolific.habits.token not in (None, request.authorization.token):
            raise ApiError("Invalid token.", status=401)
        g.call = f"{request.method} {request.path}"
    else:
        world().mturk.pass_time()
        world().prolific.pass_time()
        return
    g.fault = world().faults.draw(g.call)
    if g.fault == "throttle":
        raise ApiError("Rate exceeded", status=429)
    if g.fault == "error":
        raise ApiError("The service is unavailable.", "AWS.ServiceUnavailable", 500)


def end(_: BaseException | None) -> None:
    if g.pop("locked", False):
        world().lock.release()


def tell_time(response: Response) -> Response:
    if request.blueprint == api.name:
        response.headers["Date"] = http_date(world().clock.now())
    return response


def lose_reply(response: Response) -> Response:
    """The action has taken effect, but the connection closes part-way through the reply."""
    if g.get("fault") != "lost":
        return response
    return Response(iter([b"{"]), headers={"Content-Length": "1000", "Connection": "close"})


def amazon_reply(body: object, status: int = 200) -> Response:
    return Response(json.dumps(body), status, content_type=AMAZON_JSON)


def answer_error(error: ApiError) -> Response:
    if request.endpoint != "mturk_api":
        title = "Bad request" if error.status == 400 else "The request failed"
        body: dict[str, object] = {
            "status": error.status,
            "error_code": 140_000 + error.status,
            "title": title,
        }
        body |= {"detail": error.detail}
        response = jsonify(body if request.endpoint in BARE_ERRORS else {"error": body})
        response.status_code = error.status
        return response
    if error.status == 429:
        return amazon_reply({"__type": "ThrottlingException", "message": error.detail}, 400)
    kind = "ServiceFault" if error.status == 500 else "RequestError"
    message = f"{error.detail} ({world().clock.now() * 1000:.0f})"
    return amazon_reply(
        {"__type": kind, "Message": message, "TurkErrorCode": error.code}, error.status
    )


def answer_invalid(error: ValidationError) -> Response:
    detail = {".".join(map(str, each["loc"])) or "body": [each["msg"]] for each in error.errors()}
    return answer_error(ApiError(detail))
