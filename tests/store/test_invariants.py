"""Any order of events, spread over two servers, keeps the rules of a study.

One server is Flask alone, and the other has the shortcuts in front.
For a longer search, set UNANCHOR_EXAMPLES to the number of studies to play.
"""

import os
import time
from dataclasses import dataclass, field

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import delete, select

from tests.visitor import Visitor
from tests.worker import Worker
from unanchor.results.log import study_log
from unanchor.store import exclusion, schema

CONDITIONS = ["heuristic", "random"]
TARGET, LENGTH, TIMEOUT_MINUTES = 4, 3, 30

someone = st.integers(0, 7)
either_server = st.integers(0, 1)
answers = st.sampled_from(["yes", "no"])
anyone_joined = precondition(lambda machine: machine.people)


@dataclass
class Person:
    """What should be true of someone, worked out without the store's logic."""

    visitor: Visitor
    row: object
    active_at: float
    stage: str = "instructions"
    given: list = field(default_factory=list)
    old_pages: list = field(default_factory=list)
    retracted: bool = False
    excluded: bool = False
    lost_place: bool = False

    @property
    def is_usable(self):
        return self.stage == "finished" and not (self.retracted or self.excluded)

    @property
    def is_active(self):
        is_recent = time.time() - self.active_at < TIMEOUT_MINUTES * 60
        return self.stage in schema.WORKING and is_recent


def item_on(page):
    return f"i{int(page.item[0].split()[1]):02}"


