import re
import threading

import httpx
import pytest
from flask import request
from sqlalchemy import event, select, update

from tests.visitor import Page, Visitor
from tests.worker import BASE, Worker
from unanchor.flow.enrolment import enrol
from unanchor.flow.progress import load_progress
from unanchor.store import database
from unanchor.store.launches import clear_rehearsal
from unanchor.store.schema import participants, places, presentations, study
from unanchor.web import gateway, shortcut


def stored(client, table=participants):
    with client.store.read() as connection:
        return connection.execute(select(table).order_by(*table.primary_key)).all()


@pytest.fixture
def running(site, make_study, cleanup):
    """A client for setting people up, and a worker on the same study."""

    def running(**keys):
        client = site(make_study(**{"items_per_participant": 3} | keys))
        return client, cleanup.enter_context(Worker(client.folder))

    return running


def consent_forms(client, names):
    return [Visitor(client, name).page.hidden | {"consent": "yes"} for name in names]


def test_an_ordinary_way_through_needs_no_flask_and_no_sql_on_the_loop(backend, running):
    _, worker = running(recruitment={"reward": 1, "budget": 100})
    through_flask, threads = [], set()
    worker.app.before_request(lambda: through_flask.append(request.path))
    engine = worker.app.extensions["store"].engine
    event.listen(engine, "checkout", lambda *_: threads.add(threading.current_thread()))

    visitor = Visitor(worker.client, "ann").finish()
    assert visitor.page.code and len(visitor.seen) == 3 and through_flask == []
    assert visitor.open().page.code and through_flask == ["/join"]
    assert threads and worker.thread not in threads


def test_the_shortcuts_and_flask_give_the_same_replies(running):
    client, worker = running(conditions=["fixed"], items_per_participant=40)

    def way_through(client, name):
        visitor = Visitor(client, name)
        pages = [visitor.page, visitor.post(consent="yes").page, visitor.post(next="yes").page]
        pages += [visitor.answer().page for _ in range(40)]
        personal = r'(?<=value=")[^"]{9,}|(?<=data-seal=")\w+|[A-Z]{8}'
        return [
            (re.sub(personal, "", page.html), page.status, {*page.response.headers.items()})
            for page in pages
        ]

    for (*by_flask, usual), (*by_worker, headers) in zip(
        way_through(client, "ann"), way_through(worker.client, "bob"), strict=True
    ):
        assert by_flask == by_worker
        assert {name for name, _ in usual ^ headers} <= {"content-length"}


@pytest.mark.parametrize(
    "limit", [{"participants": 5}, {"recruitment": {"reward": 2, "budget": 11}}], ids=str
)
def test_a_crowd_that_consents_at_once_gets_just_the_places_there_are(backend, running, limit):
    client, worker = running(**limit)
    forms = consent_forms(client, "abcdefgh")
    pages = worker.post_together("/join", [form for form in forms for _twice in "12"])

    assert [page.step or page.reason for page in pages] == ["instructions"] * 10 + ["full"] * 6
    people = stored(client)
    assert [page.hidden["token"] for page in pages[:10]] == [
        who.token for who in people for _twice in "12"
    ]
    assert [(who.worker_id, who.place) for who in people] == list(
        zip("abcde", range(5), strict=True)
    )
    assert [place.holder for place in stored(client, places)] == [who.id for who in people] + [None]
    assert Visitor(worker.client, "i").page.reason == "full"


def test_each_in_a_group_of_arrivals_gets_their_own_reply(backend, running):
    client, worker = running()
    finished = Visitor(client, "done").finish().page.code
    Visitor(client, "again").post(consent="no")
    new, unwilling, late, again = consent_forms(client, ["new", "unwilling", "late", "again"])
    forms = [
        new,
        new | {"link": "participant=null"},
        new | {"link": "participant=forged&invite=0"},
        new | {"link": "participant=done"},
        unwilling | {"consent": "no"},
        late | {"version": "earlier"},
        again,
    ]
    pages = worker.post_together("/join", forms)
    assert [page.reason or page.code or page.step or page.buttons[0] for page in pages] == [
        *("instructions", "missing_id", "bad_link", finished),
        *("declined", "consent", "instructions"),
    ]
    assert {who.worker_id for who in stored(client)} == {"done", "again", "new", None}


def test_a_pause_stops_the_very_next_consent(running):
    client, worker = running()
    visitor = Visitor(worker.client, "ann")
    with client.store.write() as connection:
        connection.execute(update(study).values(state="paused"))
    assert visitor.post(consent="yes").page.reason == visitor.open().page.reason == "paused"
    assert stored(client) == []


