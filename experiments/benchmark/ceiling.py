"""The least that Flask and SQLAlchemy Core can do per decision: one insert and one update.

It runs on Unanchor's server and commits as durably, but checks nothing and renders no page.
"""

import sys
import threading
from contextlib import nullcontext
from functools import partial
from typing import Any

from flask import Flask, request
from sqlalchemy import Column, Integer, MetaData, Table, Text, bindparam, create_engine, event

from unanchor.experiments.harness.people import Person
from unanchor.experiments.harness.servers import LOOPBACK
from unanchor.experiments.harness.site import LIST_LENGTH, make_items
from unanchor.web.gateway import Gateway
from unanchor.web.server import run_server

_metadata = MetaData()
_people = Table(
    "people", _metadata, Column("name", Text, primary_key=True), Column("position", Integer)
)
_decisions = Table(
    "decisions",
    _metadata,
    Column("name", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("item", Text),
    Column("decision", Integer),
)
_RECORD = _decisions.insert()
_ADVANCE = _people.update().where(_people.c.name == bindparam("who"))


def _make_durable(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")


def create_app(url: str) -> Gateway:
    app = Flask(__name__)
    items = [f"{item['summary']}\n{item['text']}" for item in make_items(LIST_LENGTH)]
    engine = create_engine(url, pool_size=16)
    is_sqlite = engine.name == "sqlite"
    writer = threading.Lock() if is_sqlite else nullcontext()
    if is_sqlite:
        event.listen(engine, "connect", _make_durable)

    @app.post("/join")
    def join() -> str:
        with writer, engine.begin() as connection:
            connection.execute(_people.insert(), {"name": request.form["name"], "position": 0})
        return items[0]

    @app.post("/answer")
    def answer() -> str:
        name, position = request.form["name"], int(request.form["position"])
        row = {"name": name, "position": position, "decision": int(request.form["decision"])}
        with writer, engine.begin() as connection:
            connection.execute(_RECORD, row | {"item": f"i{position - 1}"})
            connection.execute(_ADVANCE, {"who": name, "position": position})
        return items[position] if position < LIST_LENGTH else "Done"

    return Gateway(app)


class CeilingPerson(Person):
    async def open(self) -> str:
        return ""

    async def begin(self) -> str:
        return await self.text("/join", f"name={self.name}")

    async def submit(self, decision: int) -> str:
        form = f"name={self.name}&position={self.position}&decision={decision}"
        return await self.text("/answer", form)


def serve(url: str, port: str, workers: str) -> None:
    _metadata.create_all(create_engine(url))
    run_server(partial(create_app, url), LOOPBACK, int(port), int(workers))


if __name__ == "__main__":
    serve(*sys.argv[1:])
