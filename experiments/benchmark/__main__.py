"""python -m unanchor.experiments.benchmark"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import click
import numpy as np

from unanchor.experiments.benchmark import images, launch, peer, throughput
from unanchor.experiments.benchmark.report import hardware, progress, publish, table
from unanchor.experiments.benchmark.throughput import Bench, Entrant, Rate
from unanchor.experiments.harness.servers import UNANCHOR, Postgres
from unanchor.web.server import allow_open_files

ORDERINGS = ("random", "dqn", "ac", "planner")
Start = Callable[[Bench], Entrant]
_OURS: dict[str, tuple[str, Start]] = {
    **{
        name: (f"Unanchor, `{name}`", partial(throughput.unanchor, condition=name))
        for name in ORDERINGS
    },
    "flask": ("Unanchor, `random`, everything through Flask", throughput.through_flask),
    "ceiling": ("Bare Flask and SQLAlchemy", throughput.bare_ceiling),
}
_PEER = f"psiTurk {peer.VERSION}"
CASES = ("psiturk", *_OURS, "flood", "crowd", "rush", "images", "million", "page", "help")
_ONLY_IF_NAMED = ("ceiling", "million")
DATABASES = ("sqlite", "postgresql")

Row = tuple[str, str]
"""What was measured, and the result."""


def _describe(waits: launch.Waits) -> str:
    middle, tail = np.percentile(waits.seconds, [50, 99]) * 1000
    result = f"p99 {tail:,.0f} ms, median {middle:,.0f} ms, {waits.failures} errors"
    return "; ".join([result, *waits.problems])


def _flood(bench: Bench) -> Row:
    waits, per_second = launch.flood(bench)
    people = f"{launch.ANSWERING} people's answers while {per_second:,.0f} newcomers come a second"
    return people, _describe(waits)


def _crowd(bench: Bench) -> Row:
    people = f"{launch.AT_ONCE:,} people, an answer every {launch.THINK_SECONDS} s"
    return people, _describe(launch.many_at_once(bench))


def _rush(bench: Bench) -> Row:
    waits = launch.rush(bench)
    counts = "/".join(map(str, waits.conditions.values()))
    result = f"slowest {max(waits.seconds):.2f} s, {waits.failures} errors, conditions {counts}"
    return f"{launch.RUSH} arriving in one second", "; ".join([result, *waits.problems])


def _images(bench: Bench) -> Row:
    costs = images.measure(bench)
    return f"{costs.images:.0f} MB of images", (
        f"{costs.memory:.0f} MB of memory; database {costs.database:.0f} MB, "
        f"and {costs.database_after_edits:.0f} MB after two edits"
    )


def _million(bench: Bench) -> Row:
    empty, full = throughput.with_a_million(bench)
    change = full.per_second / empty.per_second - 1
    faults = sum(each.acknowledged - each.stored + each.failures for each in (empty, full))
    rates = f"{full.per_second:,.0f} against {empty.per_second:,.0f} a second"
    return "A million decisions already stored", f"{change:+.0%} ({rates}), {faults} errors"


def _page(bench: Bench, package: Path | None) -> Row:
    result = f"{launch.first_page_bytes(bench) / 1000:.1f} KB"
    if package:
        result += f" (psiTurk {launch.psiturk_page_bytes(bench, package) / 1000:.0f} KB)"
    return "First page, everything included", result


def _help() -> Row:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([*UNANCHOR, "--help"], check=True, capture_output=True)
        return time.perf_counter() - start

    return "`unanchor --help`", f"{median(once() for _ in range(9)):.2f} s"


_PER_DATABASE: dict[str, Callable[[Bench], Row]] = {
    "flood": _flood,
    "crowd": _crowd,
    "rush": _rush,
    "images": _images,
    "million": _million,
}


def _cluster(database: str) -> AbstractContextManager[Postgres | None]:
    return Postgres() if database == "postgresql" else nullcontext()


def _race(
    servers: dict[str, Start], databases: Sequence[str], scratch: Path, seconds: float
) -> dict[tuple[str, str], Rate]:
    """By server and database. On one cluster, they would run out of connections."""
    with ExitStack() as clusters:
        field = [
            (name, Bench(scratch, clusters.enter_context(_cluster(database)), seconds))
            for database in databases
            for name in servers
        ]
        rates = throughput.race((servers[name](bench) for name, bench in field), seconds)
    return {(name, bench.database): rate for (name, bench), rate in zip(field, rates, strict=True)}


def _rates_table(rates: dict[tuple[str, str], Rate]) -> str:
    """Every ratio is to psiTurk's best figure, with whichever database and workers."""
    peers = [rate for (name, _), rate in rates.items() if name.startswith(_PEER)]

    def with_ratio(rate: Rate, measure: str) -> str:
        value, best = getattr(rate, measure), max((getattr(p, measure) for p in peers), default=0)
        return f"{value:,.0f}" + (f" ({value / best:.2f}×)" if best else "")

    header = ("Server", "Database", "Decisions/s", "Arrivals/s", "Acknowledged", "Stored", "Errors")
    rows = [
        (
            name,
            database,
            with_ratio(rate, "per_second"),
            with_ratio(rate, "arrivals"),
            *(f"{number:,}" for number in (rate.acknowledged, rate.stored, rate.failures)),
        )
        for (name, database), rate in rates.items()
    ]
    return table(header, rows) if rows else ""


@click.command()
@click.argument("cases", nargs=-1, type=click.Choice(CASES))
@click.option("--database", "databases", multiple=True, type=click.Choice(DATABASES))
@click.option("--seconds", default=8.0, type=click.FloatRange(0.1, 120), show_default=True)
@click.option("--psiturk-workers", type=click.IntRange(1, 16), help="Try only this count.")
@click.option("--psiturk-env", type=Path, default="results/psiturk-env", show_default=True)
@click.option("--psiturk-python", default=sys.executable, help="psiTurk needs 3.11 or older.")
@click.option("--out", type=Path, default="results/benchmark.md", show_default=True)
def main(
    cases: tuple[str, ...],
    databases: tuple[str, ...],
    seconds: float,
    psiturk_workers: int | None,
    psiturk_env: Path,
    psiturk_python: str,
    out: Path,
) -> None:
    """Measure the named cases, or the usual ones, on one database or both."""
    machine = hardware()
    cases = cases or tuple(case for case in CASES if case not in _ONLY_IF_NAMED)
    allow_open_files()
    package = peer.install(psiturk_env, psiturk_python) if "psiturk" in cases else None
    servers: dict[str, Start] = {}
    if package:
        for count in [psiturk_workers] if psiturk_workers else throughput.PSITURK_WORKERS:
            start = partial(throughput.psiturk, package=package, workers=count)
            servers[f"{_PEER}, workers: {count}"] = start
    servers.update(_OURS[case] for case in cases if case in _OURS)
    databases = databases or DATABASES
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rates = _race(servers, databases, scratch, seconds) if servers else {}
        for database, case in product(databases, filter(_PER_DATABASE.get, cases)):
            with _cluster(database) as postgres:
                bench = Bench(scratch, postgres, seconds)
                measure, result = _PER_DATABASE[case](bench)
            rows.append((f"{measure}, {bench.database}", result))
            progress(": ".join(rows[-1]))
        if "page" in cases:
            rows.append(_page(Bench(scratch, None, seconds), package))
    if "help" in cases:
        rows.append(_help())
    others = table(("Measure", "Result"), rows) if rows else ""
    publish(out, f"Runs of {seconds:g} s on {machine}", _rates_table(rates), others)


if __name__ == "__main__":
    main()
