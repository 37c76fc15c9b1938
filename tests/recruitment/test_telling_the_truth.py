"""What the commands and the dashboard say, held against the service's own books."""

import csv
import html
import io
import re

import pytest

from tests.recruitment.rehearsal import QUIZ
from tests.researcher import Researcher, text_of
from tests.visitor import Page

ALWAYS = 1000


def dashboard_of(study):
    return Researcher(study.site, study)


def recruitment(researcher):
    return researcher.read("recruitment", data="sandbox")


def click(researcher, page, label):
    """Press a button as a browser would, with the hidden fields of its form."""
    form = next(each for each in re.findall("(?s)<form.*?</form>", page.text) if label in each)
    fields = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form))
    fields |= re.findall(rf'<button name="(\w+)" value="([^"]*)"[^>]*>{label}', form)[:1]
    action = html.unescape(re.search(r'action="\./(.*?)"', form)[1])
    return researcher.post(action, **{key: html.unescape(fields[key]) for key in fields})


def test_stopping_frees_the_budget_and_reopening_quotes_all_that_it_commits(study_on, service):
    study = study_on(service, participants=20).launch()
    researcher, place = dashboard_of(study), {"prolific": 2.1, "mturk": 1.8}[service]
    study.complete()
    researcher.post("control?data=sandbox", change="stop", confirm="yes")
    assert f"Committed {place:.2f} USD" in recruitment(researcher)

    plan = researcher.post("extend?data=sandbox", participants=20)
    quoted = float(re.search(r"for up to ([\d.]+) USD", plan.text)[1])
    assert f"Committed {quoted + place:.2f} USD" in text_of(researcher.confirm(plan))
    assert quoted == pytest.approx(study.on_offer * place) and study.on_offer >= 19


@pytest.mark.parametrize("step", ["launch", "reopening"])
def test_places_that_could_not_be_posted_are_not_called_open(study_on, service, step):
    study = study_on(service)
    researcher, where = dashboard_of(study), {"sandbox": study.sandbox.url, "public_url": study.url}
    if step == "launch":
        call = {"prolific": "/transition/", "mturk": "CreateHIT"}[service]
        plan = researcher.post("launch?data=sandbox", to=service, **where)
    else:
        call = {"prolific": "PATCH", "mturk": "UpdateExpiration"}[service]
        study.launch().run("stop")
        plan = researcher.post("extend?data=sandbox", participants=8)
    study.sandbox.fail(call, "throttle", times=ALWAYS)
    form = Page(plan)
    failed = researcher.post(form.action.rpartition("/")[2], 409, **form.hidden)
    assert "Not on offer" in text_of(failed) and "unanchor" not in text_of(failed)
    said = researcher.read("recruitment", data="sandbox", done="launch")
    assert "is launched" not in said and "Not on offer" in researcher.read(data="sandbox")
    assert "not on offer" in study.run("status").stdout and study.on_offer == 0

    study.sandbox.fail()
    done = researcher.confirm(click(researcher, failed, "Offer the places"))
    assert "The study is open for 8" in text_of(done) and study.on_offer in (8, 9)


@pytest.mark.parametrize("habit", ["PAUSED", "ACTIVE"])
def test_a_full_study_can_be_resumed_and_is_refilled_when_a_place_comes_free(study_on, habit):
    study = study_on("prolific", participants=2, quiz=QUIZ).launch()
    study.sandbox.habits(when_a_place_frees=habit)
    screened = [study.arrive().begin().post(q_q1="2").submit() for _ in range(2)]
    study.run("pause")
    assert "Every place is taken" in study.run("resume").stdout

    status = study.status()
    assert status["shortfall"] == 0 and "2 places will come free" in status["notes"][0]
    study.run("extend", "--yes")
    screened[0].give_back()
    study.status()
    assert (study.posted, study.on_offer) == (2, 1)
    study.run("stop")
    screened[1].give_back()
    study.status()
    assert study.on_offer == 0


def test_status_and_the_dashboard_count_two_finishers_of_one_place_once(study_on):
    study = study_on("mturk", participants=3).launch()
    compensated = study.arrive().finish().give_back()
    study.complete(2)
    study.pay("--compensate")
    market = study.sandbox.world.mturk
    claim = market.accept(list(market.hits.values())[-1], compensated.id)
    market.submit({"assignmentId": claim.id, "claim": "yes"})
    for _ in range(2):
        filled = study.status()["complete"]
        assert f"Places filled {filled} of 3" in recruitment(dashboard_of(study))
        study.complete(3 - filled)
    assert filled == 3 and study.total(compensated) == 150


def test_people_owed_by_link_get_a_total_and_a_list(study_on):
    study = study_on("link")
    researcher = dashboard_of(study)
    study.complete(2)
    assert "Owed 3.00 USD Committed 3.00 USD" in researcher.read("recruitment")
    plan = researcher.post("pay")
    assert "You owe 3.00 USD to 2 people" in text_of(plan) and "nothing to pay" not in plan.text
    listed = click(researcher, plan, "Download the list").content.decode("utf-8-sig")
    assert [row["amount"] for row in csv.DictReader(io.StringIO(listed))] == ["1.50", "1.50"]
    researcher.confirm(click(researcher, plan, "Record as paid"))
    assert "Paid so far 1.50 USD Owed 1.50 USD" in researcher.read("recruitment")
    study.complete()
    researcher.confirm(click(researcher, researcher.post("pay"), "I have paid my last list"))
    assert "Paid so far 3.00 USD Owed 1.50 USD" in researcher.read("recruitment")


def test_each_waiting_line_carries_its_actions_and_no_flag(study_on):
    study = study_on("prolific", terms={"bonus": "0.25"}).launch()
    researcher = dashboard_of(study)
    (finisher,), unfinished = study.complete(), study.arrive().begin().answer().submit()
    question = researcher.post("pay?data=sandbox", bonus="0.10")
    plan = click(researcher, question, "On top: 0.35 in all")
    status = researcher.post("status?data=sandbox")
    assert not re.search("--[a-z]|unanchor ", text_of(plan) + text_of(status))
    assert "The reason, which they will read" in text_of(click(researcher, plan, "Reject"))
    researcher.confirm(click(researcher, plan, "Approve"))
    assert study.paid == {finisher.id: [10, 25, 150], unfinished.id: [150]}
