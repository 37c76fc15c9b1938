"""Unanchor without its shortcuts, to show what they earn."""

import sys
from functools import partial
from pathlib import Path

from unanchor.cli.serve import default_workers
from unanchor.experiments.harness.servers import LOOPBACK
from unanchor.store.study_store import open_store
from unanchor.study.folder import open_folder
from unanchor.tasks.publishing import publish
from unanchor.web.app import LANES, create_app
from unanchor.web.gateway import Gateway
from unanchor.web.server import run_server


def create_gateway(folder: Path) -> Gateway:
    return Gateway(create_app(folder), LANES)


def serve(folder: Path, port: int) -> None:
    with open_store(folder, create=True) as store:
        publish(store, open_folder(folder))
        run_server(partial(create_gateway, folder), LOOPBACK, port, default_workers(store))


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]))
