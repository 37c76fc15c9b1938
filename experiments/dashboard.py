"""python -m unanchor.experiments.dashboard: page times, and what they cost participants."""

import asyncio
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import click
import httpx
import numpy as np
from sqlalchemy import select, update

from unanchor.experiments.benchmark.history import fill
from unanchor.experiments.benchmark.report import hardware, progress, publish, table
from unanchor.experiments.harness.crowd import new_name
from unanchor.experiments.harness.people import Participant, Tally
from unanchor.experiments.harness.site import CONDITIONS, LIST_LENGTH, Site, make_site
from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.pay_request import PayRequest
from unanchor.recruitment.paying import pay, plan_payment
from unanchor.store.access import dashboard_key
from unanchor.store.schema import participants, presentations

AT_ONCE = 500
THINK_SECONDS = 5
ONE_HASTY_IN = 20
WATCH_SECONDS = 10
PAUSE_SECONDS = 2


def _prepare(site: Site, people: int) -> tuple[str, str]:
    """The dashboard's key, and someone's pseudonym."""
    fill(site, people - people % len(CONDITIONS))
    with site.open() as store:
        with store.write() as connection:
            shown = presentations.c
            hasty = update(presentations).where(shown.participant_id % ONE_HASTY_IN == 0)
            connection.execute(hasty.values(answered_at=shown.shown_at + 0.5))
            pseudonym = connection.execute(select(participants.c.pseudonym).limit(1)).scalar_one()
        # Nobody who is owed money can be erased.
        campaign, settle = Campaign(store, site.folder), PayRequest(mark_paid=[pseudonym])
        pay(campaign, settle, plan_payment(campaign, settle).digest)
        return dashboard_key(store.study()), pseudonym


def _seconds(request: Callable[[], httpx.Response]) -> float:
    start = time.perf_counter()
    request().raise_for_status()
    return time.perf_counter() - start


def _repeat(request: Callable[[], httpx.Response]) -> float:
    """The median time of a request, made again after each pause until the watch is over."""
    times, end = [], time.monotonic() + WATCH_SECONDS
    while time.monotonic() < end:
        times.append(_seconds(request))
        time.sleep(PAUSE_SECONDS)
    return median(times)


async def _waits_during(
    port: int, request: Callable[[], httpx.Response]
) -> tuple[float, list[float]]:
    """The researcher's wait, and meanwhile each answer's, from when it was due."""
    tally = Tally()
    people = [Participant(new_name(), port, tally) for _ in range(AT_ONCE)]
    for person in people:
        await person.open()
        await person.start()
    waits: list[float] = []

    async def keep_answering(person: Participant) -> None:
        due = time.monotonic() + random.uniform(0, THINK_SECONDS)
        while person.item:
            await asyncio.sleep(due - time.monotonic())
            await person.answer()
            waits.append(time.monotonic() - due)
            due += THINK_SECONDS

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(keep_answering(person)) for person in people]
        seconds = await asyncio.to_thread(_repeat, request)
        for task in tasks:
            task.cancel()
    for person in people:
        person.connection.close()
    if tally.failures:
        raise RuntimeError(f"requests failed: {tally.failures}")
    return seconds, waits


@click.command()
@click.option("--participants", "people", default=10_000, show_default=True)
@click.option("--out", type=Path, default="results/dashboard.md", show_default=True)
def main(people: int, out: Path) -> None:
    """Time each page, then participants' waits while a researcher is busy."""
    machine = hardware()
    with tempfile.TemporaryDirectory() as scratch:
        site = make_site(Path(scratch), recruitment={"reward": "1.50"})
        key, pseudonym = _prepare(site, people)
        with site.serve() as server:
            client = server.client
            client.timeout, client.follow_redirects = httpx.Timeout(600), True
            client.post("/admin/login", data={"key": key})
            token = client.get("/admin/access").text.partition('name="csrf" value="')[2]
            form = {"csrf": token.partition('"')[0], "peek": "yes", "format": "csv"}
            pages = {
                "Overview": "",
                "Participants": "participants",
                "Participants, last page": f"participants?page={people}",
                "Search": "participants?search=earlier-77",
                "Everyone flagged": "participants?quality=flagged",
                "One participant": f"participant?id={pseudonym}",
                "Recruitment": "recruitment",
                "Results": "results",
                "Erasure": "privacy",
                "Audit trail": "audit",
            }
            page_rows = []
            for name, page in pages.items():
                times = [_seconds(partial(client.get, f"/admin/{page}")) for _ in range(5)]
                page_rows.append((name, f"{median(times) * 1000:,.0f} ms"))

            def post(page: str, **fields: str) -> Callable[[], httpx.Response]:
                return partial(client.post, f"/admin/{page}", data=form | fields)

            actions: dict[str, Callable[[], httpx.Response]] = {
                "Does nothing": partial(client.get, "/healthz"),
                "Reloads the overview": partial(client.get, "/admin/"),
                "Draws up the payment plan": post("pay"),
                "Downloads the data": post("export"),
                "Opens the report": post("report"),
                "Erases one person": post("erase", id=pseudonym, confirm="yes"),
            }
            wait_rows = []
            for name, action in actions.items():
                seconds, waits = asyncio.run(_waits_during(server.port, action))
                percentiles = (f"{ms:,.0f} ms" for ms in np.percentile(waits, [50, 99]) * 1000)
                wait_rows.append((name, f"{seconds:.1f} s", *percentiles))
                progress(", ".join(wait_rows[-1]))
    publish(
        out,
        f"{people:,} participants of {LIST_LENGTH} items each, on SQLite and {machine}",
        table(("Page", "Median of 5"), page_rows),
        f"With {AT_ONCE} more people each answering every {THINK_SECONDS} s:",
        table(
            ("The researcher", "Takes", "Participants' median wait", "99th percentile"), wait_rows
        ),
    )


if __name__ == "__main__":
    main()
