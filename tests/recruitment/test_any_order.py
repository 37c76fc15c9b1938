"""Workers, Prolific's timers, failures and restores in any order, judged by Prolific's own books.

The one thing that is asked of a worker is to return a submission when asked to: nothing else
stops Prolific's timer from paying someone who submits days after they were paid by bonus.
"""

import copy
import itertools
import math
import os
import sqlite3
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from unanchor.recruitment import control
from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.pay_request import EVERYONE, PayRequest
from unanchor.recruitment.paying import pay, plan_payment
from unanchor.recruitment.payment_lines import SENDS
from unanchor.recruitment.status import status
from unanchor.store.study_store import record_action

REWARD, BONUS, STEPS, PLACES, BUDGET = 150, 25, 4, 4, 1200
HOUR, DAY = 3600, 86400
FAULTS = [(), ("/pay/", "lost"), ("/pay/", "error"), ("/transition/", "lost")]


def earned(answered):
    return REWARD + BONUS if answered == STEPS else math.ceil(REWARD * answered / STEPS)


@dataclass
class Person:
    worker: object
    submission: object
    answered: int = 0
    on_record: int = 0
    """What the study's database knows of, which a restore turns back."""
    is_cut_off: bool = False


class Study(RuleBasedStateMachine):
    def __init__(self, study, clock):
        super().__init__()
        self.study, self.clock, self.people = study, clock, []
        self.campaign = Campaign(study.store, study.folder)
        self.market, self.budget = study.sandbox.world.prolific, BUDGET
        self.extras = {0}
        self.back_up()

    def wait(self, seconds):
        self.clock.ahead += seconds
        self.market.pass_time()

    def pay(self, **asked):
        request = PayRequest(count=[EVERYONE], **asked)
        plan = plan_payment(self.campaign, request)
        if any(line.action in SENDS for line in plan.lines):
            assert plan.spare >= 0  # or only the cashier's last check would keep the budget
        pay(self.campaign, request, plan.digest)
        return plan

    def having(self, *statuses):
        return [each for each in self.people if each.submission.status in statuses]

    def work(self, person, upto):
        if not person.is_cut_off and person.answered < upto:
            for _ in range(person.answered, upto):
                assert person.worker.answer().page.status == 200
            person.answered = person.on_record = upto

    @initialize(answers=st.lists(st.sampled_from([4, 3, 1]), min_size=1, max_size=3))
    def open(self, answers):
        self.arrive(STEPS)
        self.finish(0, submits=True)
        for count in answers:
            self.arrive(count)

    @rule(answers=st.sampled_from([4, 3, 1]))
    def arrive(self, answers):
        if self.study.on_offer:
            worker = self.study.arrive().begin()
            submission = self.market.submissions[worker.query["SESSION_ID"]]
            self.people.append(person := Person(worker, submission))
            self.work(person, answers)

    @rule(who=st.integers(0, 5), submits=st.booleans())
    def finish(self, who, submits):
        """In time or late."""
        if people := self.having("ACTIVE", "TIMED-OUT"):
            self.work(person := people[who % len(people)], STEPS)
            has_room = person.submission.status == "ACTIVE" or person.submission.study.free > 0
            if submits and has_room and person.answered == STEPS:
                person.worker.submit()

    @rule(who=st.integers(0, 5))
    def give_back(self, who):
        if people := self.having("ACTIVE", "AWAITING REVIEW"):
            people[who % len(people)].worker.give_back()

    # Each fault needs several steps in a row, which the next rules make likelier.
    @rule(seconds=st.sampled_from([2 * DAY, HOUR]), fault=st.sampled_from(FAULTS))
    def time_out_and_pay(self, seconds, fault):
        self.pass_time(seconds)
        self.pay_what_is_due(fault, False)

    @rule(fault=st.sampled_from(FAULTS), releases=st.booleans())
    def pay_and_lose_the_ledger(self, fault, releases):
        self.back_up()
        self.pay_what_is_due(fault, releases)
        self.restore()
        self.pay()

    @rule()
    def everyone_submits_late(self):
        for _ in self.having("ACTIVE", "TIMED-OUT"):
            self.finish(0, submits=True)

    @rule(seconds=st.sampled_from([HOUR, 2 * DAY, 22 * DAY]))
    def pass_time(self, seconds):
        waiting = self.having("AWAITING REVIEW")
        if paid_before := [each for each in waiting if self.paid_for_work(each)]:
            self.wait(60)
            self.pay()
            for person in paid_before:
                assert person.submission.return_requested
                person.worker.give_back()
        self.wait(seconds)

    def paid_for_work(self, person):
        return set(self.study.paid.get(person.worker.id, [])) - {BONUS} - self.extras

    @rule(fault=st.sampled_from(FAULTS), releases=st.booleans())
    def pay_what_is_due(self, fault, releases):
        self.study.sandbox.fail(*fault)
        self.pay(release=[EVERYONE] * releases)
        self.study.sandbox.fail()

    @rule(stops=st.booleans())
    def spend_what_is_left(self, stops):
        """First try a bonus that is too large for the budget, and then the largest that fits."""
        if stops:
            self.pass_time(HOUR)
            control.stop(self.campaign)
        left = BUDGET - int(status(self.campaign).spend.committed * 100)
        finishers = sum(each.on_record == STEPS for each in self.people)
        for cents in (BUDGET, int(left / 1.4 / max(finishers, 1)) - 1):
            # An amount that could be taken for pay for work would blind `paid_for_work`.
            if cents > 0 and cents not in (37, 38, 75, 112, 113, 150):
                self.extras |= {cents} - {BUDGET}
                self.pay(bonus=Decimal(cents) / 100, label="extra")

    @rule()
    def back_up(self):
        self.backup = sqlite3.connect(":memory:"), [each.on_record for each in self.people]
        with closing(self.study.store.engine.raw_connection()) as live:
            live.driver_connection.backup(self.backup[0])

    @rule()
    def restore(self):
        saved, progress = self.backup
        with closing(self.study.store.engine.raw_connection()) as live:
            saved.backup(live.driver_connection)
        with self.study.store.write() as connection:
            record_action(connection, "command", "restore")
        for person, answered in itertools.zip_longest(self.people, progress, fillvalue=0):
            person.is_cut_off |= answered != person.answered
            person.on_record = answered

    @invariant()
    def nobody_has_more_than_they_earned(self):
        for person in self.people:
            extra = max(self.extras) * (person.answered == STEPS)
            assert self.study.total(person.worker) <= earned(person.answered) + extra

    @invariant()
    def the_budget_holds(self):
        assert self.market.spent <= self.budget

    def committed_covers_what_prolific_may_still_pay(self):
        self.pass_time(HOUR)
        control.stop(self.campaign)
        (posted,) = self.market.studies.values()
        late = min(max(posted.free, 0), posted.count("TIMED-OUT"))
        coming = (posted.count("AWAITING REVIEW") + late) * self.market.with_charges(REWARD)
        assert status(self.campaign).spend.committed * 100 >= self.market.spent + coming

    def settle(self):
        """With enough in the budget, everyone ends up with all that our records say they earned."""
        self.committed_covers_what_prolific_may_still_pay()
        self.everyone_submits_late()
        self.pass_time(22 * DAY)
        self.the_budget_holds()
        self.budget = 10_000
        self.study.edit(budget="100.00")
        for _ in range(3):
            self.pass_time(2 * DAY)
            doubtful = [each.worker_id for each in status(self.campaign).people["uncertain"]]
            if not self.pay(mark_unpaid=doubtful).lines:
                break
        self.pass_time(22 * DAY)
        found = status(self.campaign)
        assert found.lists.keys() <= {"Submitted without finishing"}, found.lists
        assert found.spend.paid * 100 == self.market.spent
        self.nobody_has_more_than_they_earned()
        for person in self.people:
            assert self.study.total(person.worker) >= earned(person.on_record)


