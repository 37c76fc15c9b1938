import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from tests.visitor import Visitor
from unanchor.store import schema

pytestmark = pytest.mark.usefixtures("backend")


def rows(client, table):
    with client.store.read() as connection:
        return connection.execute(select(table).order_by(*table.primary_key)).all()


def answered(client):
    return [row for row in rows(client, schema.presentations) if row.answered_at]


def go_idle(client, minutes=31):
    """Move everything that has happened into the past."""
    seconds = minutes * 60
    shown, places = schema.presentations.c, schema.places.c
    with client.store.write() as connection:
        connection.execute(
            update(schema.presentations).values(
                shown_at=shown.shown_at - seconds, answered_at=shown.answered_at - seconds
            )
        )
        connection.execute(
            update(schema.places)
            .where(places.held_since > 0)
            .values(held_since=places.held_since - seconds)
        )


def test_what_is_stored_is_what_was_seen_and_answered(site, make_study):
    client = site(make_study())
    answers = iter(["yes", "no", "no", "yes"])
    visitor = Visitor(client, "ann").finish(lambda _texts: next(answers))

    stored = answered(client)
    assert [(f"Summary {int(row.item[1:])}", row.decision) for row in stored] == [
        (texts[0], int(value == "yes")) for texts, value in visitor.seen
    ]
    assert [row.position for row in stored] == [1, 2, 3, 4]
    assert all(row.shown_at <= row.answered_at and 0 < row.probability <= 1 for row in stored)
    assert visitor.page.code == rows(client, schema.participants)[0].completion_code


def test_the_presentation_exists_before_it_is_answered(site, make_study):
    client = site(make_study())
    visitor = Visitor(client, "ann").begin()
    [shown] = rows(client, schema.presentations)
    assert (visitor.page.item[0], shown.decision) == (f"Summary {int(shown.item[1:])}", None)


def test_opening_the_link_stores_nothing(site, make_study):
    client = site(make_study())
    assert Visitor(client, "ann").page.buttons == ["consent", "consent"]
    assert not rows(client, schema.participants)
    assert not client.store.study().frozen_at


def test_pages_give_away_no_condition_or_item_id_and_set_no_cookie(site, make_study):
    visitor = Visitor(site(make_study(conditions=["heuristic"])), "ann").begin()
    assert not re.search(r"heuristic|\bi\d\d\b|score|rating", visitor.page.html)
    headers = visitor.page.response.headers
    assert "set-cookie" not in headers
    assert headers["referrer-policy"] == "no-referrer"
    assert headers["content-security-policy"].startswith("default-src 'none'")


def test_an_old_form_never_replaces_or_adds_an_answer(site, make_study):
    client = site(make_study())
    visitor = Visitor(client, "ann").begin()
    first = visitor.page
    second = visitor.answer("yes").page

    assert visitor.post(first, answer="yes").page.html == second.html
    assert "your first answer stands" in visitor.post(first, answer="no").page.html
    assert visitor.page.item == second.item
    visitor.post(step="4", answer="no")
    assert [(row.position, row.decision) for row in answered(client)] == [(1, 1)]


def test_the_same_form_sent_many_times_at_once_counts_once(site, make_study):
    client = site(make_study())
    visitor = Visitor(client, "ann")
    for fields in ({"consent": "yes"}, {"next": "yes"}, *[{"answer": "yes"}] * 4):
        page = visitor.page
        with ThreadPoolExecutor(6) as pool:
            sent = [
                pool.submit(client.post, page.action, data=page.hidden | fields) for _ in range(6)
            ]
        assert len({(reply.result().status_code, reply.result().text) for reply in sent}) == 1
        visitor.post(page, **fields)
    assert visitor.page.code
    assert (len(rows(client, schema.participants)), len(answered(client))) == (1, 4)


def test_returning_resumes_at_the_same_item(site, make_study):
    client = site(make_study())
    first = Visitor(client, "ann").begin().answer()
    again = Visitor(client, " ANN ")
    assert (again.page.step, again.page.item) == ("2", first.page.item)


def test_nobody_takes_part_twice(site, make_study):
    client = site(make_study())
    code = Visitor(client, "ann").finish().page.code
    again = Visitor(client, "Ann").page
    assert (again.code, again.buttons) == (code, ["withdraw"])
    assert len(answered(client)) == 4


def test_a_crowd_arriving_at_once_fills_matched_blocks_and_no_more(site, make_study):
    conditions = ["random", "heuristic", "fixed"]
    client = site(make_study(conditions=conditions, participants=12, items_per_participant=[2, 9]))
    waiting = [Visitor(client, f"w{number}") for number in range(20)]
    with ThreadPoolExecutor(10) as pool:
        pages = list(pool.map(lambda visitor: visitor.post(consent="yes").page, waiting))

    assert Counter(page.reason for page in pages) == {None: 12, "full": 8}
    people = rows(client, schema.participants)
    for block in range(4):
        members = [person for person in people if person.block == block]
        assert sorted(person.condition for person in members) == sorted(conditions)
        assert len({tuple(person.listed) for person in members}) == 1
    assert Visitor(client, "late").page.reason == "full"


