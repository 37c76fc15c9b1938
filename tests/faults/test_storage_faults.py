import os
import resource
import shlex
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.visitor import Visitor
from unanchor.experiments.harness.crowd import Crowd
from unanchor.experiments.harness.servers import UNANCHOR, Process, free_port
from unanchor.study.wording import WORDING


def survive(study, server, outage):
    """Under load, someone without JavaScript answers during the outage, and again after it."""
    visitor = Visitor(server.client, "worker-without-script").begin().answer("no")
    with Crowd(server.port) as crowd:
        crowd.wait_for_answers(100)
        with outage:
            crowd.wait_until(lambda tally: tally.failures["503"] >= 60)
            visitor.answer("yes")
            assert visitor.page.status == 503 and WORDING["unavailable"] in visitor.page.html
        crowd.wait_for_answers(100)
        assert server.client.get("/healthz").status_code == 200
        # The apology held their answer, so its one button is all it takes.
        assert visitor.post().page.step == "3"
        visitor.finish()
    given = {
        ("worker-without-script", position): (texts[0].split()[1], int(answer == "yes"))
        for position, (texts, answer) in enumerate(visitor.seen, start=1)
    }
    assert study.problems(crowd.tally.acknowledged | given) == []
    assert "worker-" not in server.output and "Traceback" not in server.output


def test_a_database_crash_is_admitted_and_survived_without_a_restart(make_loaded, postgres):
    @contextmanager
    def crash():
        postgres.stop()
        try:
            health = server.client.get("/healthz")
            assert (health.status_code, health.json()["ready"]) == (503, False)
            arrival = Visitor(server.client, "worker-late").page
            assert arrival.status == 503 and WORDING["unavailable"] in arrival.html
            yield
        finally:
            postgres.start()

    study = make_loaded(postgres)
    with study.serve() as server:
        survive(study, server, crash())


class OnSmallDisk:
    """A study served from a 32 MB file system, which a namespace lets any user mount."""

    def __init__(self, study, disk):
        self.study, self.disk = study, disk
        disk.mkdir()
        self.unshared = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        self.mount = f"mount -t tmpfs -o size=32m tmpfs {shlex.quote(str(disk))}"
        if subprocess.run([*self.unshared, self.mount], capture_output=True).returncode:
            pytest.skip("a really full disk needs the right to mount one (unshare --mount)")

    def serve(self):
        port = free_port()
        copy = shlex.join(["cp", "-r", f"{self.study.folder}/.", str(self.disk)])
        serve = shlex.join([*UNANCHOR, "serve", str(self.disk), "--port", str(port)])
        server = Process([*self.unshared, f"{self.mount} && {copy} && exec {serve}"], port)
        self.disk = Path(f"/proc/{server.process.pid}/root{self.disk}")
        return server

    def problems(self, acknowledged):
        for name in ("study.db", "study.db-wal"):
            shutil.copy(self.disk / name, self.study.folder)
        return self.study.problems(acknowledged)


@contextmanager
def filled(disk):
    with suppress(OSError):
        (disk / "ballast").write_bytes(bytes(32 * 2**20))
    assert os.statvfs(disk).f_bavail == 0
    yield
    (disk / "ballast").unlink()


@contextmanager
def writes_refused(server):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for worker in server.children():
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (0, usual[1]))
    yield
    for worker in server.children():
        resource.prlimit(worker, resource.RLIMIT_FSIZE, usual)


def test_a_full_disk_is_admitted_and_survived_without_a_restart(make_loaded, tmp_path):
    study = OnSmallDisk(make_loaded(), tmp_path / "disk")
    with study.serve() as server:
        survive(study, server, filled(study.disk))
        assert "database or disk is full" in server.output


def test_a_disk_that_refuses_every_write_is_admitted_and_survived(make_loaded):
    study = make_loaded()
    with study.serve() as server:
        survive(study, server, writes_refused(server))