def test_nobody_is_overpaid_everyone_is_paid_and_the_budget_holds(study_on, sandbox, monkeypatch):
    class Clock:
        ahead, real = 0, time.time

    # Our clock and the sandbox's move together, as ours and Prolific's do.
    monkeypatch.setattr(time, "time", lambda: Clock.real() + Clock.ahead)
    # The least hourly pay has a test of its own. Here it would tie earnings to the waiting.
    monkeypatch.setattr(
        "unanchor.recruitment.providers.prolific.recruiter.LEAST_HOURLY", {"USD": 0}
    )
    # To save a restart each time, `restore` turns the database back under the running server.
    monkeypatch.setattr("unanchor.store.database.Database.watch_files", lambda database: None)
    terms = {"bonus": "0.25", "budget": "12.00"}
    study = study_on("prolific", participants=PLACES, terms=terms).launch()
    pristine, market = sqlite3.connect(":memory:"), copy.deepcopy(sandbox.world.prolific)
    with closing(study.store.engine.raw_connection()) as live:
        live.driver_connection.backup(pristine)

    class Fresh(Study):
        def __init__(self):
            with closing(study.store.engine.raw_connection()) as live:
                pristine.backup(live.driver_connection)
            study.edit(**terms)
            sandbox.world.prolific = copy.deepcopy(market)
            super().__init__(study, Clock)

        def teardown(self):
            if not sys.exception():
                self.settle()

    examples = int(os.environ.get("UNANCHOR_EXAMPLES", "15"))
    patient = settings(
        max_examples=examples,
        stateful_step_count=10,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Fresh, settings=patient)