def test_the_instructions_sent_twice_at_once_start_one_task(backend, running):
    client, worker = running()
    forms = [Visitor(worker.client, name).post(consent="yes").page.hidden for name in "ab"]
    pages = worker.post_together("/task", forms * 2)
    assert [page.step for page in pages] == ["1"] * 4
    assert [page.item for page in pages[:2]] == [page.item for page in pages[2:]]
    assert len(stored(client, presentations)) == 2


def test_consents_that_could_not_be_stored_can_be_sent_again(backend, running, monkeypatch):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.1)
    client, worker = running()
    forms = consent_forms(client, "abc")
    with client.store.exclusive():
        failed = worker.post_together("/join", forms)
    assert [(page.status, page.hidden) for page in failed] == [(503, form) for form in forms]
    assert [page.step for page in worker.post_together("/join", forms)] == ["instructions"] * 3


def test_someone_goes_through_the_whole_task_while_newcomers_wait(running, monkeypatch):
    admitting = threading.Event()
    monkeypatch.setattr(shortcut, "enrol", lambda *given: admitting.wait(60) and enrol(*given))
    client, worker = running(participants=200)
    visitor = Visitor(client, "ann").begin()
    [form] = consent_forms(client, ["bob"])
    queue = [worker.post("/join", form | {"link": f"participant={n}"}) for n in range(100)]

    visitor.client = worker.client
    assert visitor.finish().open().page.code and Visitor(worker.client, "cy").page.buttons
    assert not any(each.done() for each in queue)
    admitting.set()
    assert {Page(each.result(60)).step for each in queue} == {"instructions"}


def test_a_row_that_the_database_refuses_fails_nobody_else_in_its_group(backend, running):
    client, worker = running()
    forms = [Visitor(client, name).begin().page.hidden | {"answer": "yes"} for name in "abc"]
    refuse = {
        "sqlite": "CREATE TRIGGER refuse BEFORE UPDATE ON presentations WHEN new.copied = 13 "
        "BEGIN SELECT raise(ABORT, 'unlucky'); END",
        "postgresql": "ALTER TABLE presentations ADD CHECK (copied <> 13)",
    }
    with client.store.write() as connection:
        connection.exec_driver_sql(refuse[backend])

    assert [page.status for page in worker.post_together("/task", forms)] == [200] * 3
    # The server now remembers all three, so their answers meet in one commit.
    marked = [form | {"step": "2", "copied": n} for form, n in zip(forms, (0, 13, 0), strict=True)]
    assert [page.status for page in worker.post_together("/task", marked)] == [200, 503, 200]
    assert [load_progress(client.store, form["token"]).position for form in forms] == [3, 2, 3]


def test_two_workers_can_take_turns_with_one_person(backend, running, cleanup):
    client, first = running(conditions=["heuristic"], items_per_participant=9)
    second = cleanup.enter_context(Worker(client.folder))
    visitor = Visitor(first.client, "ann").begin()
    for number, worker in enumerate([second, first, first, second, second, first] * 2):
        if not visitor.page.code:
            visitor.client, page = worker.client, visitor.page
            visitor.answer("yes" if number % 3 else "no")
            resent = (first if number % 2 else second).post("/task", page.hidden | {"answer": "no"})
            assert Page(resent.result(60)).item == visitor.page.item
    assert [(texts[0], answer) for texts, answer in visitor.seen] == [
        (f"Summary {int(step.item[1:])}", "yes" if step.decision else "no")
        for step in stored(client, presentations)
    ]
    assert len({texts[0] for texts, _ in visitor.seen}) == 9


@pytest.mark.parametrize("step", ["instructions", "1", "2", "3"])
def test_a_tab_left_from_a_rehearsal_answers_for_nobody(running, step):
    """SQLite gives the next person the row number of one who was deleted."""
    client, worker = running()
    rehearser = Visitor(worker.client, "me").post(consent="yes")
    if step != "instructions":
        rehearser.post(next="yes")
    with client.store.exclusive() as connection:
        for table in (participants, places):
            connection.execute(update(table).values(mode="sandbox"))
        clear_rehearsal(connection)
    real = Visitor(client, "ann").post(consent="yes")
    while real.page.step != step:
        real.post(next="yes", answer="no")
    before = stored(client), stored(client, presentations)

    assert rehearser.post(step=step, answer="yes").page.status == 403
    assert (stored(client), stored(client, presentations)) == before


def test_an_upload_that_stalls_is_dropped(running, monkeypatch):
    monkeypatch.setattr(gateway, "UPLOAD_SECONDS", 0)
    _, worker = running()
    stalled = httpx.Request("POST", f"{BASE}/task", headers={"Content-Length": "5"})
    assert worker.send(stalled).result(60).status_code == 408
