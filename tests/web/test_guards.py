import socket
from itertools import product

import httpx
import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from tests.visitor import Visitor
from unanchor.store import schema
from unanchor.store.access import dashboard_key
from unanchor.store.database import DatabaseUnavailable
from unanchor.store.study_store import Store, open_store
from unanchor.web.app import create_app
from unanchor.web.gateway import MAX_REQUEST_BYTES

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def everything_about(store, worker_id):
    with store.read() as connection:
        people = select(schema.participants).where(schema.participants.c.worker_id == worker_id)
        who = connection.execute(people).one()
        shown = select(schema.presentations).where(schema.presentations.c.participant_id == who.id)
        return who, connection.execute(shown.order_by("position")).all()


def status_of(server, head, body=b""):
    """Send the start of a request and never finish it: a refusal must not wait for the rest."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(head.encode() + body)
        return int(connection.recv(12)[9:])


def test_oversized_requests_are_refused_unread_and_the_server_carries_on(served, make_study):
    server = served(make_study())
    visitor = Visitor(server.client, "ann").begin()
    for path in ("/join", "/task", "/admin/login"):
        head = (
            f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: {FORM['Content-Type']}\r\n"
        )
        assert status_of(server, f"{head}Content-Length: {10**12}\r\n\r\n") == 413
        # With no length given, reading stops at the limit.
        endless = f"{head}Transfer-Encoding: chunked\r\n\r\n{10**9:x}\r\n"
        assert status_of(server, endless, b"a" * (MAX_REQUEST_BYTES + 10)) in (400, 403, 413)
    assert server.client.get("/join?participant=" + "a" * 5000).status_code == 414
    assert visitor.answer().page.step == "2"


def test_an_oversized_answer_stores_nothing(backend, site, make_study):
    client = site(make_study())
    visitor = Visitor(client, "ann").begin()
    page, before = visitor.page, everything_about(client.store, "ann")
    refusal = visitor.post(answer="yes", padding="a" * MAX_REQUEST_BYTES).page
    assert (refusal.status, refusal.reason) == (413, "bad_request")
    assert everything_about(client.store, "ann") == before
    assert (
        visitor.post(page, answer="yes", padding="a" * (MAX_REQUEST_BYTES - 500)).page.step == "2"
    )


@pytest.mark.parametrize("odd", ["", "\0", "'; --", "%", "²", "9" * 5000, "<b>", "\U0001f600"])
def test_odd_values_in_any_field_are_never_a_server_error(backend, site, make_study, odd):
    client = site(make_study())
    visitor = Visitor(client, "ann")
    consent = visitor.page
    task = visitor.begin().page
    for page, fields in ((consent, {"consent": "yes"}), (task, {"answer": "no", "copied": "0"})):
        for name in (*page.hidden, *fields):
            reply = visitor.post(page, **fields | {name: odd}).page
            assert reply.status < 500 and "<b>" not in reply.html, name
    for name in ("participant", "trial", "condition"):
        assert client.get("/join", params={"participant": "bob", name: odd}).status_code < 500
    assert client.post("/task", content=b"token=\xff\xfe", headers=FORM).status_code < 500


def test_one_participants_token_opens_nothing_of_anothers(backend, site, make_study):
    client = site(make_study())
    Visitor(client, "worker-done").finish()
    Visitor(client, "worker-busy").begin().answer("yes")
    others = {name: everything_about(client.store, name) for name in ("worker-done", "worker-busy")}
    curious = Visitor(client, "worker-curious").begin()
    own = curious.page

    replies = []
    for (who, _), action in product(others.values(), ({"answer": "no"}, {"withdraw": "yes"})):
        hints = {"participant": who.worker_id, "id": who.id, "pseudonym": who.pseudonym}
        replies += [curious.post(own, step=step, **hints, **action).page for step in "12"]
        for guess in (who.pseudonym, who.worker_id, who.owner_key, who.token[:-1], "%"):
            replies.append(curious.post(own, token=guess, **action).page)
            assert replies[-1].status == 403
    token = own.hidden["token"]
    assert client.post("/admin/login", data={"key": token}).status_code == 403
    assert client.get("/admin/participants", params={"token": token}).status_code == 403

    for name, (who, shown) in others.items():
        assert everything_about(client.store, name) == (who, shown)
        for private in (who.token, who.owner_key, who.completion_code, who.pseudonym, name):
            assert not any(private in reply.html for reply in replies)


def test_tokens_and_worker_ids_stay_out_of_the_log(backend, served, make_study):
    folder = make_study()
    server = served(folder)
    visitor = Visitor(server.client, "worker-ann").begin()
    page = visitor.page
    server.client.get("/join&participant=worker-ann")
    server.client.get("/admin/participants?search=worker-ann")
    visitor.post(padding="a" * 100_000, token=page.hidden["token"] + "x")
    # PostgreSQL quotes the whole row when it refuses one.
    with open_store(folder) as store, store.write() as connection:
        if backend == "sqlite":
            connection.exec_driver_sql(
                "CREATE TRIGGER broken BEFORE INSERT ON participants "
                "BEGIN SELECT raise(ABORT, 'broken'); END"
            )
        else:
            connection.exec_driver_sql(
                "ALTER TABLE participants ADD CONSTRAINT broken CHECK (false) NOT VALID"
            )
    newcomer = Visitor(server.client, "worker-bob")
    owner = newcomer.page.hidden["owner"]
    assert newcomer.post(consent="yes").page.status == 503
    assert "broken" in server.output
    for private in ("worker-", page.hidden["token"], owner):
        assert private not in server.output


def assert_strict(response):
    if "html" not in response.headers.get("content-type", ""):
        return
    where = (response.request.method, response.request.url.path, response.status_code)
    assert "content-security-policy" in response.headers, where
    rules = [rule.split() for rule in response.headers["content-security-policy"].split(";")]
    policy = {name: sources for name, *sources in rules}
    assert policy["default-src"] == ["'none'"], where
    for name in ("script-src", "connect-src", "img-src"):
        assert set(policy.get(name, [])) <= {"'self'", "data:" if name == "img-src" else ""}, where
    assert response.headers["referrer-policy"] in ("no-referrer", "same-origin"), where
    assert response.headers["x-content-type-options"] == "nosniff", where


@pytest.mark.parametrize("state", ["signed out", "signed in", "database down", "a bug"])
def test_every_page_has_a_strict_content_security_policy(
    state, site, make_study, cleanup, monkeypatch
):
    folder = site(make_study()).folder
    app = create_app(folder)
    store = cleanup.enter_context(app.extensions["store"])
    client = httpx.Client(
        transport=httpx.WSGITransport(app),
        base_url="http://127.0.0.1",
        event_hooks={"response": [assert_strict]},
    )
    assert Visitor(client, "ann").finish().page.code
    if state != "signed out":
        client.post("/admin/login", data={"key": dashboard_key(store.study())})
        assert client.get("/admin/").status_code == 200
    if error := {"database down": DatabaseUnavailable, "a bug": ZeroDivisionError}.get(state):

        def fail(_store):
            raise error("broken")

        monkeypatch.setattr(Store, "connect", fail)

    paths = {rule.rule for rule in app.url_map.iter_rules()} - {"/admin/logout"}
    paths |= {
        "/task",
        "/nowhere",
        "/admin/no/where",
        "//join",
        "/static//participant.js",
        "/join?trial=x",
    }
    statuses = {
        client.request(method, f"http://127.0.0.1{path}").status_code
        for path, method in product(sorted(paths), ("GET", "POST", "PUT", "OPTIONS"))
    }
    assert {404, 405} <= statuses and (max(statuses) >= 500) == bool(error)
    assert_strict(client.get("/static/participant.js", headers={"Range": "bytes=999999-"}))


def test_the_browser_sends_no_referrer_and_runs_no_script_but_ours(page, served, make_study):
    folder = make_study(items_per_participant=1)
    server = served(folder)
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(f"{server.url}/join?participant=worker-ann")
    page.click("[name=consent][value=yes]")
    page.click("[name=next]")
    token = page.input_value("[name=token]")
    page.click("[name=answer][value=yes]")
    expect(page.locator("#completion-code")).to_be_visible()

    assert len(requests) >= 6 and not any(request.header_value("referer") for request in requests)
    assert not any(token in request.url or "worker-" in request.url for request in requests[1:])
    with pytest.raises(Exception, match="Content Security Policy"):
        page.add_script_tag(content="document.title = 'changed'")
    assert page.title() == "Test study"
