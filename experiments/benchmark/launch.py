"""What a launch feels like: many people at once, a rush at the door, and a page's weight.

Waits count from when a request was due, so a driver that falls behind cannot hide them.
"""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from unanchor.experiments.benchmark import peer
from unanchor.experiments.benchmark.throughput import Bench
from unanchor.experiments.harness.crowd import Crowd, new_name
from unanchor.experiments.harness.people import Participant, Tally
from unanchor.experiments.harness.site import make_site

AT_ONCE = 2000
THINK_SECONDS = 5
RUSH = 500
ANSWERING = 400
"""During the flood, each once a second."""
FLOOD_SECONDS = 3
_ARRIVAL_SECONDS = 10
_PATIENCE_SECONDS = 120

Script = Callable[[Participant, float], Coroutine[None, None, None]]


class Waits(NamedTuple):
    seconds: list[float]
    failures: int
    problems: list[str]
    conditions: Counter[str]


async def _sleep_until(due: float) -> None:
    await asyncio.sleep(due - time.monotonic())


def _play(bench: Bench, people: int, script: Script, waits: list[float]) -> Waits:
    """Run `script` for each person, giving it the moment at which everything starts."""
    site, tally = make_site(bench.folder(), bench.postgres), Tally()

    async def everyone(port: int) -> None:
        crowd = [Participant(new_name(), port, tally) for _ in range(people)]
        start = time.monotonic() + 0.1
        async with asyncio.timeout(bench.seconds + _PATIENCE_SECONDS):
            await asyncio.gather(*(script(person, start) for person in crowd))
        for person in crowd:
            person.connection.close()

    with site.serve() as server:
        time.sleep(1)  # the first worker to answer may not be the only one starting
        asyncio.run(everyone(server.port))
    problems = site.problems(tally.acknowledged)
    return Waits(waits, tally.failures.total(), problems, site.condition_counts())


def many_at_once(bench: Bench) -> Waits:
    """The wait for each answer, once everyone has arrived."""
    waits: list[float] = []

    async def take_part(person: Participant, start: float) -> None:
        due, all_here = start + random.uniform(0, _ARRIVAL_SECONDS), start + _ARRIVAL_SECONDS
        await _sleep_until(due)
        await person.load_assets(await person.open())
        await person.start()
        while person.item and (due := due + THINK_SECONDS) < all_here + bench.seconds:
            await _sleep_until(due)
            await person.answer()
            if due >= all_here:
                waits.append(time.monotonic() - due)

    return _play(bench, AT_ONCE, take_part, waits)


def rush(bench: Bench) -> Waits:
    """The wait for the first page with its style and script. Everyone then consents at once."""
    waits: list[float] = []

    async def arrive(person: Participant, start: float) -> None:
        await _sleep_until(due := start + random.random())
        await person.load_assets(await person.open())
        waits.append(time.monotonic() - due)
        await person.start()

    return _play(bench, RUSH, arrive, waits)


def _send_newcomers(port: int, per_second: float) -> int:
    """Each leaves at their first item. Returns the number of requests that failed."""
    tally = Tally()

    async def arrive(number: int) -> None:
        person = Participant(f"worker-late-{number}", port, tally)
        await person.open()
        await person.start()
        person.connection.close()

    async def everyone() -> None:
        start = time.monotonic()
        async with asyncio.timeout(_PATIENCE_SECONDS), asyncio.TaskGroup() as group:
            for number in range(round(per_second * FLOOD_SECONDS)):
                await _sleep_until(start + number / per_second)
                group.create_task(arrive(number))

    asyncio.run(everyone())
    return tally.failures.total()


def flood(bench: Bench) -> tuple[Waits, float]:
    """The wait for each answer while newcomers come twice as fast as they can be admitted.

    It lasts until the last of them is in. Also returns how many came each second.
    """
    site = make_site(bench.folder(), bench.postgres)
    waits: list[float] = []

    async def answer(person: Participant, newcomers: Future[int]) -> None:
        due = time.monotonic() + random.random()
        while person.item and not newcomers.done():
            await _sleep_until(due)
            await person.answer()
            waits.append(time.monotonic() - due)
            due += 1
        person.connection.close()

    async def everyone(port: int, per_second: float) -> int:
        people = [Participant(new_name(), port, crowd.tally) for _ in range(ANSWERING)]
        for person in people:
            await person.open()
            await person.start()
        newcomers = elsewhere.submit(_send_newcomers, port, per_second)
        await asyncio.gather(*(answer(person, newcomers) for person in people))
        return newcomers.result()

    # The newcomers' driver has a process of its own, or its work would count as the others' wait.
    with ProcessPoolExecutor(1, get_context("fork")) as elsewhere:
        elsewhere.submit(int).result()  # forked now, before there are sockets to inherit
        with site.serve() as server:
            crowd = Crowd(server.port)
            crowd.run_arrivals(1)
            per_second = 2 * crowd.run_arrivals(2)
            failures = asyncio.run(everyone(server.port, per_second)) + crowd.tally.failures.total()
    problems = site.problems(crowd.tally.acknowledged)
    return Waits(waits, failures, problems, site.condition_counts()), per_second


def first_page_bytes(bench: Bench) -> int:
    """Headers included, uncompressed, with an empty cache."""

    async def visit(person: Participant) -> int:
        await person.load_assets(await person.open())
        person.connection.close()
        return person.received

    with make_site(bench.folder()).serve() as server:
        return asyncio.run(visit(Participant(new_name(), server.port, Tally())))


def psiturk_page_bytes(bench: Bench, package: Path) -> int:
    """The same for the task page of psiTurk's example."""

    async def visit(person: peer.PsiturkPerson) -> int:
        await person.load_assets(await person.task_page())
        person.connection.close()
        return person.received

    with peer.serve(package, bench.empty_site(), 1) as server:
        return asyncio.run(visit(peer.PsiturkPerson(new_name(), server.port, Tally())))
