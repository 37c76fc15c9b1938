"""Every command and page, at a usual size and at ten times that.

python -m unanchor.experiments.benchmark.scale
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import click

from unanchor.experiments.benchmark import history
from unanchor.experiments.benchmark.report import hardware, progress, publish, table
from unanchor.experiments.harness.servers import UNANCHOR, Server
from unanchor.experiments.harness.site import LIST_LENGTH, Site, make_site
from unanchor.simulation.page import Page
from unanchor.store.access import dashboard_key
from unanchor.store.database import URL_VARIABLE
from unanchor.store.study_store import Store

ITEMS, PEOPLE = 500, 200

# They run in this order, in a folder that holds an unfrozen `draft` and a finished `study`.
COMMANDS = (
    "new fresh",
    "check draft",
    "export study --out tables",
    "analyze study --report report.html",
    "analyze tables/decisions.csv --json",
    "adjust tables/decisions.csv --out adjusted.csv",
    "train draft --pilot tables/decisions.csv",
    "simulate draft",
    "power draft",
    "select evidence.csv --weights 1,0.7,0.49 --target 1.5",
    "new next --from study",
    "backup study --out backup.zip",
    "restore backup.zip restored",
    "launch draft --to prolific --sandbox {sandbox} --public-url {draft} --yes",
    "status study",
    "pause study",
    "resume study",
    "extend study --participants {more} --yes",
    "stop study",
    "pay study --mark-paid all --yes",
    "erase study earlier-7 --yes",
    "erase study --all-ids --yes",
)
ADMIN_PAGES = (
    "",
    "participants",
    "participants?quality=flagged",
    "participant?id={someone}",
    "recruitment",
    "results",
    "audit",
    "privacy",
)
ADMIN_FORMS = ("report", "export", "pay")

# A child's peak memory starts from its parent's, so a bare interpreter stands in between.
_MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


class Cost(NamedTuple):
    what: str
    seconds: float
    megabytes: float


def _run(root: Path, line: str, **values: object) -> Cost:
    command = [sys.executable, "-S", "-c", _MEASURE, *UNANCHOR, *line.format(**values).split()]
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=root, env=os.environ | {URL_VARIABLE: ""}, capture_output=True, text=True
    )
    if done.returncode:
        raise click.ClickException(f"unanchor {line}: {done.stderr}")
    name = re.sub(r" --\S+ {\w+}| --yes| --out \S+", "", line)
    return Cost(f"`{name}`", time.perf_counter() - start, int(done.stdout) / 1024)


def _peak_megabytes(server: Server) -> float:
    """Of the worker, since it was last asked."""
    peaks = []
    for worker in server.children():
        peaks += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())
        Path(f"/proc/{worker}/clear_refs").write_text("5")
    return max(map(int, peaks)) / 1024


def _pages(site: Site) -> Iterator[Cost]:
    start = time.perf_counter()
    with site.serve() as server, Store(site.url) as store:
        yield Cost("`serve`, until ready", time.perf_counter() - start, _peak_megabytes(server))
        times: dict[str, list[float]] = {}
        peaks: dict[str, float] = {}

        def visit(what: str, path: str, form: dict[str, Any] | None = None) -> str:
            method = "GET" if form is None else "POST"
            reply = server.client.request(method, path, data=form, timeout=600)
            reply.raise_for_status()
            times.setdefault(what, []).append(reply.elapsed.total_seconds())
            peaks[what] = max(peaks.get(what, 0), _peak_megabytes(server))
            return reply.text

        for number in range(4):
            page = visit("Consent page", f"/join?participant=worker-{number}")
            page = visit("Consenting", "/join", Page(page).hidden | {"consent": "yes"})
            for _ in range(LIST_LENGTH):
                page = visit("An answer", "/task", Page(page).hidden | {"answer": "no"})
            visit("The last answer", "/task", Page(page).hidden | {"answer": "no"})

        server.client.post("/admin/login", data={"key": dashboard_key(store.study())})
        listing = server.client.get("/admin/participants").text
        someone = re.findall(r"\bp[0-9a-f]{12}\b", listing)[0]
        for path in ADMIN_PAGES * 3:
            visit(f"`/admin/{path.partition('?id')[0]}`", f"/admin/{path.format(someone=someone)}")
        csrf = re.findall(r'name="csrf" value="(.*?)"', listing)[0]
        form = {"csrf": csrf, "format": "csv", "peek": "yes"}
        for path in ADMIN_FORMS:
            visit(f"`/admin/{path}`", f"/admin/{path}", form)
    yield from (Cost(what, median(times[what]), peaks[what]) for what in times)


def measure(root: Path, factor: int, only: tuple[str, ...]) -> Iterator[Cost]:
    people, items = PEOPLE * factor, ITEMS * factor
    terms = {"reward": "1.50", "minutes": 8, "budget": "100000.00"}
    shared: dict[str, Any] = {"items": items, "participants": people + 4, "recruitment": terms}
    study, draft = (
        make_site(root / "study", **shared),
        make_site(root / "draft", scorer={}, **shared),
    )
    (draft.folder / "consent.md").write_text("You may stop at any time.")
    history.fill(study, people)
    rng = random.Random(0)
    ratios = "".join(f"e{number},{rng.gauss(0, 1):.4f}\n" for number in range(items))
    (root / "evidence.csv").write_text(f"item,llr\n{ratios}")

    if not only or "pages" in only:
        yield from _pages(study)
    for line in COMMANDS:
        # Later commands read what export writes.
        if only and line.split()[0] not in (*only, "export"):
            continue
        if "{sandbox}" in line:
            with Server("sandbox", ready="/") as sandbox, draft.serve() as server:
                yield _run(root, line, sandbox=sandbox.url, draft=server.url)
        else:
            yield _run(root, line, more=people * 2)


def _show(cost: Cost) -> tuple[str, str]:
    seconds = f"{cost.seconds * 1000:.0f} ms" if cost.seconds < 0.1 else f"{cost.seconds:.2f} s"
    return seconds, f"{cost.megabytes:,.0f} MB"


@click.command()
@click.argument("only", nargs=-1)
@click.option("--out", type=Path, default="results/scale.md", show_default=True)
def main(only: tuple[str, ...], out: Path) -> None:
    """Time everything, or ONLY the named commands and "pages"."""
    machine = hardware()
    costs: dict[int, list[Cost]] = {1: [], 10: []}
    for factor in costs:
        with tempfile.TemporaryDirectory() as scratch:
            for cost in measure(Path(scratch), factor, only):
                progress(f"{factor}x {cost.what}: {', '.join(_show(cost))}")
                costs[factor].append(cost)
    header = ("Command or page", "Usual", "Memory", "Ten times", "Memory", "Growth in time")
    rows = [
        (usual.what, *_show(usual), *_show(large), f"{large.seconds / usual.seconds:.1f}×")
        for usual, large in zip(costs[1], costs[10], strict=True)
    ]
    publish(out, machine, table(header, rows))


if __name__ == "__main__":
    main()
