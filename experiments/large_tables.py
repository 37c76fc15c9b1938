"""Export a large study in each format and read the log back: the time and memory of each step.

python -m unanchor.experiments.large_tables
"""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from unanchor.experiments.benchmark.history import fill
from unanchor.experiments.benchmark.report import hardware, progress, publish, table
from unanchor.experiments.harness.site import LIST_LENGTH, make_site
from unanchor.export.files import Format, export_study
from unanchor.tables.read import read_table

SIZES: dict[Format, list[int]] = {
    "csv": [100_000, 1_000_000],
    "parquet": [100_000, 1_000_000],
    "xlsx": [100_000],
}


def _read_log(path: Path, decisions: int) -> None:
    log = read_table(path, expected=["participant", "position", "decision"])
    columns = [log.numbers("position"), log.numbers("score"), log.yes_no("decision")]
    if any(column.count() != decisions for column in columns):
        raise click.ClickException(f"{path} did not read back whole.")


def _measured(step: Callable[[], object]) -> str:
    start = time.process_time()
    step()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return f"{time.process_time() - start:.1f} s, {peak:,.0f} MB"


def _alone(step: Callable[[], object]) -> str:
    """In a new process, so that the peak memory is this step's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measured, step).result()


@click.command()
@click.option("--out", type=click.Path(path_type=Path), default="results/large_tables.md")
def main(out: Path) -> None:
    machine, rows = hardware(), []
    for decisions in SIZES["csv"]:
        with TemporaryDirectory() as scratch:
            site = make_site(Path(scratch, "study"), conditions=["random", "heuristic"])
            _alone(partial(fill, site, decisions // LIST_LENGTH))
            for ending in (ending for ending, sizes in SIZES.items() if decisions in sizes):
                log = Path(scratch, ending, f"decisions.{ending}")
                export = _alone(partial(export_study, site.folder, log.parent, format=ending))
                size = f"{log.stat().st_size / 1e6:,.0f} MB"
                read = _alone(partial(_read_log, log, decisions))
                rows.append([f"{decisions:,}", ending, size, export, read])
                progress("  ".join(rows[-1]))
    header = ["Decisions", "Format", "Log", "Export", "Read the log"]
    publish(out, table(header, rows), f"Processor time and peak memory. {machine}")


if __name__ == "__main__":
    main()
