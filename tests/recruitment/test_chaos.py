"""Real processes, killed with SIGKILL or run side by side, against a service that keeps failing."""

import multiprocessing
import os
import random
import time
from decimal import Decimal

import pytest

from tests.recruitment.rehearsal import ids, run_command

# Forking from a server that has already imported these starts a command in a few milliseconds.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "boto3",
        "pytest",
        "unanchor.recruitment.paying",
        "unanchor.tasks.build",
        "psycopg",
        "filelock",
        "httpcore",
        "flask",
        "unanchor.cli.pay",
    ]
)


@pytest.fixture(autouse=True)
def build_each_design_once():
    """Not here: other processes need the cache of scores that a real build leaves."""


def start(study, command, *arguments):
    process = PROCESSES.Process(
        target=run_command, args=([command, str(study.folder), *arguments], dict(os.environ))
    )
    process.start()
    return process


def kill_part_way(study, rng, calls, command, *arguments):
    """Kill it at one of its calls: before the effect, after it, or a moment after the reply."""
    left, moment = rng.randint(*calls), rng.choice(["before", "after", "later"])
    app, process = study.sandbox.app, None

    def killer(environ, start_response):
        nonlocal left
        left -= 1
        if left == 0 and moment == "before":
            process.kill()
            start_response("503 Gone", [])
            return []
        reply = app(environ, start_response)
        if left == 0 and moment == "after":
            process.kill()
        return reply

    study.sandbox.app = killer
    process = start(study, command, *arguments)
    while process.is_alive() and left > 0:
        time.sleep(0.005)
    time.sleep(rng.uniform(0, 0.01))
    if moment == "later":
        process.kill()
    process.join()
    study.sandbox.app = app
    return process.exitcode < 0


def take_part(study, rng):
    """One of the crowd, with the cents that they should end up with."""
    worker = study.arrive()
    while worker.page.reason == "unconfirmed":
        worker.open()
    if study.service == "prolific" and rng.random() < 0.05:
        worker.begin().post(withdraw="yes").give_back()
        return worker.id, [19]
    worker.finish().submit()
    return worker.id, [25, 150]


def test_two_hundred_people_are_each_paid_once_or_listed_as_uncertain(study_on, service):
    rng = random.Random(3)
    terms = {"bonus": "0.25", "budget": "500.00"}
    study = study_on(service, participants=200, items_per_participant=1, terms=terms)
    study.sandbox.fail(rate=0.2, seed=3)
    launch = ("launch", *study.launch_options, "--yes")
    calls = {"mturk": (4, 45), "prolific": (8, 24)}[service]
    kills = sum(kill_part_way(study, rng, calls, *launch) for _ in range(4))
    assert study.launch().posted == 200

    due = {}
    while sum(len(amounts) == 2 for amounts in due.values()) < 200:
        due.update([take_part(study, rng)])
    reading_calls = {"mturk": 220, "prolific": 20}[service]
    for _ in range(6):
        kills += kill_part_way(study, rng, (reading_calls, reading_calls + 120), "pay", "--yes")
    assert kills >= 7 and len(study.paid) < len(due)
    start(study, "pay", "--yes").join()

    study.sandbox.wait(1)
    status = study.status()
    paid, uncertain = study.paid, ids(status["uncertain"])
    for person, amounts in due.items():
        assert paid.get(person, []) == amounts[person in uncertain :], person
    assert status["unpaid"] == [] and len(uncertain) <= {"mturk": 0, "prolific": 30}[service]
    assert Decimal(status["spend"]["paid"]) * 100 == study.account["spent"] <= 50_000
    print(f"{kills} kills; {len(uncertain)} of {len(due)} people uncertain")
    counts = study.sandbox.accounts()["calls"]
    assert counts["answered"] / sum(counts.values()) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("backend", "service"), [("sqlite", "prolific"), ("postgresql", "mturk")], indirect=["backend"]
)
def test_two_terminals_at_once_post_and_pay_once(backend, study_on, service):
    study = study_on(service, participants=10, items_per_participant=1, terms={"bonus": "0.25"})

    def twice(*arguments):
        processes = [start(study, *arguments, "--yes") for _ in range(2)]
        assert [process.join() or process.exitcode for process in processes] == [0, 0]

    twice("launch", *study.launch_options)
    twice("extend", "--participants", "12")
    people = study.complete(4)
    twice("pay")
    assert study.posted == 12
    assert study.paid == {worker.id: [25, 150] for worker in people}