class Study(RuleBasedStateMachine):
    def __init__(self, servers, clock):
        super().__init__()
        self.servers, self.clock, self.store = servers, clock, servers[0].store
        self.people = []
        with self.store.exclusive() as connection:
            for table in reversed(schema.metadata.sorted_tables):
                if table not in (schema.study, schema.snapshots):
                    connection.execute(delete(table))

    def rows(self, table):
        with self.store.read() as connection:
            return connection.execute(select(table).order_by(*table.primary_key)).all()

    def pick(self, number, server=0):
        person = self.people[number % len(self.people)]
        person.visitor.client = self.servers[server]
        return person

    def sharing(self, place):
        return [person for person in self.people if person.row.place == place]

    @rule(server=either_server, twice=st.booleans())
    def join(self, server, twice):
        visitor = Visitor(self.servers[server], f"worker-{len(self.people)}")
        if visitor.page.reason:
            assert visitor.page.reason == "full"
            for place in range(TARGET):
                assert any(
                    person.is_active or (person.stage == "finished" and not person.retracted)
                    for person in self.sharing(place)
                ), "turned away although a place was free"
            return
        consent = visitor.page
        for _ in range(1 + twice):
            assert visitor.post(consent, consent="yes").page.step == "instructions"
        row = self.rows(schema.participants)[-1]
        for earlier in self.sharing(row.place):
            assert not earlier.is_usable, "a finisher's place was given away"
            assert earlier.lost_place or not earlier.is_active, "a worker's place was given away"
            earlier.lost_place = True
        self.people.append(Person(visitor, row, time.time()))

    @anyone_joined
    @rule(number=someone, server=either_server, values=st.lists(answers, min_size=1, max_size=4))
    def work(self, number, server, values):
        person = self.pick(number, server)
        for value in values:
            page = person.visitor.page
            if person.stage == "instructions":
                person.visitor.post(next="yes")
                person.stage = "task"
            elif person.stage == "task":
                assert page.step == str(len(person.given) + 1)
                person.visitor.post(answer=value)
                person.given.append((item_on(page), int(value == "yes")))
            else:
                return
            person.old_pages.append(page)
            person.active_at = time.time()
            if len(person.given) == LENGTH:
                assert person.visitor.page.code
                person.stage = "finished"
                for other in self.sharing(person.row.place):
                    other.lost_place |= other is not person

    @anyone_joined
    @rule(number=someone, server=either_server, which=someone, value=answers)
    def repeat_an_old_form(self, number, server, which, value):
        person = self.pick(number, server)
        if person.old_pages:
            before = person.visitor.page
            person.visitor.post(person.old_pages[which % len(person.old_pages)], answer=value)
            after = person.visitor.page
            assert (after.item, after.code) == (before.item, before.code)

    @anyone_joined
    @rule(number=someone, server=either_server)
    def open_the_link_again(self, number, server):
        visitor = self.pick(number, server).visitor
        again = Visitor(visitor.client, **visitor.query).page
        assert (again.item, again.code) == (visitor.page.item, visitor.page.code)

    @rule(minutes=st.sampled_from([11, 31]))
    def wait(self, minutes):
        self.clock.ahead += minutes * 60

    @anyone_joined
    @rule(number=someone, server=either_server, is_owner=st.booleans())
    def withdraw(self, number, server, is_owner):
        person = self.pick(number, server)
        if is_owner and person.stage in schema.WORKING:
            person.stage = "withdrawn"
            person.old_pages.append(person.visitor.page)
        person.retracted |= is_owner
        form = {"token": person.row.token, "owner": person.row.owner_key if is_owner else ""}
        first_tab = person.visitor.page
        person.visitor.post([*person.old_pages, first_tab][0], withdraw="yes", **form)
        if not is_owner:
            person.visitor.page = first_tab

    @anyone_joined
    @rule(number=someone, refill=st.booleans())
    def exclude(self, number, refill):
        person = self.pick(number)
        person.excluded = True
        exclusion.exclude(self.store, person.row.id, "Too fast", "test")
        if refill and person.stage == "finished":
            exclusion.refill(self.store, person.row.id, person.row.pseudonym, "test")

    @anyone_joined
    @rule(number=someone)
    def include(self, number):
        person = self.pick(number)
        person.excluded = False
        exclusion.include(self.store, person.row.id, "test")
        if person.is_usable:
            for other in self.sharing(person.row.place):
                other.lost_place |= other is not person

    @invariant()
    def what_is_stored_is_what_was_shown_and_answered(self):
        shown = self.rows(schema.presentations)
        for person, row in zip(self.people, self.rows(schema.participants), strict=True):
            assert (row.stage, row.retracted) == (person.stage, person.retracted)
            assert (row.place, row.token) == (person.row.place, person.row.token)
            theirs = [(step.item, step.decision) for step in shown if step.participant_id == row.id]
            assert [step for step in theirs if step[1] is not None] == person.given
            if person.stage == "task":
                assert theirs == [*person.given, (item_on(person.visitor.page), None)]
            assert len(dict(theirs)) == len(theirs) and dict(theirs).keys() <= set(row.listed)

    @invariant()
    def conditions_differ_in_order_only_and_finishers_fill_their_places(self):
        places = self.rows(schema.places)
        assert len(places) <= TARGET
        for place in places:
            block = [other for other in places if other.block == place.block]
            assert sorted(other.condition for other in block) == CONDITIONS
            assert all(other.listed == place.listed for other in block)
            people = self.sharing(place.number)
            for person in people:
                assert (person.row.condition, person.row.listed) == (place.condition, place.listed)
            holder = next((person for person in people if person.row.id == place.holder), None)
            assert (holder is None) == (place.holder is None)
            if place.held_since is None:
                assert holder.stage == "finished" and not holder.retracted
            else:
                assert not any(person.is_usable for person in people)
                assert holder is None or holder.stage in schema.WORKING

    def teardown(self):
        log = study_log(self.servers[0].folder)
        assert sorted(zip(log["participant"], log["item"], log["decision"], strict=True)) == sorted(
            (person.row.pseudonym, *step)
            for person in self.people
            if not person.retracted
            for step in person.given
        )


class Clock:
    ahead = 0
    real = time.time

    def now(self):
        return self.real() + self.ahead


def test_no_order_of_events_breaks_the_rules(backend, site, make_study, monkeypatch, cleanup):
    folder = make_study(
        conditions=CONDITIONS,
        participants=TARGET,
        items_per_participant=LENGTH,
        timeout_minutes=TIMEOUT_MINUTES,
    )
    servers, clock = [site(folder), cleanup.enter_context(Worker(folder)).client], Clock()
    monkeypatch.setattr(time, "time", clock.now)
    run_state_machine_as_test(
        lambda: Study(servers, clock),
        settings=settings(
            max_examples=int(os.environ.get("UNANCHOR_EXAMPLES", 25)),
            stateful_step_count=60,
            phases=[Phase.generate],  # shrinking would replay whole studies for minutes
            suppress_health_check=list(HealthCheck),
        ),
    )
