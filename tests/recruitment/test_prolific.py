"""What the real Prolific does, as the client meets it in the stand-in."""

import html
import re
import threading

import httpx
import pytest

from tests.visitor import Visitor
from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.providers import calls
from unanchor.recruitment.providers.prolific.client import ProlificService

FIRST_WAIT = calls.FIRST_WAIT
"""As released. Other tests wait for nothing."""


@pytest.fixture
def full(study_on):
    study = study_on("prolific", participants=2, items_per_participant=1).launch()
    study.workers = study.complete(2)
    return study


def listing(study):
    study.sandbox.accounts()  # any request lets the stand-in catch up
    (posted,) = study.sandbox.world.prolific.studies.values()
    return posted


def recruiter_of(study):
    campaign = Campaign(study.store, study.folder)
    return campaign.recruiter(campaign.launch())


def answering(*replies, patience=calls.COMMAND):
    """A client to which Prolific gives these replies, and then the last for ever."""
    waiting = list(replies)
    transport = httpx.MockTransport(lambda _: waiting.pop(0) if waiting[1:] else waiting[0])
    return ProlificService(httpx.Client(transport=transport, base_url="http://127.0.0.1"), patience)


@pytest.mark.parametrize("becomes", ["PAUSED", "ACTIVE"])
def test_a_place_that_comes_free_in_a_full_study_is_filled_again(full, becomes):
    full.sandbox.habits(when_a_place_frees=becomes)
    assert listing(full).status == "AWAITING REVIEW"
    full.run("resume")
    full.pay("--reject", full.workers[0].id, "The answers were given at random. " * 3)
    assert (full.on_offer, full.posted) == (1, 2)


def test_added_places_are_on_offer_although_prolific_had_paused_the_study(full):
    full.workers[0].give_back()
    assert listing(full).status == "PAUSED"
    full.run("extend", "--participants", 4, "--yes")
    assert full.on_offer == 2 and listing(full).status == "ACTIVE"


def test_a_study_paused_or_stopped_on_prolifics_site_stays_so(study_on):
    study = study_on("prolific", participants=2, items_per_participant=1).launch()
    study.complete()
    for action, status in (("PAUSE", "PAUSED"), ("STOP", "AWAITING REVIEW")):
        study.sandbox.client.post(
            f"/api/v1/studies/{listing(study).id}/transition/",
            json={"action": action},
            headers={"Authorization": "Token any"},
        )
        study.status()
        assert listing(study).status == status
    assert "stopped on Prolific" in study.run("resume", code=1).stderr


def test_work_that_timed_out_is_completed_once_even_if_replies_are_lost(study_on):
    study = study_on("prolific", items_per_participant=1).launch()
    late = study.arrive().finish()
    study.arrive().finish().give_back()
    study.sandbox.wait(31)
    recruiter = recruiter_of(study)
    timed_out, returned = recruiter.read_records().submissions
    assert (timed_out.can_complete, returned.can_complete) == (True, False)
    with pytest.raises(calls.Refused, match="RETURNED"):
        recruiter.complete(returned)

    study.sandbox.habits(processing_seconds=30)
    study.sandbox.fail("transition", "lost", times=2)
    assert recruiter.complete(timed_out) is False
    assert recruiter.read_records().submissions[0].status == "processing"
    study.sandbox.wait(1)
    assert recruiter.complete(timed_out) is True
    assert study.paid == {late.id: [150]}


def test_a_participant_cannot_use_the_researchers_code(study_on):
    study = study_on("prolific").launch()
    worker, codes = study.arrive(), listing(study).request["completion_codes"]
    (ours,) = (each["code"] for each in codes if each["actor"] == "researcher")
    study.sandbox.client.post(f"{worker.home}/complete", data={"cc": ours})
    assert study.paid == {}


def test_the_hourly_minimum_is_checked_on_the_minutes_that_prolific_is_told(study_on):
    study = study_on("prolific", terms={"reward": "1.00", "minutes": 7.5})
    refusal = study.refuses_launch()
    assert "7.50 USD an hour" in refusal and "8 whole minutes" in refusal


