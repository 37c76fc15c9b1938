"""What a study with many images costs in memory, and on disk after edits."""

import asyncio
import csv
import hashlib
import random
import re
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from sqlalchemy import text

from unanchor.experiments.benchmark.throughput import Bench
from unanchor.experiments.harness.client import Connection
from unanchor.experiments.harness.servers import Server
from unanchor.experiments.harness.site import Site, make_site
from unanchor.store.study_store import Store
from unanchor.tables.limits import MEGABYTE

COUNT = 60
_SIDE = 1000
_READERS = 6


class Costs(NamedTuple):
    """In MB."""

    images: float
    memory: float
    database: float
    database_after_edits: float


def _make_study(bench: Bench) -> Site:
    columns = {"file": "items.csv", "id": "item", "image": "image"}
    site = make_site(bench.folder(), bench.postgres, conditions=["random"], columns=columns)
    with (site.folder / "items.csv").open("w", newline="") as file:
        rows = [(f"i{number}", f"{number}.png", number) for number in range(COUNT)]
        csv.writer(file).writerows([("item", "image", "score"), *rows])
    for _, name, number in rows:
        noise = random.Random(number).randbytes(3 * _SIDE**2)
        Image.frombytes("RGB", (_SIDE, _SIDE), noise).save(site.folder / name, compress_level=0)
    return site


def _peak_memory(server: Server) -> float:
    """Each process's peak, added up."""
    reports = (Path(f"/proc/{pid}/status") for pid in (server.process.pid, *server.children()))
    peaks = (re.findall(r"VmHWM:\s*(\d+)", report.read_text())[0] for report in reports)
    return sum(map(int, peaks)) * 1024 / MEGABYTE


def _database_size(site: Site) -> float:
    if not site.postgres_url:
        return sum(file.stat().st_size for file in site.folder.glob("study.db*")) / MEGABYTE
    with Store(site.url) as store, store.connect() as connection:
        size = text("SELECT pg_database_size(current_database())")
        return int(connection.execute(size).scalar_one()) / MEGABYTE


async def _fetch_all(port: int, keys: list[str]) -> None:
    async def read() -> None:
        connection = Connection(port)
        for key in random.sample(keys, len(keys)):
            reply = await connection.send(f"/image/{key}")
            assert hashlib.sha256(reply.body).hexdigest().startswith(key)
        connection.close()

    await asyncio.gather(*(read() for _ in range(_READERS)))


def measure(bench: Bench) -> Costs:
    site = _make_study(bench)
    files = list(site.folder.glob("*.png"))
    keys = [hashlib.sha256(file.read_bytes()).hexdigest()[:32] for file in files]
    sizes = []
    for edit in range(3):
        (site.folder / "debrief.md").write_text(f"Version {edit}")
        with site.serve() as server:
            # Someone who has consented keeps this version from being dropped at the next edit.
            with Store(site.url) as store:
                link = f"trial={store.study().trial_key}&participant={edit}"
                form = {"link": link, "version": store.snapshot().consent_version, "consent": "yes"}
            server.client.post("/join", data=form).raise_for_status()
            if not edit:
                asyncio.run(_fetch_all(server.port, keys))
                memory = _peak_memory(server)
            sizes.append(_database_size(site))
    return Costs(sum(file.stat().st_size for file in files) / MEGABYTE, memory, sizes[0], sizes[-1])