def test_a_drop_outs_place_is_refilled_with_the_same_condition_and_list(site, make_study):
    client = site(make_study(participants=2))
    Visitor(client, "done").finish()
    Visitor(client, "gone").begin().answer()
    go_idle(client, minutes=29)
    assert Visitor(client, "next").page.reason == "full"
    go_idle(client, minutes=2)
    Visitor(client, "next").finish()

    _, gone, replacement = rows(client, schema.participants)
    assert (replacement.condition, replacement.listed) == (gone.condition, gone.listed)
    assert Visitor(client, "another").page.reason == "full"


def test_someone_slow_but_still_answering_keeps_their_place(site, make_study):
    client = site(make_study(participants=1))
    slow = Visitor(client, "slow").begin()
    go_idle(client)
    slow.answer()
    assert Visitor(client, "next").page.reason == "full"


def test_a_drop_out_who_returns_can_finish_and_fills_the_place(site, make_study):
    client = site(make_study(participants=1))
    gone = Visitor(client, "gone").begin()
    go_idle(client)
    Visitor(client, "next").begin()
    assert gone.open().finish().page.code
    go_idle(client)
    assert Visitor(client, "third").page.reason == "full"


def test_a_spare_finisher_fills_the_place_of_one_who_withdraws(site, make_study):
    client = site(make_study(participants=1))
    spare = Visitor(client, "spare").begin()
    go_idle(client)
    holder = Visitor(client, "holder").finish()
    spare.finish()
    holder.post(withdraw="yes")
    assert Visitor(client, "third").page.reason == "full"
    spare.post(withdraw="yes")
    assert Visitor(client, "third").finish().page.code


def test_declining_keeps_no_id_takes_no_place_and_can_be_reconsidered(site, make_study):
    client = site(make_study(participants=1))
    assert Visitor(client, "ann").post(consent="no").page.reason == "declined"
    assert rows(client, schema.participants)[0].worker_id is None
    assert not client.store.study().frozen_at
    assert Visitor(client, "ann").finish().page.code


def test_trial_runs_count_towards_nothing(site, make_study):
    client = site(make_study(participants=1))
    key = client.store.study().trial_key
    for _ in range(2):
        assert Visitor(client, trial=key).finish().page.code
    Visitor(client, "ann", trial=key, condition="heuristic").finish()
    assert rows(client, schema.participants)[-1].condition == "heuristic"
    assert not client.store.study().frozen_at
    assert Visitor(client, "ann").finish().page.code
    assert Visitor(client, trial="guess").page.status == 403


def test_withdrawing_retracts_the_answers_and_frees_the_place(site, make_study):
    client = site(make_study(participants=1))
    visitor = Visitor(client, "ann").begin().answer()
    open_item = visitor.page
    assert visitor.post(withdraw="yes").page.reason == "withdrawn"
    assert visitor.post(open_item, answer="yes").page.reason == "withdrawn"
    assert len(answered(client)) == 1
    assert rows(client, schema.participants)[0].retracted
    assert Visitor(client, "ann").page.reason == "withdrawn"
    assert Visitor(client, "bob").finish().page.code


def test_an_id_alone_neither_reveals_nor_retracts_earlier_answers(site, make_study):
    client = site(make_study())
    owner = Visitor(client, "ann").begin().answer("yes")
    guesser = Visitor(client, "ann")
    replies = {guesser.post(step="1", answer=value).page.html for value in ("yes", "no")}
    assert len(replies) == 1
    assert guesser.post(withdraw="yes").page.reason == "withdrawal_requested"
    assert not rows(client, schema.participants)[0].retracted
    assert owner.post(withdraw="yes").page.reason == "withdrawn"


def test_browser_timings_are_stored_and_nonsense_is_dropped(site, make_study):
    client = site(make_study())
    visitor = Visitor(client, "ann").begin()
    for timing in ("1234", "-5", "9" * 30, "²"):
        visitor.answer(response_ms=timing)
    assert [row.response_ms for row in answered(client)] == [1234, None, None, None]


@pytest.mark.parametrize(
    ("link", "reason"),
    [("", "missing_id"), ("participant=+", "missing_id"), ("participant=a%00b", "bad_link")],
)
def test_a_link_without_a_usable_id_is_explained(site, make_study, link, reason):
    reply = site(make_study()).get(f"/join?{link}")
    assert (reply.status_code, f'data-reason="{reason}"' in reply.text) == (400, True)


def test_a_link_with_escaped_ampersands_works(site, make_study):
    assert 'name="consent"' in site(make_study()).get("/join?from=mail&amp;participant=ann").text


def test_an_unknown_token_or_answer_stores_nothing(site, make_study):
    client = site(make_study())
    visitor = Visitor(client, "ann").begin()
    assert visitor.post(answer="maybe").page.step == "1"
    page = visitor.page
    for token in ("x", "", "a\0b"):
        assert visitor.post(page, token=token, answer="yes").page.status == 403
    assert not answered(client)


def test_an_answer_before_the_minimum_reading_time_is_not_taken(site, make_study):
    client = site(make_study(min_reading_seconds=60))
    visitor = Visitor(client, "ann").begin().post(answer="yes")
    assert (visitor.page.step, answered(client)) == ("1", [])
    go_idle(client, minutes=1)
    assert visitor.post(answer="yes").page.step == "2"
