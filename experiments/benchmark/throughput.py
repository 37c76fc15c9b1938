"""Decisions and arrivals per second, from 20 people who never pause."""

import sys
import tempfile
from collections.abc import Callable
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

_WARM_UP_SECONDS = 1
_TRIAL_SECONDS = 2
_PSITURK_WORKERS = (1, 2, 3, 5)


class Rate(NamedTuple):
    per_second: float
    acknowledged: int
    stored: int
    """Acknowledged answers that the database holds, with the right item and decision."""
    failures: int
    arrivals: float = 0
    """Per second, from the link to the first item."""
    workers: int | None = None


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


def _rate(crowd: Crowd, per_second: float, stored: Answers) -> Rate:
    tally = crowd.tally
    matching = len(tally.acknowledged.items() & stored.items())
    assert len(stored) <= len(tally.acknowledged), "answers were stored that nobody gave"
    return Rate(per_second, len(tally.acknowledged), matching, tally.failures.total())


def _load(
    server: Process, kind: type[Person], seconds: float, stored: Callable[[], Answers]
) -> Rate:
    with server:
        crowd = Crowd(server.port, kind=kind)
        crowd.run(min(seconds, _WARM_UP_SECONDS))
        per_second = crowd.run(seconds)
        arrivals = crowd.run_arrivals(seconds / 2)
    return _rate(crowd, per_second, stored())._replace(arrivals=arrivals)


def unanchor(bench: Bench, condition: str) -> Rate:
    site = make_site(bench.folder(), bench.postgres, conditions=[condition])
    return _load(site.serve(), Participant, bench.seconds, site.stored)


def through_flask(bench: Bench) -> Rate:
    site, port = make_site(bench.folder(), bench.postgres, conditions=["random"]), free_port()
    command = [sys.executable, "-m", f"{__package__}.flask_only", site.folder, port]
    return _load(Process(command, port, env=site.env), Participant, bench.seconds, site.stored)


def _decisions_table(site: Site) -> Answers:
    with create_engine(site.url, poolclass=NullPool).connect() as connection:
        rows = connection.execute(text("SELECT name, position, item, decision FROM decisions"))
        return {(row.name, row.position): (row.item, row.decision) for row in rows}


def bare_ceiling(bench: Bench) -> Rate:
    site, port, workers = bench.empty_site(), free_port(), 2 if bench.postgres else 1
    server = Process([sys.executable, "-m", ceiling.__name__, site.url, port, workers], port)
    rate = _load(server, ceiling.CeilingPerson, bench.seconds, partial(_decisions_table, site))
    return rate._replace(workers=workers)


def psiturk(bench: Bench, package: Path, workers: int | None) -> Rate:
    """With so many worker processes, or else with the number that does best in a short trial.

    Its arrivals are the best of any run, the trials included.
    """

    def measure(workers: int, seconds: float) -> Rate:
        site = bench.empty_site()
        server = peer.serve(package, site, workers)
        rate = _load(server, peer.PsiturkPerson, seconds, partial(_decisions_table, site))
        progress(f"  workers {workers}: {rate.per_second:,.0f}, and {rate.arrivals:,.0f} arrivals")
        return rate._replace(workers=workers)

    trials = {} if workers else {n: measure(n, _TRIAL_SECONDS) for n in _PSITURK_WORKERS}
    rate = measure(workers or max(trials, key=lambda n: trials[n].per_second), bench.seconds)
    return rate._replace(arrivals=max(each.arrivals for each in (rate, *trials.values())))


def with_a_million(bench: Bench) -> tuple[Rate, Rate]:
    """An empty study and a full one. They take turns, since machines drift by more than 10%."""
    sites = [make_site(bench.folder(), bench.postgres, conditions=["random"]) for _ in range(2)]
    history.fill(sites[1], 1_000_000 // LIST_LENGTH)
    turns = (0, 1, 1, 0) * 4
    rates: tuple[list[float], list[float]] = ([], [])
    with sites[0].serve() as empty, sites[1].serve() as full:
        crowds = Crowd(empty.port), Crowd(full.port)
        for crowd in crowds:
            crowd.run(_WARM_UP_SECONDS)
        for turn in turns:
            rates[turn].append(crowds[turn].run(bench.seconds / len(turns)))
    first, second = (_rate(crowds[n], fmean(rates[n]), sites[n].stored()) for n in (0, 1))
    return first, second
