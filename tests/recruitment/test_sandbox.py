"""The stand-in is as strict as the services, as plain boto3 and plain HTTP find it."""

import ast
from pathlib import Path

import boto3
import httpx
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, HTTPClientError

from unanchor.recruitment import sandbox as package

QUESTION = (
    '<ExternalQuestion xmlns="http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/'
    '2006-07-14/ExternalQuestion.xsd"><ExternalURL>{}</ExternalURL>'
    "<FrameHeight>0</FrameHeight></ExternalQuestion>"
)
HIT = {
    "Title": "A task",
    "Description": "About it",
    "Reward": "1.00",
    "LifetimeInSeconds": 7200,
    "AssignmentDurationInSeconds": 600,
    "Question": QUESTION.format("https://task.example/?a=1&amp;b=2"),
}
DRAFT = {
    "name": "A study",
    "description": "About it",
    "external_study_url": "https://task.example/?s={{%SESSION_ID%}}",
    "prolific_id_option": "url_parameters",
    "total_available_places": 40,
    "estimated_completion_time": 4,
    "reward": 100,
    "completion_codes": [{"code": "OK", "code_type": "COMPLETED", "actions": []}],
}


@pytest.fixture(scope="module")
def aws():
    return boto3.Session("dummy", "dummy", region_name="us-east-1")


@pytest.fixture
def mturk(aws, sandbox):
    config = Config(retries={"total_max_attempts": 1}, proxies={})
    return aws.client("mturk", endpoint_url=sandbox.url, config=config)


@pytest.fixture
def prolific(sandbox):
    return httpx.Client(
        transport=httpx.WSGITransport(sandbox),
        base_url=f"{sandbox.url}/api/v1/",
        headers={"Authorization": "Token any"},
    )


def turk_error(call, **parameters):
    with pytest.raises(ClientError) as caught:
        call(**parameters)
    return caught.value.response.get("TurkErrorCode") or caught.value.response["Error"]["Code"]


