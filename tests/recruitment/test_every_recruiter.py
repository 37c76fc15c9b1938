"""The contract that each recruiter keeps, tried through the commands and the pages."""

import pytest

from tests.recruitment.rehearsal import ids
from unanchor.recruitment.providers.registry import PROVIDER_NAMES
from unanchor.recruitment.spending import may_be_owed


@pytest.fixture(params=PROVIDER_NAMES)
def study(request, study_on):
    return study_on(request.param, participants=4).launch()


def is_open(study):
    if study.service == "link":
        return study.arrive().page.reason is None
    return study.on_offer > 0


def pay_everyone(study):
    study.pay(*(["--mark-paid", "all"] if study.service == "link" else []))


def owed(study):
    with study.store.read() as connection:
        return may_be_owed(connection, "live" if study.service == "link" else "sandbox")


def test_finishers_are_listed_as_unpaid_until_they_are_paid_once(backend, study):
    people = {worker.id for worker in study.launch().complete(2)}
    before = study.status()
    assert (before["complete"], ids(before["unpaid"]), len(owed(study))) == (2, people, 2)

    pay_everyone(study)
    pay_everyone(study)
    after = study.status()
    assert (after["unpaid"], owed(study)) == ([], set())
    with_fees = {"link": "3.00", "mturk": "3.60", "prolific": "4.20"}[study.service]
    assert after["spend"]["paid"] == with_fees
    if study.service != "link":
        assert study.paid == {person: [150] for person in people}
        assert (study.posted, study.account["spent"]) == (4, int(with_fees.replace(".", "")))


def test_pausing_and_stopping_close_the_door_but_let_people_finish(study):
    first, second = study.arrive().begin(), study.arrive().begin()
    for _ in range(2):
        study.run("pause")
    assert not is_open(study)
    assert first.finish().submit().page.code
    for _ in range(2):
        study.run("resume")
    assert is_open(study)
    for _ in range(2):
        study.run("stop")
    assert not is_open(study)
    assert second.finish().submit().page.code
    study.launch()
    assert not is_open(study)
    assert [study.status()[key] for key in ("state", "complete")] == ["stopped", 2]


def test_extending_to_a_total_twice_adds_the_places_once(study):
    study.complete(4)
    assert not is_open(study)
    study.run("extend", "--participants", 6, input="n\n", code=1)
    assert not is_open(study)
    for _ in range(2):
        study.run("extend", "--participants", 6, "--yes")
    study.complete(2)
    assert not is_open(study)
    assert [study.status()[key] for key in ("target", "complete")] == [6, 6]
    assert "can only rise" in study.run("extend", "--participants", 5, code=1).stderr
    assert "over the budget" in study.run("extend", "--participants", 90, "--yes", code=1).stderr


def test_extending_reopens_a_stopped_study(study):
    study.run("stop")
    assert "reopens" in study.run("extend", "--participants", 5, "--yes").stderr
    study.complete(5)
    assert not is_open(study)


def test_a_reload_resumes_in_the_same_place(study):
    worker = study.arrive().begin().answer()
    assert (worker.page.item, "2") == (worker.open().page.item, worker.page.step)
    assert len(study.people()) == 1


def test_the_way_back_appears_only_once_the_last_answer_is_stored(study):
    worker = study.arrive().begin()
    for _ in range(4):
        assert worker.page.code is None and "hand-back" not in worker.page.html
        worker.answer()
    assert worker.page.code and study.people()[worker.id].stage == "finished"


def test_people_are_told_apart_by_id_and_never_by_a_blank_one(study):
    first, second = study.arrive().begin(), study.arrive().begin()
    assert first.page.hidden["token"] != second.page.hidden["token"]
    second.query = {key: "" if value == second.id else value for key, value in second.query.items()}
    assert second.open().page.reason == "missing_id"
