import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, text

from tests.visitor import Visitor
from unanchor.flow import stages
from unanchor.flow.answers import Given, plan_advance, save_answer, save_answers
from unanchor.flow.progress import load_progress
from unanchor.responses.answer import Answer
from unanchor.store import database
from unanchor.store.answers import save_if_open
from unanchor.store.database import URL_VARIABLE, DatabaseUnavailable
from unanchor.store.schema import presentations
from unanchor.store.steps import Signals
from unanchor.store.study_store import open_store


def at_first_item(client, names):
    tokens = [Visitor(client, name).begin().page.hidden["token"] for name in names]
    return [load_progress(client.store, token) for token in tokens]


def given(progress, decision=1):
    return Given(progress, Answer(decision), Signals(response_ms=7))


def decisions(store):
    step = presentations.c
    answered = select(step.participant_id, step.decision).where(step.answered_at.is_not(None))
    with store.read() as connection:
        return sorted(map(tuple, connection.execute(answered)))


def test_in_one_group_repeats_and_a_withdrawal_harm_nobody_else(site, make_study, backend):
    client = site(make_study(conditions=["random"]))
    store = client.store
    twice, late, gone, plain = at_first_item(client, "abcd")
    assert save_answer(store, given(late, 0))
    stages.withdraw(store, gone.who)
    group = [given(twice, 0), *map(given, (twice, late, gone, plain))]

    led_to = save_answers(store, group, wait=False)
    assert [bool(each) for each in led_to] == [True, False, False, False, True]
    assert decisions(store) == [(twice.who.id, 0), (late.who.id, 0), (plain.who.id, 1)]
    # What a server remembers is what the database holds, to the last digit.
    assert load_progress(store, plain.who.token) == led_to[-1]


@pytest.fixture
def shared(site, make_study, postgres, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, postgres.new_database())
    return site(make_study())


def wait_until_one_is_blocked(store):
    deadline = time.monotonic() + 30
    with store.connect() as connection:
        while not connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted")):
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_no_answer_lands_after_a_withdrawal_that_has_begun(shared):
    store = shared.store
    leaving, other = at_first_item(shared, "ab")
    with ThreadPoolExecutor(1) as pool:
        with store.write() as connection:
            stages.retract(connection, leaving.who.id)
            left, stayed = save_answers(store, [given(leaving), given(other)], wait=False)
            assert not left and stayed.position == 2
            alone = pool.submit(save_answer, store, given(leaving))
            wait_until_one_is_blocked(store)
        assert alone.result() is None
    assert decisions(store) == [(other.who.id, 1)]


def test_a_withdrawal_waits_for_an_answer_that_is_being_stored(shared):
    store = shared.store
    [person] = at_first_item(shared, "a")
    with ThreadPoolExecutor(1) as pool:
        with store.write() as connection:
            rows = plan_advance(store, given(person)).rows
            assert save_if_open(connection, rows, [(person.who.token, 1)], wait=True)
            withdrawal = pool.submit(stages.withdraw, store, person.who)
            wait_until_one_is_blocked(store)
        withdrawal.result()
    assert load_progress(store, person.who.token).who.stage == "withdrawn"


def test_every_wait_for_a_lock_ends(backend, site, make_study, monkeypatch):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.1)
    client = site(make_study())
    answering, arriving = Visitor(client, "ann").begin(), Visitor(client, "bob")
    item = answering.page
    with open_store(client.folder) as other, other.exclusive() as connection:
        connection.execute(text("UPDATE participants SET stage = stage"))
        assert answering.post(answer="yes").page.status == 503
        assert arriving.post(consent="yes").page.status == 503
        with pytest.raises(DatabaseUnavailable, match="locked"), other.exclusive():
            pass
    assert answering.post(item, answer="yes").page.step == "2"


def test_someone_whose_row_is_held_keeps_nobody_at_the_instructions(shared):
    store = shared.store
    tokens = [Visitor(shared, name).post(consent="yes").page.hidden["token"] for name in "ab"]
    leaving, other = (load_progress(store, token).who for token in tokens)
    with store.write() as connection:
        stages.retract(connection, leaving.id)
        left, started = stages.leave_instructions(store, [leaving, other], wait=False)
    assert not left and started == load_progress(store, other.token)
    assert stages.leave_instructions(store, [leaving, other], wait=True) == [None, None]
