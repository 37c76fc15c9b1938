import asyncio
import threading
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from flask import request

from tests.visitor import Visitor
from unanchor.flow.progress import load_progress
from unanchor.web import gateway
from unanchor.web.app import create_gateway


class Exchange:
    """One request, as Granian hands it over. A body of None never arrives."""

    def __init__(self, path, body):
        self.body = body
        self.scope = SimpleNamespace(
            method="POST",
            path=path,
            query_string="",
            headers={"content-length": str(len(body or b"later"))},
            server="127.0.0.1:80",
            authority=None,
            http_version="1.1",
            scheme="http",
        )

    async def read(self):
        return self.body or await asyncio.Future()

    def write(self, status, _headers, content=b""):
        self.status, self.html = status, content.decode()

    write_bytes = write


async def post(server, path, form):
    exchange = Exchange(path, form and urlencode(form).encode())
    await asyncio.wait_for(server(exchange.scope, exchange), 60)
    return exchange


@pytest.fixture
def running(site, make_study, cleanup):
    """A client for setting people up, and a worker's gateway on the same study."""
    client = site(make_study(items_per_participant=3))
    server = create_gateway(client.folder)
    cleanup.callback(server.app.extensions["store"].close)
    return client, server


def test_someone_goes_through_the_whole_task_while_newcomers_wait(running):
    client, server = running
    form = Visitor(client, "ann").post(consent="yes").page.hidden
    admitting, through_flask = threading.Event(), []

    @server.app.before_request
    def hold_newcomers():
        through_flask.append(request.path)
        if request.path == "/join":
            admitting.wait(60)

    async def launch():
        newcomer = {"link": "participant=bob"}
        queue = [asyncio.create_task(post(server, "/join", newcomer)) for _ in range(100)]
        for step in ("instructions", "1", "2", "3"):
            page = await post(server, "/task", form | {"step": step, "answer": "no"})
        assert "completion-code" in page.html and not any(each.done() for each in queue)
        admitting.set()
        assert {each.status for each in await asyncio.gather(*queue)} == {200}

    asyncio.run(launch())
    assert through_flask.count("/task") == 2  # the instructions, and the last answer


def test_a_row_that_the_database_refuses_fails_nobody_else_in_its_group(backend, running):
    client, server = running
    forms = [Visitor(client, name).begin().page.hidden | {"answer": "yes"} for name in "abc"]
    refuse = {
        "sqlite": "CREATE TRIGGER refuse BEFORE UPDATE ON presentations WHEN new.copied = 13 "
        "BEGIN SELECT raise(ABORT, 'unlucky'); END",
        "postgresql": "ALTER TABLE presentations ADD CHECK (copied <> 13)",
    }
    with client.store.write() as connection:
        connection.exec_driver_sql(refuse[backend])

    async def together(*sent):
        replies = await asyncio.gather(*(post(server, "/task", form) for form in sent))
        return [reply.status for reply in replies]

    async def two_rounds():
        assert await together(*forms) == [200] * 3
        # The server now remembers all three, so their answers meet in one commit.
        marks = zip(forms, (0, 13, 0), strict=True)
        return await together(*(form | {"step": "2", "copied": mark} for form, mark in marks))

    assert asyncio.run(two_rounds()) == [200, 503, 200]
    assert [load_progress(client.store, form["token"]).position for form in forms] == [3, 2, 3]


def test_an_upload_that_stalls_is_dropped(running, monkeypatch):
    monkeypatch.setattr(gateway, "UPLOAD_SECONDS", 0)
    assert asyncio.run(post(running[1], "/task", None)).status == 408