def test_a_workspace_that_charges_more_than_the_calculator_says_is_priced_again(study_on):
    study = study_on("prolific", participants=10, terms={"most_at_once": 1})
    study.sandbox.habits(workspace_fee_percent=50)
    assert "adds 60.0% in fees and tax" in study.refuses_launch()
    assert study.posted == 0
    shown = study.run("launch", *study.launch_options, "--yes").stdout
    assert re.search(r"The most it can cost +24.00 USD", shown) and study.posted == 10
    study.arrive()
    with pytest.raises(AssertionError, match="a few people at a time"):
        study.arrive()


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"detail": "Too few funds."}, "Too few funds."),
        ({"error": {"detail": ["One.", "Two."]}}, "One. Two."),
        ({"error": {"detail": {"reward": ["Too low."]}}}, "reward: Too low."),
        (["unheard of"], "HTTP 400"),
    ],
)
def test_a_refusal_is_told_in_prolifics_words(body, said):
    with pytest.raises(calls.Refused, match=f"^Prolific refused: {said}$"):
        answering(httpx.Response(400, json=body)).study("any")


def test_pages_without_links_are_all_read():
    pages = (httpx.Response(200, json={"results": [{"id": name}]}) for name in "ab")
    assert answering(*pages).submissions("any") == [{"id": "a"}, {"id": "b"}]


def test_an_arrival_waits_out_seconds_of_trouble_unless_many_already_do(monkeypatch):
    monkeypatch.setattr(calls, "FIRST_WAIT", FIRST_WAIT)
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    busy, fine = httpx.Response(429), httpx.Response(200, json={"id": "s"})
    assert answering(*[busy] * 4, fine, patience=calls.PARTICIPANT_WAITING).submission("s")
    assert 2.4 <= sum(waits) <= 4.8

    answering(httpx.Response(429, headers={"Retry-After": "20"}), fine).submission("s")
    assert waits[-1] == 20
    crowded = calls.PARTICIPANT_WAITING._replace(waiting_room=threading.Semaphore(0))
    with pytest.raises(calls.Throttled):
        answering(busy, fine, patience=crowded).submission("s")


def test_prolifics_preview_shows_the_study_and_enrols_nobody(study_on):
    study = study_on("prolific", terms={"id_parameter": "PROLIFIC_PID"}).launch()
    link = study.sandbox.client.get(f"/prolific/studies/{listing(study).id}/preview")
    assert 'id="preview"' in study.site.get(link.headers["location"]).text
    made_up = {"PROLIFIC_PID": "f" * 24, "SESSION_ID": "035orbpf1pk3"}
    assert 'id="preview"' in Visitor(study.site, STUDY_ID="by0hand", **made_up).page.html
    made_up["SESSION_ID"] = "anothershape"
    assert Visitor(study.site, STUDY_ID=listing(study).id, **made_up).page.reason == "preview"
    assert study.people() == {}


def test_two_workers_in_one_browser_each_hand_in_their_own_work(study_on):
    study = study_on("prolific", items_per_participant=1).launch()
    first, second = study.arrive().finish(), study.arrive().post(consent="no")
    for worker in (first, second):
        way_back = re.search(r'href="([^"]+/submissions/complete[^"]+)"', worker.page.html)[1]
        study.sandbox.client.get(html.unescape(way_back))
        assert listing(study).submissions[worker.id].code == worker.page.code


def test_a_visit_to_the_open_link_never_turns_commands_from_the_rehearsal(study_on):
    study = study_on("prolific").launch()
    Visitor(study.site, "me").begin()
    for command in ("stop", "pay", "status"):
        assert "--rehearsal or --live" in study.run(command, code=1).stderr
    assert "through links" in study.run("pause", "--live").stdout
    assert study.on_offer == 8
    study.run("unfreeze", "me")
    assert "rehearsal" in study.run("stop").stdout and study.on_offer == 0

    study.run("launch", "--to", "link", "--yes")
    assert "This acts on the live study" in study.run("stop").stderr
    assert "stays frozen" in study.run("unfreeze", code=1).stderr
