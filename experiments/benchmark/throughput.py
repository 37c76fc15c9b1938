"""Decisions and arrivals per second, from 20 people who never pause."""

import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from sqlalchemy import NullPool, create_engine, text

from unanchor.experiments.benchmark import ceiling, history, peer
from unanchor.experiments.benchmark.report import progress
from unanchor.experiments.harness.crowd import Crowd
from unanchor.experiments.harness.people import Answers, Participant, Person
from unanchor.experiments.harness.servers import Postgres, Process, free_port
from unanchor.experiments.harness.site import LIST_LENGTH, Site, make_site

_TURN_SECONDS = 1
PSITURK_WORKERS = (1, 2, 3, 5)


class Rate(NamedTuple):
    per_second: float
    acknowledged: int
    stored: int
    """Acknowledged answers that the database holds, with the right item and decision."""
    failures: int
    arrivals: float
    """Per second, from the link to the first item."""


class Entrant(NamedTuple):
    """A server that is up, and how to load it and to read what it stored."""

    server: Process
    kind: type[Person]
    stored: Callable[[], Answers]


@dataclass(frozen=True)
class Bench:
    """Where a measurement runs."""

    scratch: Path
    postgres: Postgres | None
    seconds: float

    @property
    def database(self) -> str:
        return "PostgreSQL" if self.postgres else "SQLite"

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def empty_site(self) -> Site:
        return Site(self.folder(), self.postgres.new_database() if self.postgres else None)


def _take_turns(
    crowds: list[Crowd], load: Callable[[Crowd, float], float], seconds: float
) -> list[float]:
    """Each crowd's mean rate. They alternate, since a machine's speed drifts within seconds."""
    rounds = max(1, round(seconds / _TURN_SECONDS))
    rates: dict[Crowd, list[float]] = {crowd: [] for crowd in crowds}
    for number in range(rounds):
        progress(f"  round {number + 1} of {rounds}")
        for crowd in reversed(crowds) if number % 2 else crowds:
            rates[crowd].append(load(crowd, seconds / rounds))
    return [fmean(each) for each in rates.values()]


def race(entrants: Iterable[Entrant], seconds: float) -> list[Rate]:
    """Load each for so long with answers, and half as long with arrivals. Then kill it."""
    crowds, readers = [], []
    with ExitStack() as running:
        for server, kind, stored in entrants:
            crowds.append(Crowd(running.enter_context(server).port, kind=kind))
            readers.append(stored)
        for crowd in crowds:
            crowd.run(min(seconds, _TURN_SECONDS))  # to warm up
        decisions = _take_turns(crowds, Crowd.run, seconds)
        arrivals = _take_turns(crowds, lambda crowd, turn: crowd.run_arrivals(turn / 2), seconds)
    rates = []
    for crowd, read, per_second, arrived in zip(crowds, readers, decisions, arrivals, strict=True):
        given, found = crowd.tally.acknowledged, read()
        assert len(found) <= len(given), "answers were stored that nobody gave"
        matching, failures = len(given.items() & found.items()), crowd.tally.failures.total()
        rates.append(Rate(per_second, len(given), matching, failures, arrived))
    return rates


def unanchor(bench: Bench, condition: str, *, finishers: int = 0) -> Entrant:
    site = make_site(bench.folder(), bench.postgres, conditions=[condition])
    if finishers:
        history.fill(site, finishers)
    return Entrant(site.serve(), Participant, site.stored)


def through_flask(bench: Bench) -> Entrant:
    site, port = make_site(bench.folder(), bench.postgres, conditions=["random"]), free_port()
    command = [sys.executable, "-m", f"{__package__}.flask_only", site.folder, port]
    return Entrant(Process(command, port, env=site.env), Participant, site.stored)


def _decisions_table(site: Site) -> Answers:
    with create_engine(site.url, poolclass=NullPool).connect() as connection:
        rows = connection.execute(text("SELECT name, position, item, decision FROM decisions"))
        return {(row.name, row.position): (row.item, row.decision) for row in rows}


def bare_ceiling(bench: Bench) -> Entrant:
    site, port, workers = bench.empty_site(), free_port(), 2 if bench.postgres else 1
    server = Process([sys.executable, "-m", ceiling.__name__, site.url, port, workers], port)
    return Entrant(server, ceiling.CeilingPerson, partial(_decisions_table, site))


def psiturk(bench: Bench, package: Path, workers: int) -> Entrant:
    site = bench.empty_site()
    server = peer.serve(package, site, workers)
    return Entrant(server, peer.PsiturkPerson, partial(_decisions_table, site))


def with_a_million(bench: Bench) -> list[Rate]:
    """An empty study and a full one."""
    counts = (0, 1_000_000 // LIST_LENGTH)
    return race((unanchor(bench, "random", finishers=count) for count in counts), bench.seconds)
