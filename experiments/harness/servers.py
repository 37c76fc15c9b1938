"""Real servers, started and ended by whoever needs them."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import httpx

LOOPBACK = "127.0.0.1"
UNANCHOR = (sys.executable, "-m", "unanchor")
_START_SECONDS = 120


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


class Process:
    """An HTTP server in a process group of its own. Returns once `ready` gets any reply."""

    def __init__(
        self,
        command: Sequence[object],
        port: int,
        *,
        env: Mapping[str, str] | None = None,
        ready: str = "/healthz",
        **popen: Any,
    ) -> None:
        self.port = port
        self.url = f"http://{LOOPBACK}:{port}"
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env={**os.environ, **(env or {})},
            stdout=self._log,
            stderr=subprocess.STDOUT,
            process_group=0,
            **popen,
        )
        # Plain HTTP on loopback, so there are no certificates to spend time loading.
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(httpx.TransportError):
                self.client.get(ready)
                return
            time.sleep(0.05)
        self.kill()
        raise AssertionError(f"the server did not start:\n{self.output}")

    @property
    def output(self) -> str:
        return Path(self._log.name).read_text()

    def children(self) -> list[int]:
        """The ids of the other processes in its group. Linux only."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(ProcessLookupError):
                if os.getpgid(pid := int(entry.name)) == self.process.pid != pid:
                    found.append(pid)
        return found

    def kill(self) -> None:
        """kill -9, workers included."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.client.close()
        self.kill()


class Server(Process):
    """A serving `unanchor` command."""

    def __init__(self, *arguments: object, port: int | None = None, **options: Any) -> None:
        port = port or free_port()
        super().__init__([*UNANCHOR, *arguments, "--port", port], port, **options)


def find_pg_ctl() -> Path | str | None:
    return next(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), shutil.which("pg_ctl"))


class Postgres:
    """A throwaway PostgreSQL cluster with default settings, so its commits are durable."""

    def __init__(self) -> None:
        if not (pg_ctl := find_pg_ctl()):
            raise SystemExit("PostgreSQL is not installed (see docs/development.md).")
        self.pg_ctl = pg_ctl
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="unanchor-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self._made = 0
        self._control("initdb", "-o", "-A trust -U postgres -E UTF8 --no-sync")
        self.start()

    def _control(self, *arguments: str | Path) -> None:
        command = [self.pg_ctl, "-D", self.folder / "data", "-s", *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder)

    def start(self) -> None:
        options = f"-h {LOOPBACK} -p {self.port} -k {self.folder}"
        self._control("start", "-w", "-l", self.folder / "log", "-o", options)

    def stop(self) -> None:
        """As in a crash: no checkpoint, so the next start recovers from the log."""
        self._control("stop", "-m", "immediate")

    def new_database(self) -> str:
        import psycopg

        self._made += 1
        address = f"postgresql://postgres@{LOOPBACK}:{self.port}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE study_{self._made}")
        return f"{address}/study_{self._made}"

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.remove()
