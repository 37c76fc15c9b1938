"""People who consent together are enrolled exactly as if they had come one by one."""

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, select

from unanchor.flow import stages
from unanchor.flow.arrival import Arrival, Refusal
from unanchor.flow.enrolment import Application, StudyChanged, enrol
from unanchor.store.participants import find_by_id
from unanchor.store.schema import participants, places

WAYS_IN = {
    "link": {"mode": "live"},
    "service": {"mode": "live", "guaranteed": True},
    "unconfirmed": {"mode": "live", "guaranteed": True, "condition": "random"},
    "trial": {"mode": "trial"},
}
people = st.tuples(
    st.sampled_from("abcdefghijkl"),
    st.sampled_from(["link"] * 6 + [*WAYS_IN]),
    st.sampled_from([True] * 5 + [False]),
)
groups = st.tuples(st.lists(people, min_size=1, max_size=6), st.booleans())
"""Who comes together, and whether the first of them then withdraws."""


def application(snapshot, name, way_in="link", consents=True):
    arrival = Arrival("link", worker_id=name, **WAYS_IN[way_in])
    return Application(snapshot, arrival, consents, f"hash of {name}", "key")


def one_by_one(store, applications):
    for each in applications:
        try:
            yield from enrol(store, [each])
        except Refusal:
            yield None


def together(store, applications):
    try:
        return enrol(store, applications)
    except Refusal:
        return one_by_one(store, applications)


def play(store, admit, events):
    """Each person's reply, and then who holds which place."""
    with store.exclusive() as connection:
        for table in (places, participants):
            connection.execute(delete(table))
    snapshot, replies = store.snapshot(), []
    for group, withdraws in events:
        enrolled = list(admit(store, [application(snapshot, *each) for each in group]))
        replies += [who and (who.worker_id, who.stage, who.condition) for who in enrolled]
        with store.connect() as connection:
            for who in enrolled:
                assert not who or who.stage == "declined" or who == find_by_id(connection, who.id)
        if withdraws and enrolled[0]:
            stages.withdraw(store, enrolled[0])
    who, place = participants.c, places.c
    held = select(place.mode, place.number, place.condition, place.listed, who.worker_id)
    took = select(who.mode, who.worker_hash, who.stage, who.place, who.block, who.steps)
    with store.connect() as connection:
        return (
            replies,
            sorted(
                connection.execute(
                    held.outerjoin_from(places, participants, place.holder == who.id)
                )
            ),
            sorted(connection.execute(took)),
        )


def test_a_group_is_enrolled_as_its_members_would_be(backend, site, make_study):
    store = site(make_study(conditions=["random", "heuristic", "fixed"], participants=7)).store

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(st.lists(groups, min_size=2, max_size=5))
    @example(
        [
            ([(name, "link") for name in "abcdefg"], False),
            ([("h", "service"), ("i", "link")], False),
        ]
    )
    def check(events):
        assert play(store, together, events) == play(store, one_by_one, events)

    check()


def test_nobody_is_enrolled_on_a_consent_text_that_has_been_replaced(site, make_study):
    store = site(make_study()).store
    before = store.snapshot()
    after = site(make_study(title="Another title")).store.snapshot()
    with pytest.raises(StudyChanged):
        enrol(store, [application(after, "ann"), application(before, "bob")])
    with store.connect() as connection:
        assert connection.execute(select(participants)).all() == []
