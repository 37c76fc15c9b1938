import csv
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from sqlalchemy import func, select

from tests.recruitment.rehearsal import QUIZ, ids
from tests.visitor import Page, Visitor
from unanchor.store import schema


def invent(study):
    """A link that is right in everything that a real worker could pass on."""
    post = study.account["posts"][0]["id"]
    if study.service == "prolific":
        made_up = {"PROLIFIC_PID": secrets.token_hex(12), "SESSION_ID": secrets.token_hex(12)}
        return Visitor(study.site, STUDY_ID=post, **made_up)
    worker, assignment = (secrets.token_hex(7).upper() for _ in range(2))
    return Visitor(study.site, hitId=post, workerId=f"A{worker}", assignmentId=assignment)


def flood(study, people):
    for _ in range(people):
        visitor = invent(study)
        if not visitor.page.reason and not visitor.post(consent="yes").page.reason:
            visitor.finish()


def test_a_flood_of_invented_ids_takes_no_place_and_locks_nobody_out(
    study_on, service, monkeypatch
):
    study = study_on(service, participants=4, items_per_participant=1).launch()
    monkeypatch.setattr("unanchor.recruitment.providers.call_limit.SECONDS_PER_MISS", 1000)
    monkeypatch.setattr("unanchor.recruitment.providers.call_limit.SECONDS_PER_SHARED_CALL", 1000)
    early = study.arrive().begin()
    calls = study.sandbox.accounts()["calls"]["answered"]
    flood(study, 40)
    assert study.sandbox.accounts()["calls"]["answered"] - calls < 25
    assert list(study.holders().values()) == [early.id]

    monkeypatch.setattr("unanchor.recruitment.providers.call_limit.SECONDS_PER_SHARED_CALL", 0)
    real = [early.finish().submit()]
    for _ in range(3):
        flood(study, 2)
        real += study.complete()
    assert study.holders() == {number: worker.id for number, worker in enumerate(real)}
    study.pay()
    assert study.status()["complete"] == 4
    assert study.paid == {worker.id: [150] for worker in real}
    kept = {name for name, row in study.people().items() if not row.excluded_at}
    assert kept == study.paid.keys()


def test_an_invented_id_that_slips_into_an_mturk_workers_place_loses_it(study_on):
    study = study_on("mturk", participants=2).launch()
    real = study.arrive()
    impostor = invent(study).finish()
    assert real.finish().submit().page.code
    status = study.status()
    assert (status["complete"], study.holders()) == (1, {})
    assert "unconfirmed" in status["unpaid"][0]["detail"]
    study.pay()
    assert list(study.paid) == [real.id] != [impostor.query["workerId"]]


def test_prolific_arrivals_are_checked_against_their_submission(study_on):
    study = study_on("prolific").launch()
    worker = study.arrive()
    assert (
        Visitor(study.site, **worker.query | {"PROLIFIC_PID": "f" * 24}).page.reason == "bad_link"
    )
    assert Visitor(study.site, **worker.query | {"STUDY_ID": "f" * 24}).page.reason == "bad_link"
    assert Visitor(study.site, **worker.query | {"SESSION_ID": "../x"}).page.reason == "bad_link"
    worker.begin()
    stranger = Visitor(study.site, **worker.query | {"SESSION_ID": "f" * 24})
    assert stranger.page.reason == "unconfirmed" and not stranger.page.hidden


def test_while_prolific_is_down_newcomers_wait_and_others_carry_on(study_on):
    study = study_on("prolific").launch()
    working = study.arrive().begin()
    study.sandbox.fail(rate=1)
    waiting = study.arrive()
    assert (waiting.page.reason, waiting.page.status) == ("unconfirmed", 503)
    assert working.open().finish().page.code
    late = study.arrive().give_back()
    study.sandbox.fail(rate=0)
    assert waiting.open().finish().page.code
    assert late.open().page.reason == "lapsed"


def test_each_way_of_ending_has_its_own_prolific_code(study_on):
    study = study_on("prolific", quiz=QUIZ).launch()
    endings = [
        study.arrive().post(consent="no"),
        study.arrive().begin().post(q_q1="2"),
        study.arrive().begin().post(withdraw="yes"),
        study.arrive().begin().post(q_q1="1").finish(),
    ]
    (posted,) = study.sandbox.world.prolific.studies.values()
    kinds = {each["code"]: each["code_type"] for each in posted.request["completion_codes"]}
    assert [kinds[worker.page.code] for worker in endings] == [
        "NO_CONSENT",
        "FAILED_ATTENTION_CHECK",
        "OTHER",
        "COMPLETED",
    ]
    asked = [posted.submissions[worker.submit().id].return_requested for worker in endings]
    assert list(map(bool, asked)) == [True, True, True, False]


