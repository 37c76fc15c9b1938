import csv
import io

import pytest

from tests.researcher import Researcher, text_of
from tests.visitor import Visitor


def launched(study_on, service, **keys):
    study = study_on(service, **keys)
    researcher = Researcher(study.site, study)
    where = {"sandbox": study.sandbox.url, "public_url": study.url}
    plan = researcher.post("launch?data=sandbox", to=service, **where)
    assert study.posted == 0
    researcher.confirm(plan)
    return study, researcher, plan


@pytest.mark.parametrize("service", ["prolific", "mturk"])
def test_launching_and_paying_show_the_commands_plan_and_act_once(study_on, service):
    study, researcher, plan = launched(study_on, service)
    researcher.confirm(plan)
    assert study.posted == 8

    printed = study.run("extend", "--participants", 10, input="n\n", code=1).stdout
    assert "with other terms" in researcher.read("recruitment", data="sandbox")
    more = researcher.post("extend?data=sandbox", participants=10)
    assert " ".join(printed.split()) in text_of(more) and study.posted == 8
    researcher.confirm(more)
    assert study.posted == 10

    first, second = study.complete(2)
    excluded = researcher.person(first.id).pseudonym
    researcher.post("exclude?data=sandbox", id=excluded, reason="careless")
    payment = researcher.post("pay?data=sandbox", bonus="0.25")
    assert study.paid == {}
    latecomer = study.complete()[0]
    assert "4 done, 0 uncertain, 0 failed" in text_of(researcher.confirm(payment))
    again = text_of(researcher.confirm(payment))
    assert "4 done" in again and "4 of the lines had already been carried out" in again
    assert study.paid == {first.id: [25, 150], second.id: [25, 150]}
    assert latecomer.id in text_of(researcher.post("status?data=sandbox"))
    assert f"Spent {study.status()['spend']['paid']} USD" in researcher.read(data="sandbox")
    assert "Reward 1.50 USD Paid" in researcher.read("participant", id=excluded, data="sandbox")

    study.run("pause")
    researcher.post("control?data=sandbox", change="resume")
    assert "Stop recruiting?" in text_of(researcher.post("control?data=sandbox", change="stop"))
    assert study.status()["state"] == "open"
    researcher.post("control?data=sandbox", change="stop", confirm="yes")
    assert study.status()["state"] == "stopped"
    assert [action[:2] for action in researcher.actions()] == [
        *(("dashboard", name) for name in ("launch", "extend", "exclude", "pay")),
        ("command", "pause"),
        ("dashboard", "resume"),
        ("dashboard", "stop"),
    ]


def test_a_paid_place_is_bought_again_only_after_a_refill_and_keeps_its_list(study_on):
    study, researcher, _ = launched(study_on, "prolific", participants=2)
    first = researcher.person(study.complete(2)[0].id)

    def extend():
        researcher.confirm(researcher.post("extend?data=sandbox", participants=2))
        return study.posted

    researcher.post("exclude?data=sandbox", id=first.pseudonym, reason="careless")
    assert extend() == 2
    question = researcher.post("refill?data=sandbox", id=first.pseudonym)
    assert "costs another 1.50 USD, plus any fees" in text_of(question)
    researcher.confirm(question)
    assert (study.posted, extend()) == (2, 3)
    assert researcher.person(study.complete()[0].id).place == first.place


def test_paying_by_hand_records_only_those_who_were_listed(study_on):
    study = study_on("link")
    researcher = Researcher(study.site, study)
    study.complete()
    listed = researcher.post("pay")
    latecomer = study.complete()[0]
    researcher.confirm(researcher.confirm(listed))
    assert [person["worker_id"] for person in study.status()["unpaid"]] == [latecomer.id]


def test_bonuses_come_from_an_uploaded_table_and_a_bad_one_is_named(study_on):
    study, researcher, _ = launched(study_on, "prolific")
    (worker,) = study.complete()

    def upload(amount):
        table = {"bonuses": ("my bonuses.csv", f"participant,bonus\n{worker.id},{amount}\n")}
        fields = {"csrf": researcher.csrf}
        return study.site.post("/admin/pay?data=sandbox", data=fields, files=table)

    assert "That could not be done my bonuses.csv" in text_of(upload("lots"))
    researcher.confirm(upload("0.75"))
    assert study.paid == {worker.id: [75, 150]}


def test_single_use_links_are_downloaded_and_work(study_on):
    study = study_on("link", terms={"links": "people.csv"})
    (study.folder / "people.csv").write_text("participant\nann\nbob\n")
    download = Researcher(study.site, study).post("links").content.decode("utf-8-sig")
    ann, _ = csv.DictReader(io.StringIO(download))
    query = dict(study.site.build_request("GET", ann["link"]).url.params)
    assert Visitor(study.site, **query).finish().page.code


@pytest.mark.parametrize(
    ("page", "fields", "status", "message"),
    [
        ("launch?data=sandbox", {"to": "prolific", "sandbox": ""}, 400, "sandbox's address"),
        ("launch?data=trial", {"to": "link"}, 400, "neither recruited nor paid"),
        ("launch", {"to": "prolific"}, 409, "still the template"),
        ("extend", {"participants": "many"}, 400, "whole number"),
        ("pay", {"bonus": "NaN"}, 400, "such as 0.50"),
        ("pay", {"person": "nobody", "decision": "waive"}, 409, "Nobody in this study"),
        ("status?data=sandbox", {}, 409, "no rehearsal"),
    ],
)
def test_a_slip_is_explained_and_does_nothing(dashboard, page, fields, status, message):
    researcher = dashboard()
    assert message in text_of(researcher.post(page, status, **fields))
    assert researcher.actions() == [] and not researcher.store.study().frozen_at


@pytest.mark.parametrize("service", ["prolific", "mturk"])
def test_erasure_waits_for_payment_and_changes_no_sum(study_on, service):
    study, researcher, _ = launched(study_on, service)
    erased, kept = study.complete(2)
    refusal = researcher.post("erase?data=sandbox", 409, id=erased.id, confirm="yes")
    assert "may still be owed" in text_of(refusal)
    study.pay()
    spent = study.status()["spend"]["paid"]
    researcher.confirm(researcher.post("erase?data=sandbox", id=erased.id))
    study.pay()
    assert (study.paid, study.status()["spend"]["paid"]) == (
        {erased.id: [150], kept.id: [150]},
        spent,
    )
    assert erased.open().page.reason == "repeat"
    assert list(study.holders().values()) == [kept.id]
    assert "Erased" in researcher.read("participants", search=erased.id, data="sandbox")
    study.run("export", "--mode", "sandbox", "--with-ids", "--out", study.folder / "out")
    people = (study.folder / "out/participants.csv").read_text()
    assert kept.id in people and erased.id not in people
