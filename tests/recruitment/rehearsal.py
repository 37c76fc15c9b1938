"""A researcher and their workers, acting through commands and pages as real ones would."""

import html
import itertools
import json
import os
import re
import threading
from collections import defaultdict
from urllib.parse import parse_qsl, urlsplit

import httpx
import tomlkit
from sqlalchemy import select
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.visitor import Visitor
from unanchor.cli import main
from unanchor.recruitment.providers import calls
from unanchor.recruitment.sandbox.app import create_sandbox
from unanchor.store import schema

QUIZ = {"attempts": 1, "questions": [{"text": "Ready?", "options": ["Yes", "No"], "answer": "Yes"}]}


class Quiet(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, *_arguments):
        pass


class ThreadedServer:
    """Real HTTP on loopback without the cost of a process. `.client` goes straight to the app."""

    def __init__(self, app=None, tls=None):
        self.app = app
        self._server = make_server(
            "127.0.0.1", 0, self, threaded=True, request_handler=Quiet, ssl_context=tls
        )
        self._server.block_on_close = False
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        self.client = httpx.Client(transport=httpx.WSGITransport(self), base_url=self.url)

    def __call__(self, environ, start_response):
        return self.app(environ, start_response)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self._server.shutdown()
        self._server.server_close()


class Sandbox(ThreadedServer):
    def __init__(self):
        super().__init__(create_sandbox())

    @property
    def world(self):
        return self.app.extensions["world"]

    def accounts(self):
        return self.client.get("/sandbox/accounts").json()

    def fail(self, call=None, fault=None, times=1, **plan):
        rules = [{"call": call, "fault": fault, "times": times}] if call else []
        self.client.put("/sandbox/faults", json={"rules": rules} | plan).raise_for_status()

    def habits(self, **habits):
        self.client.put("/sandbox/prolific", json=habits).raise_for_status()

    def wait(self, minutes):
        self.client.post("/sandbox/clock", data={"minutes": minutes})


class Worker(Visitor):
    """Takes a place on the service, and follows the link that it gives."""

    def __init__(self, study, worker_id, post_id):
        self.id, self.service, self.market = worker_id, study.service, study.sandbox.client
        if self.service == "mturk":
            self.home = f"/mturk/hits/{post_id}"
            reply = self.market.post(f"{self.home}/accept", data={"worker": self.id})
        else:
            start = f"/prolific/studies/{post_id}/start"
            reply = self.market.post(start, data={"participant": self.id})
            self.home = reply.headers.get("location")
        assert reply.status_code == 303, reply.text
        page = self.market.get(reply.headers["location"]).text
        link = re.search(r'(?:title="The task" src|id="task" href)="([^"]+)"', page)[1]
        super().__init__(study.site, **dict(parse_qsl(urlsplit(html.unescape(link)).query)))

    def submit(self):
        """Hand back what the last page gave, or nothing if they never got there."""
        if self.service == "prolific":
            reply = self.market.post(f"{self.home}/complete", data={"cc": self.page.code or ""})
        else:
            made_up = {"assignmentId": self.query["assignmentId"], "code": "none"}
            form = self.page.hidden if self.page.code else made_up
            reply = self.market.post("/mturk/externalSubmit", data=form)
        assert reply.status_code in (200, 303), reply.text
        return self

    def give_back(self):
        assert self.market.post(f"{self.home}/return", data={"worker": self.id}).status_code == 303
        return self


class Rehearsal:
    def __init__(self, service, folder, store, server, sandbox, run):
        self.service, self.folder, self.store = service, folder, store
        self.site, self.url, self.sandbox, self._run = server.client, server.url, sandbox, run
        self._numbers = itertools.count(1)

    def run(self, command, *arguments, **options):
        return self._run(command, self.folder, *arguments, **options)

    @property
    def launch_options(self):
        where = () if self.service == "link" else ("--sandbox", self.sandbox.url)
        return "--to", self.service, *where

    def launch(self):
        self.run("launch", *self.launch_options, "--yes")
        return self

    def refuses_launch(self):
        return self.run("launch", *self.launch_options, "--yes", code=1).stderr

    def pay(self, *arguments, code=0):
        return self.run("pay", "--yes", *arguments, code=code)

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def edit(self, **terms):
        path = self.folder / "study.toml"
        document = tomlkit.parse(path.read_text())
        document["recruitment"].update(terms)
        path.write_text(tomlkit.dumps(document))

    @property
    def account(self):
        return self.sandbox.accounts()[self.service]

    @property
    def on_offer(self):
        return sum(post["free"] for post in self.account["posts"])

    @property
    def posted(self):
        return sum(post["places"] for post in self.account["posts"])

    @property
    def paid(self):
        """By the service's own books: each person's payments, in cents."""
        found = defaultdict(list)
        for who, _kind, cents in self.account["payments"]:
            found[who].append(cents)
        return {who: sorted(amounts) for who, amounts in found.items()}

    def total(self, worker):
        return sum(self.paid.get(worker.id, []))

    def pay_on_the_site(self, worker, cents):
        """A bonus that the researcher sends without us, and that Prolific already shows."""
        market = self.sandbox.world.prolific
        (submission,) = [
            each for each in market.submissions.values() if each.participant == worker.id
        ]
        market.pay(submission, "bonus", cents)
        self.sandbox.wait(1)

    def new_id(self):
        number = next(self._numbers)
        return f"{number:024x}" if self.service == "prolific" else f"A{number:013}"

    def arrive(self, worker_id=None):
        worker_id = worker_id or self.new_id()
        if self.service == "link":
            visitor = Visitor(self.site, worker_id)
            visitor.id, visitor.submit = worker_id, lambda: visitor
            return visitor
        post = next(post for post in self.account["posts"] if post["free"])
        return Worker(self, worker_id, post["id"])

    def complete(self, people=1):
        return [self.arrive().finish().submit() for _ in range(people)]

    def people(self):
        with self.store.read() as connection:
            return {row.worker_id: row for row in connection.execute(select(schema.participants))}

    def holders(self):
        """The worker id in each place that is held."""
        query = select(schema.places.c.number, schema.participants.c.worker_id).join(
            schema.participants, schema.participants.c.id == schema.places.c.holder
        )
        with self.store.read() as connection:
            return dict(connection.execute(query).all())


def ids(people):
    return {person["worker_id"] for person in people}


def run_command(arguments, environment):
    """The body of a process that a test can kill."""
    os.environ.clear()
    os.environ.update(environment)
    calls.FIRST_WAIT = 0
    main(arguments)