@pytest.mark.parametrize("leaves", ["returns", "times out"])
def test_a_newcomer_takes_over_the_place_of_someone_who_left(study_on, service, leaves):
    study = study_on(service, participants=2).launch()
    stays, leaver = study.complete()[0], study.arrive().begin().answer()
    leaver.give_back() if leaves == "returns" else study.sandbox.wait(31)
    (newcomer,) = study.complete()
    people = study.people()
    assert study.holders() == {0: stays.id, 1: newcomer.id}
    assert people[newcomer.id].condition == people[leaver.id].condition
    assert people[newcomer.id].listed == people[leaver.id].listed
    assert study.posted == 2


def test_status_frees_the_place_of_someone_who_left(study_on, service):
    study = study_on(service).launch()
    worker = study.arrive().begin()
    assert study.status()["working"] == 1 and study.holders() == {0: worker.id}
    worker.give_back()
    assert study.status()["working"] == 0 and study.holders() == {}


def test_someone_whom_the_service_admitted_is_never_turned_away(study_on, service):
    study = study_on(service, participants=2).launch()
    study.complete()
    admitted = study.arrive()
    with study.store.exclusive() as connection:
        connection.execute(schema.places.update().values(held_since=None))  # we are full
    study.run("stop")
    admitted.open().finish().submit()
    study.pay()
    assert study.paid[admitted.id] == [150]


def test_a_worker_cannot_repeat_the_study_in_a_sibling_hit(study_on):
    study = study_on("mturk", participants=10).launch()
    first, second = (post["id"] for post in study.account["posts"])
    accept = f"/mturk/hits/{second}/accept"
    study.sandbox.client.post(accept, data={"worker": "AQUICK"})
    held = study.sandbox.world.mturk.hits[second].held_by("AQUICK").id
    study.arrive("AQUICK").finish().submit()
    again = Visitor(study.site, hitId=second, workerId="AQUICK", assignmentId=held)
    assert again.page.reason == "repeat"

    (other,) = study.complete()
    unvisited = first if other.query["hitId"] == second else second
    refusal = study.sandbox.client.post(
        f"/mturk/hits/{unvisited}/accept", data={"worker": other.id}
    )
    assert "qualifications" in refusal.text


def test_a_preview_stores_nothing_and_escaped_links_still_work(study_on):
    study = study_on("mturk").launch()
    preview = study.site.get("/join?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&hitId=X")
    assert 'id="preview"' in preview.text
    with study.store.read() as connection:
        for table in (schema.participants, schema.places):
            assert connection.scalar(select(func.count()).select_from(table)) == 0
    worker = study.arrive()
    worker.query["turkSubmitTo"] = "https://elsewhere.example"
    worker.page = Page(study.site.get("/join?" + urlencode(worker.query).replace("&", "&amp;")))
    assert worker.finish().page.action == f"{study.sandbox.url}/mturk/externalSubmit"
    assert worker.page.hidden.keys() == {"assignmentId", "code"}
    assert ids(worker.submit() and study.status()["unpaid"]) == {worker.id}


def test_a_single_use_link_admits_one_person_once_and_closes_the_open_link(study_on):
    study = study_on("link", terms={"links": "people.csv"})
    (study.folder / "people.csv").write_text("Name; ID \nAnn;007\nBo;NA\n")
    out = study.folder / "invitations.csv"
    assert "already exists" in study.launch().refuses_launch()
    ann, bo = (
        dict(parse_qsl(urlsplit(row["link"]).query))
        for row in csv.DictReader(out.read_text("utf-8-sig").splitlines())
    )
    code = Visitor(study.site, **ann).finish().page.code
    assert Visitor(study.site, **ann).page.code == code
    assert Visitor(study.site, "007").page.reason == "repeat"
    assert Visitor(study.site, "invented").page.reason == "closed"
    assert Visitor(study.site, **bo | {"participant": "invented"}).page.reason == "bad_link"
    assert Visitor(study.site, **bo).finish().page.code
    assert study.people().keys() == {"007", "NA"}


@pytest.mark.parametrize(
    ("terms", "query", "way_back"),
    [
        (
            {"id_parameter": "id", "completion_url": "https://sona.example/c?s={participant}"},
            {"id": "4711"},
            "https://sona.example/c?s=4711",
        ),
        (
            {
                "id_parameter": "participantId",
                "completion_code": "8F8E",
                "completion_url": "https://connect.example/project/{code}/complete",
            },
            {"participantId": "P1", "assignmentId": "X1", "projectId": "Y1"},
            "https://connect.example/project/8F8E/complete",
        ),
        (
            {"id_parameter": "PROLIFIC_PID", "completion_url": "https://by-hand.example/"},
            {"PROLIFIC_PID": "p", "STUDY_ID": "s", "SESSION_ID": "x"},
            "https://by-hand.example/",
        ),
    ],
    ids=["SONA", "Connect", "Prolific by hand"],
)
def test_the_recipes_for_other_sites_work(study_on, terms, query, way_back):
    study = study_on("link", terms=terms)
    assert f'href="{way_back}"' in Visitor(study.site, **query).finish().page.html
