import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unanchor.cli.console import out, study_argument, warn

if TYPE_CHECKING:
    from unanchor.store.study_store import Store
    from unanchor.study.folder import StudyFolder
    from unanchor.study.snapshot import Snapshot

DEFAULT_PORT = 8000


@click.command("serve")
@study_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    envvar="UNANCHOR_WORKERS",
    show_envvar=True,
    help="Server processes. By default one per core, up to 2 on SQLite and 4 on PostgreSQL; "
    "one for a study with images.",
)
@click.option(
    "--as-frozen", is_flag=True, help="Serve a frozen study as it was, whatever the folder says."
)
def command(folder: Path, host: str, port: int, workers: int | None, as_frozen: bool) -> None:
    """Serve a study to participants, with its dashboard."""
    serve(folder, host, port, _print_links, workers=workers, as_frozen=as_frozen)


def serve(
    folder: Path,
    host: str,
    port: int,
    when_ready: Callable[[str, "Store"], None],
    *,
    workers: int | None = None,
    as_frozen: bool = False,
) -> None:
    """Serve until interrupted. `when_ready` gets the server's address, in a thread of its own."""
    from unanchor.errors import UnanchorError
    from unanchor.store.study_store import open_store
    from unanchor.study.folder import open_folder
    from unanchor.tasks.publishing import publish
    from unanchor.web.server import base_url, claim_address, run_server, when_listening

    host, port = claim_address(host, port)
    study_folder = None if as_frozen else open_folder(folder)
    with open_store(folder, create=not as_frozen) as store:
        if study_folder:
            publish(store, study_folder, _build_apart)
        elif not store.study().frozen_at:
            raise UnanchorError(f"{folder}: the study is not frozen. Serve it without --as-frozen.")
        store.begin_serving()
        when_listening(host, port, partial(when_ready, base_url(host, port), store))
        workers = workers or default_workers(store)
        run_server(partial(_create_gateway, folder.resolve()), host, port, workers)


def default_workers(store: "Store") -> int:
    # Granian runs only one on Windows. With images, more would add memory and little else, since
    # sending the images takes far longer than storing the answers.
    if sys.platform == "win32" or store.snapshot().images:
        return 1
    return min(2 if store.is_sqlite else 4, os.cpu_count() or 1)


def _build_apart(folder: "StudyFolder") -> "Snapshot":
    """In a process that ends, or its libraries would take up 200 MB for as long as we serve."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from unanchor.tasks.publishing import build

    # Forking is safe only on Linux, and before those libraries have started their threads.
    if sys.platform != "linux" or "numpy" in sys.modules:
        return build(folder)
    with ProcessPoolExecutor(1, get_context("fork")) as apart:
        return apart.submit(build, folder).result()


def _print_links(url: str, store: "Store") -> None:
    from unanchor.store.access import trial_query
    from unanchor.web.admin import login_link

    study, snapshot = store.study(), store.snapshot()
    for note in snapshot.notes:
        warn(note)
    out.print(f"Serving {snapshot.settings.title} at {url} (Ctrl+C stops it)", style="bold")
    if study.has_open_link:
        out.print(f"  Take part  {url}/join?{study.recruitment.id_parameter}=ID")
    out.print(f"  Trial run  {url}/join?{trial_query(study)}")
    out.print(f"  Dashboard  {login_link(url, study)}")


def _create_gateway(folder: Path) -> Any:
    from unanchor.web.app import create_gateway  # only the workers need Flask

    return create_gateway(folder)
