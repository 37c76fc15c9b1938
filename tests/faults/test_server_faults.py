import os
import signal
import socket
import time
from contextlib import ExitStack
from itertools import cycle, islice, product
from pathlib import Path
from urllib.parse import urlencode

import pytest
from sqlalchemy import update

from tests.visitor import Visitor
from unanchor.experiments.faults import kill_repeatedly
from unanchor.experiments.harness.crowd import Crowd
from unanchor.experiments.harness.servers import LOOPBACK
from unanchor.store.schema import participants, presentations
from unanchor.store.study_store import Store
from unanchor.web.server import allow_open_files


def test_kill_9_under_load_loses_and_doubles_nothing(study):
    tally, problems = kill_repeatedly(study, kills=3)
    assert problems == []
    assert tally.failures and tally.finished >= 20


@pytest.mark.parametrize(
    ("study", "send", "number"),
    [("postgresql", os.kill, signal.SIGTERM), ("sqlite", os.killpg, signal.SIGINT)],
    ids=["systemctl stop", "Ctrl+C"],
    indirect=["study"],
)
def test_a_graceful_stop_under_load_exits_cleanly_and_everyone_carries_on(
    study, send, number, cleanup
):
    server = cleanup.enter_context(study.serve())
    with Crowd(server.port) as crowd:
        crowd.wait_for_answers(100)
        send(server.process.pid, number)
        assert server.process.wait(60) == 0
        # Nothing was cut off between its commit and its reply.
        crowd.wait_until(lambda tally: tally.failures["ConnectionRefusedError"] >= 60)
        assert study.stored() == crowd.tally.acknowledged
        assert "Traceback" not in server.output
        cleanup.enter_context(study.serve(port=server.port))
        crowd.wait_for_answers(50)
    assert study.problems(crowd.tally.acknowledged) == []


def test_a_killed_worker_is_replaced(make_loaded):
    study = make_loaded()
    with study.serve() as server, Crowd(server.port) as crowd:
        crowd.wait_for_answers(50)
        for worker in server.children():
            os.kill(worker, signal.SIGKILL)
        crowd.wait_for_answers(100)
    assert crowd.tally.failures
    assert study.problems(crowd.tally.acknowledged) == []


def workers_of(server):
    return [
        pid for pid in server.children() if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()
    ]


def test_workers_share_out_the_cores_and_a_replacement_takes_those_left_free(make_loaded):
    cores = sorted(os.sched_getaffinity(0))
    shares = [cores[::2], cores[1::2] or cores]

    def wait_for_shares(without=None):
        deadline = time.monotonic() + 60
        while True:
            workers = [pid for pid in workers_of(server) if pid != without]
            if sorted(sorted(os.sched_getaffinity(pid)) for pid in workers) == shares:
                return workers
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with make_loaded().serve("--workers", 2) as server:
        killed, survivor = wait_for_shares()
        os.kill(killed, signal.SIGKILL)
        assert survivor in wait_for_shares(without=killed)
        assert sorted(os.sched_getaffinity(server.process.pid)) == cores


def test_the_checks_notice_a_changed_answer_an_extra_one_and_imbalance(make_loaded):
    study = make_loaded()
    with study.serve() as server, Crowd(server.port, size=8) as crowd:
        crowd.wait_for_answers(30)
    acknowledged = crowd.tally.acknowledged
    del acknowledged[next(key for key in acknowledged if key[1] == 2)]
    with Store(study.url) as store, store.write() as connection:
        first = (presentations.c.participant_id == 1) & (presentations.c.position == 1)
        connection.execute(
            update(presentations).where(first).values(decision=1 - presentations.c.decision)
        )
        connection.execute(
            update(participants).where(participants.c.condition == "ac").values(condition="dqn")
        )
    changed, extra, unbalanced = study.problems(acknowledged)
    assert (changed, extra) == ("1 answers lost or changed", "1 answers stored but never given")
    assert "too many in a condition" in unbalanced


def test_a_worker_stops_whichever_of_its_threads_gets_the_signal(make_loaded):
    """Ctrl+C sends it two signals at once, so the kernel may pick any thread for them."""
    with make_loaded().serve() as server:
        assert Visitor(server.client, "ann").begin().answer().page.step == "2"
        [worker] = [Path(f"/proc/{pid}") for pid in workers_of(server)]
        # Linux prefers the thread whose id a signal is sent to.
        os.kill(max(int(thread.name) for thread in worker.glob("task/*")), signal.SIGTERM)
        deadline = time.monotonic() + 30
        while worker.exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_thousand_stalled_uploads_hold_up_nobody(make_loaded, cleanup):
    allow_open_files()
    server = cleanup.enter_context(make_loaded().serve())
    visitor = Visitor(server.client, "ann").begin()
    form = urlencode(visitor.page.hidden | {"answer": "yes"})
    framings = (
        f"Content-Length: {len(form) + 1}\r\n\r\n{form}",
        f"Transfer-Encoding: chunked\r\n\r\n{len(form):x}\r\n{form}\r\n",
    )
    with ExitStack() as stalled:
        cases = cycle(product(("/task", "/join", "/admin/login"), framings))
        for path, framing in islice(cases, 1000):
            connection = stalled.enter_context(socket.create_connection((LOOPBACK, server.port)))
            connection.sendall(f"POST {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\n{framing}".encode())
        assert Visitor(server.client, "bob").finish().page.code
        assert server.client.get("/admin/login").status_code == 200
    # A form that was cut off is no answer, though all its fields had come.
    assert Visitor(server.client, "cy").finish().page.code
    assert visitor.open().page.step == "1"
    assert "Traceback" not in server.output
