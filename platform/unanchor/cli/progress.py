"""Progress bars on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from unanchor.cli.console import err
from unanchor.progress import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each job that reports."""
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(*columns, console=err, redirect_stdout=False) as bars:

        def report(job: str, done: float) -> None:
            if job not in tasks:
                tasks[job] = bars.add_task(job, total=1)
            bars.update(tasks[job], completed=done)

        yield report