def test_the_sandbox_imports_nothing_from_the_clients():
    for file in Path(package.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("unanchor"):
                assert node.module.startswith(package.__name__), file


def test_mturk_enforces_the_limits_that_boto3_does_not(mturk):
    locale = {"QualificationTypeId": "00000000000000000071", "Comparator": "In"}
    for wrong in (
        {"Reward": "0.30000000000000004"},
        {"Title": "x" * 129},
        {"UniqueRequestToken": "x" * 80},
        {"AssignmentDurationInSeconds": 29},
        {"Question": QUESTION.format("http://task.example/")},
        {"Question": QUESTION.format("https://task.example/?a=1&b=2")},
        {"QualificationRequirements": [locale | {"LocaleValues": [{"Country": "UK"}]}]},
    ):
        assert turk_error(mturk.create_hit, **HIT | wrong).endswith("InvalidParameterValue")
    assert turk_error(mturk.create_hit, **HIT | {"Reward": "99999"}).endswith("InsufficientFunds")


def test_mturk_repeats_are_errors_and_large_hits_cost_more(mturk, sandbox):
    small = mturk.create_hit(**HIT, MaxAssignments=9, UniqueRequestToken="t")["HIT"]["HITId"]
    assert turk_error(mturk.create_hit, **HIT, UniqueRequestToken="t").endswith("HitAlreadyExists")
    extend = mturk.create_additional_assignments_for_hit
    assert turk_error(extend, HITId=small, NumberOfAdditionalAssignments=1).endswith("Increase")
    mturk.create_hit(**HIT, MaxAssignments=10)
    assert mturk.get_account_balance()["AvailableBalance"] == f"{100_000 - 10.8 - 14:.2f}"
    sandbox.wait(25 * 60)
    assert mturk.create_hit(**HIT, UniqueRequestToken="t")["HIT"]["HITId"] != small


def test_mturk_lists_come_in_tens_and_end_with_an_empty_page(mturk):
    for _ in range(11):
        mturk.create_hit(**HIT)
    pages = mturk.get_paginator("list_hits").paginate()
    assert [page["NumResults"] for page in pages] == [10, 1, 0]


def test_mturk_assignments_follow_the_state_rules(mturk, sandbox):
    hit, market = mturk.create_hit(**HIT)["HIT"]["HITId"], sandbox.world.mturk
    one = {"AssignmentId": market.accept(market.hits[hit], "A1").id}
    assert turk_error(mturk.get_assignment, **one).endswith("AssignmentDoesNotExist")
    mturk.update_expiration_for_hit(HITId=hit, ExpireAt=0)
    form = {"assignmentId": one["AssignmentId"]}
    for refused in (form, {"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE", "a": "1"}):
        assert sandbox.client.post("/mturk/externalSubmit", data=refused).status_code == 409
    sandbox.client.post("/mturk/externalSubmit", data=form | {"a": "<1>"}).raise_for_status()
    assert "<FreeText>&lt;1&gt;<" in mturk.get_assignment(**one)["Assignment"]["Answer"]
    mturk.reject_assignment(**one, RequesterFeedback="No.")
    assert turk_error(mturk.approve_assignment, **one).endswith("InvalidAssignmentState")
    mturk.approve_assignment(**one, OverrideRejection=True)
    bonus = one | {"BonusAmount": "0.5", "Reason": "Thanks", "WorkerId": "A1"}
    assert turk_error(mturk.send_bonus, **bonus | {"WorkerId": "A2"})
    mturk.send_bonus(**bonus, UniqueRequestToken="b")
    assert turk_error(mturk.send_bonus, **bonus, UniqueRequestToken="b").endswith("DuplicateCall")
    assert sandbox.accounts()["mturk"]["spent"] == 120 + 60


def test_faults_come_in_each_services_shape_and_only_a_lost_reply_acts(mturk, prolific, sandbox):
    for fault, code, status in (
        ("throttle", "ThrottlingException", 429),
        ("error", "AWS.ServiceUnavailable", 500),
    ):
        sandbox.fail(rate=1, kinds=[fault])
        assert turk_error(mturk.create_hit, **HIT) == code
        assert prolific.post("studies/", json=DRAFT).json()["status"] == status
        assert prolific.get("filters/").json()["error"]["status"] == status
    assert not sandbox.world.mturk.hits and not sandbox.world.prolific.studies
    sandbox.fail("CreateHIT", "lost")
    with pytest.raises(HTTPClientError):
        mturk.create_hit(**HIT)
    assert mturk.list_hits()["NumResults"] == 1


def test_prolific_enforces_its_limits(prolific, sandbox):
    assert sandbox.client.get("/api/v1/filters/").status_code == 401
    country = {"filter_id": "current-country-of-residence", "selected_values": ["GB"]}
    for wrong in (
        {"reward": 53},
        {"reward": 1.5},
        {"maximum_allowed_time": 13},
        {"filters": [country]},
        {"completion_codes": DRAFT["completion_codes"] * 2},
        {"eligibility_requirements": []},
    ):
        error = prolific.post("studies/", json=DRAFT | wrong).json()
        assert (error["status"], error.keys()) == (400, {"status", "error_code", "title", "detail"})


def test_prolific_follows_its_state_rules_pages_by_twenty_and_pays_a_batch_twice(prolific, sandbox):
    study = prolific.post("studies/", json=DRAFT).json()["id"]

    def status(path, method="POST", **body):
        return prolific.request(method, path, json=body).status_code

    move = f"studies/{study}/transition/"
    assert [status(move, action=each) for each in ("PAUSE", "PUBLISH", "PUBLISH")] == [
        400,
        200,
        400,
    ]
    assert status(f"studies/{study}/", "PATCH", total_available_places=39) == 400
    assert status(f"studies/{study}/", "PATCH", reward=200) == 400
    market = sandbox.world.prolific
    first, *_ = [market.start(market.studies[study], f"{n:024x}") for n in range(40)]
    pages = [prolific.get("submissions/", params={"study": study, "page": n}) for n in (1, 2, 3)]
    assert [len(page.json().get("results", [])) for page in pages] == [20, 20, 0]
    assert pages[2].status_code == 404

    review = f"submissions/{first.id}/transition/"
    assert status(review, action="APPROVE") == 400
    market.complete(first, "OK")
    assert status(review, action="REJECT", message="Short.", rejection_category="OTHER") == 400
    assert [status(review, action="APPROVE") for _ in range(2)] == [200, 200]
    bonuses = {"study_id": study, "csv_bonuses": f"{first.id},30"}
    assert (
        status("submissions/bonus-payments/", **bonuses | {"csv_bonuses": "f" * 24 + ",1"}) == 400
    )
    batch = prolific.post("submissions/bonus-payments/", json=bonuses).json()
    assert [status(f"bulk-bonus-payments/{batch['id']}/pay/") for _ in range(2)] == [202, 202]
    assert prolific.get(f"submissions/{first.id}/").json()["bonus_payments"] == []
    sandbox.wait(1)
    assert prolific.get(f"submissions/{first.id}/").json()["bonus_payments"] == [3000, 3000]
    assert len(sandbox.accounts()["prolific"]["payments"]) == 3
