"""Running Granian, and its worker processes."""

import contextlib
import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unanchor.errors import UnanchorError
from unanchor.web.cores import keep_to_own_cores

if TYPE_CHECKING:
    from unanchor.web.gateway import Gateway

STATIC_SECONDS = 3600
_MAX_CONNECTIONS = 8192


def _reachable(host: str) -> str:
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def base_url(host: str, port: int) -> str:
    host = _reachable(host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def when_listening(host: str, port: int, action: Callable[[], None]) -> None:
    """Run `action` in the background once a worker takes connections."""

    def wait() -> None:
        while True:
            try:
                socket.create_connection((_reachable(host), port)).close()
            except OSError:
                time.sleep(0.05)
            else:
                return action()

    threading.Thread(target=wait, daemon=True).start()


def claim_address(host: str, port: int) -> tuple[str, int]:
    """The numeric address to listen on. Port 0 asks for any free one.

    Granian shares a port that is in use, which would split participants between two studies.
    """
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with socket.create_server((str(address[0]), port), family=family) as probe:
            name, number, *_ = probe.getsockname()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise UnanchorError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port."
        ) from None
    return name, number


def allow_open_files() -> None:
    """The usual soft limit, 1,024 open files, is fewer connections than a launch brings."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_000)), hard))


def _load_in_worker(factory: Callable[[], Any], workers: int) -> Any:
    from threadpoolctl import threadpool_limits

    def stop_with_parent(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    # A worker that outlived a killed parent would hold the port against the restart.
    if parent := multiprocessing.parent_process():
        threading.Thread(target=stop_with_parent, args=(parent,), daemon=True).start()
    keep_to_own_cores(workers)
    application = factory()
    threadpool_limits(1)  # numpy's arrays are small here, and its idle threads would spin
    # A full collection would walk every imported module while requests wait.
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
    return application


def run_server(factory: Callable[[], "Gateway"], host: str, port: int, workers: int = 1) -> None:
    """Serve until interrupted. `factory` runs in each worker process, so it must pickle."""
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    allow_open_files()
    host, port = claim_address(host, port)
    Granian(
        "unanchor",
        address=host,
        port=port,
        # Its WSGI worker can sleep through a signal that reaches another of its threads, and
        # is then killed in the middle of its work. An event loop is woken by any thread's.
        interface=Interfaces.RSGI,
        websockets=False,
        workers=workers,
        backlog=_MAX_CONNECTIONS,
        backpressure=_MAX_CONNECTIONS,
        # Without Python, so that a first page's style and script do not queue behind consents.
        static_path_mount=[Path(str(files("unanchor.static")))],
        static_path_expires=STATIC_SECONDS,
        log_level=LogLevels.error,
        log_access=False,  # a join link holds a worker id
        respawn_failed_workers=True,
        workers_kill_timeout=10,
    ).serve(target_loader=partial(_load_in_worker, factory, workers), wrap_loader=False)
