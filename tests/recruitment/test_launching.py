import os
import shutil
import ssl
import subprocess
import tomllib
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.recruitment.rehearsal import Sandbox
from tests.servers import free_port
from tests.visitor import Visitor
from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.launching import launch, plan_launch
from unanchor.recruitment.pricing import estimate_cost
from unanchor.recruitment.providers.mturk.recruiter import MTURK_TARIFF
from unanchor.recruitment.sandbox.mturk_market import commission
from unanchor.study.settings.recruitment import RecruitmentSettings

TOKEN = "a-token-that-must-stay-secret"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    path = tmp_path_factory.mktemp("tls") / "loopback.pem"
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    name = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *f"req -x509 {key} {name}".split(), "-keyout", path, "-out", path]
    subprocess.run(command, check=True, capture_output=True)
    return path


@pytest.fixture
def live_study(study_on, certificate, monkeypatch):
    """Served over HTTPS. The services' live addresses still lead to a closed local port."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("PROLIFIC_TOKEN", TOKEN)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", TOKEN)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    return lambda service, **keys: study_on(service, tls=tls, **keys)


@pytest.fixture
def sandbox_as_live(sandbox, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_MTURK", sandbox.url)
    monkeypatch.setenv("PROLIFIC_URL", sandbox.url)


def test_the_cost_is_shown_and_nothing_is_posted_without_a_yes(study_on, service):
    study = study_on(service, participants=20, terms={"bonus": "0.25"})
    shown = " ".join(study.run("launch", *study.launch_options, input="n\n", code=1).stdout.split())
    fees, most = {"mturk": ("7.00", "42.00"), "prolific": ("14.00", "49.00")}[service]
    assert "11.25 USD an hour Rewards 30.00 USD Bonuses 5.00 USD" in shown
    assert f"Fees and tax {fees} USD The most it can cost {most} USD" in shown
    assert study.account["posts"] == [] and not study.sandbox.world.prolific.studies

    study.launch().complete(20)
    study.pay()
    assert study.account["spent"] == Decimal(most) * 100


def test_hits_are_small_and_carry_the_papers_qualifications(study_on):
    study = study_on("mturk", participants=20).launch()
    hits = study.sandbox.world.mturk.hits.values()
    assert sorted(len(hit.assignments) for hit in hits) == [2, 9, 9]
    for hit in hits:
        locale, rate, record, repeat = hit.request["QualificationRequirements"]
        assert [each["Country"] for each in locale["LocaleValues"]] == ["US", "GB"]
        assert (rate["Comparator"], rate["IntegerValues"]) == ("GreaterThan", [95])
        assert (record["IntegerValues"], repeat["Comparator"]) == ([100], "DoesNotExist")


def test_prolifics_countries_are_found_by_label(study_on):
    study = study_on("prolific", terms={"countries": ["GB", "germny"]})
    assert 'Did you mean "Germany"?' in study.refuses_launch()
    study.edit(countries=["GB", "germany"])
    (posted,) = study.launch().sandbox.world.prolific.studies.values()
    countries, approval = posted.request["filters"]
    assert countries["selected_values"] == ["1", "4"]
    assert approval["selected_range"] == {"lower": 96, "upper": 100}


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"reward": "1.00"}, "7.50 USD an hour, under Prolific's minimum of 8.00"),
        ({"budget": "16.79"}, "can cost 16.80 USD, which is over the budget"),
        ({"budget": None}, "recruitment.budget: a launch needs it"),
        ({"public_url": "http://study.example"}, "is not HTTPS"),
        ({"public_url": f"http://127.0.0.1:{free_port()}"}, "does not answer"),
        ({"reward": "20000", "budget": "900000"}, "Add funds first"),
    ],
)
def test_a_launch_that_would_go_wrong_is_refused(study_on, terms, message):
    study = study_on("prolific", terms=terms)
    assert message in study.refuses_launch()
    assert not study.sandbox.world.prolific.studies


def test_an_address_that_reaches_something_else_is_refused(study_on):
    other = study_on("prolific", name="other")
    study = study_on("prolific", terms={"public_url": other.url})
    assert "does not reach this study" in study.refuses_launch()
    study.edit(public_url=study.sandbox.url)
    assert "not as an Unanchor study" in study.refuses_launch()


def test_a_rehearsal_needs_no_account_and_contacts_only_the_sandbox(study_on, service, monkeypatch):
    study = study_on(service, terms={"public_url": "https://study.invalid"})
    (study.folder / "consent.md").unlink()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("PROLIFIC_TOKEN", TOKEN)
    monkeypatch.setenv("http_proxy", os.environ["PROLIFIC_URL"])
    monkeypatch.setenv("no_proxy", "")
    seen, app = [], study.sandbox.app
    study.sandbox.app = lambda environ, start: seen.append(str(environ)) or app(environ, start)
    assert "was not tried" in study.run("launch", *study.launch_options, "--yes").stderr
    assert study.posted == 8 and TOKEN not in "".join(seen)


def test_only_the_plan_that_was_confirmed_is_launched(study_on):
    study = study_on("prolific")
    campaign, where = Campaign(study.store, study.folder), {"sandbox": study.sandbox.url}
    plan = plan_launch(campaign, "prolific", **where)
    study.edit(reward="2.50")
    with pytest.raises(UnanchorError, match="changed after that plan was shown"):
        launch(campaign, "prolific", plan.digest, **where)
    assert study.posted == 0


@pytest.mark.parametrize(
    ("service", "call"),
    [("mturk", "CreateHIT"), ("mturk", "CreateQualificationType"), ("prolific", "POST /api/v1/st")],
)
def test_lost_replies_post_nothing_twice(study_on, service, call):
    study = study_on(service, participants=12)
    study.sandbox.fail(call, "lost", times=3)
    assert study.launch().launch().on_offer == 12
    world = study.sandbox.world
    assert len(world.prolific.studies) + len(world.mturk.qualifications) == 1


def test_a_hit_that_was_never_noted_is_used_even_after_its_token_has_expired(study_on, monkeypatch):
    study = study_on("mturk", participants=12)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("unanchor.recruitment.providers.mturk.recruiter.note_hit", lambda *_: 1 / 0)
        study.launch()
    assert study.complete()[0].page.code
    study.sandbox.wait(25 * 60)
    assert "never posted" in study.status()["notes"][0]
    assert study.launch().posted == 12


def test_a_new_rehearsal_replaces_the_last(backend, study_on, cleanup):
    study = study_on("mturk").launch()
    study.complete()
    study.pay()
    study.service = "prolific"
    assert "replaces" in study.run("launch", *study.launch_options, "--yes").stderr
    assert study.people() == {} and study.status()["spend"]["paid"] == "0.00"
    assert study.sandbox.accounts()["mturk"]["posts"][0]["free"] == 0
    study.complete()
    study.sandbox.app = cleanup.enter_context(Sandbox()).app  # as after a restart
    assert "launch" in study.run("status", code=1).stderr
    assert study.launch().on_offer == 8


def test_a_live_launch_freezes_closes_the_open_link_and_ignores_the_rehearsal(
    live_study, sandbox_as_live, service
):
    study = live_study(service, participants=2)
    options = ("--sandbox", study.sandbox.url, "--public-url", "https://study.invalid", "--yes")
    study.run("launch", "--to", service, *options)
    study.complete(2)
    study.pay()
    assert study.store.study().frozen_at is None
    assert Visitor(study.site, "someone").page.reason is None

    outputs = [study.run("launch", "--to", service, "--yes").output]
    assert study.store.study().frozen_at
    assert Visitor(study.site, "someone").page.reason == "closed"
    assert [study.status()[key] for key in ("mode", "complete")] == ["live", 0]
    assert study.status()["spend"]["paid"] == "0.00"
    workers = [study.arrive().finish() for _ in range(2)]
    conditions = {study.people()[worker.id].condition for worker in workers}
    assert conditions == {"random", "heuristic"}
    way_back = {
        "mturk": 'action="https://www.mturk.com/mturk/externalSubmit"',
        "prolific": f"https://app.prolific.com/submissions/complete?cc={workers[0].page.code}",
    }
    assert way_back[service] in workers[0].page.html

    workers[0].submit()
    study.edit(service_site="https://moved.example", reward="3.00")
    outputs += [study.pay().output, study.run("launch", "--to", service, "--yes", code=1).output]
    assert "cannot change: reward" in outputs[-1] and study.paid[workers[0].id] == [150]
    assert "https://moved.example/" in workers[1].open().page.html
    outputs += [study.site.get("/healthz").text, workers[1].page.html]
    assert TOKEN not in "".join(outputs)
    assert not any(TOKEN.encode() in file.read_bytes() for file in study.folder.glob("study.*"))


def test_a_live_launch_refuses_the_template_plain_http_and_another_currency(
    live_study, sandbox_as_live
):
    study = live_study("prolific", terms={"currency": "GBP"})
    refusal = study.run("launch", "--to", "prolific", "--yes", code=1).stderr
    assert "is GBP, but this Prolific workspace pays in USD" in refusal
    (study.folder / "consent.md").unlink()
    study.edit(public_url=study.url.replace("https", "http"))
    refusal = study.run("launch", "--to", "prolific", "--yes", code=1).stderr
    assert "still the template" in refusal and "is not HTTPS" in refusal
    assert study.store.study().frozen_at is None


def test_a_server_that_cannot_check_arrivals_is_not_launched(live_study, monkeypatch):
    study = live_study("prolific")
    monkeypatch.delenv("PROLIFIC_TOKEN")
    refusal = study.run("launch", "--to", "prolific", "--yes", code=1).stderr
    assert "Restart `unanchor serve` with PROLIFIC_TOKEN set" in refusal


def test_a_server_with_the_wrong_token_is_not_launched(live_study, sandbox_as_live, monkeypatch):
    study = live_study("prolific")
    app, market = study.sandbox.app, study.sandbox.world.prolific

    def refusal_if_the_server_has(owner, name, value):
        """The server asks first, and the command after it."""
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, value)

            def answer_once(environ, start):
                reply = app(environ, start)
                patch.undo()
                return reply

            patch.setattr(study.sandbox, "app", answer_once)
            return study.run("launch", "--to", "prolific", "--yes", code=1).stderr

    assert "does not accept the token" in refusal_if_the_server_has(market.habits, "token", "other")
    assert "another account" in refusal_if_the_server_has(market, "workspace", "other")
    calls = study.sandbox.accounts()["calls"]
    assert "account" not in study.site.get("/healthz?service=prolific&proof=guess").json()
    assert study.sandbox.accounts()["calls"] == calls and not market.studies


def test_a_restored_copy_is_not_launched_on_the_originals_server(study_on, run, tmp_path):
    study = study_on("prolific")
    study.run("backup", "--out", tmp_path / "backup.zip")
    run("restore", tmp_path / "backup.zip", tmp_path / "restored")
    refusal = run("launch", tmp_path / "restored", *study.launch_options, "--yes", code=1).stderr
    assert "reaches another copy of this study" in refusal


def test_a_live_mturk_launch_that_gets_no_answer_points_to_prolific(live_study):
    study = live_study("mturk")
    refusal = study.run("launch", "--to", "mturk", "--yes", code=1).stderr
    assert f"Cannot reach MTurk at {os.environ['AWS_ENDPOINT_URL_MTURK']}" in refusal
    assert "closed Mechanical Turk on 2026-09-30" in refusal and "--to prolific" in refusal
    assert study.store.study().frozen_at is None


@given(st.integers(1, 100_000))
def test_mturks_fee_agrees_with_the_sandboxs_own_arithmetic(cents):
    assert MTURK_TARIFF.fee(Decimal(cents) / 100) * 100 == commission(cents, 20)


def test_an_estimate_needs_no_service():
    assert estimate_cost(100, RecruitmentSettings()) is None
    cost = estimate_cost(100, RecruitmentSettings(reward=1.1, bonus="0.20", fee_percent=20))
    assert (cost.rewards, cost.bonuses, cost.fees, cost.total) == (110, 20, 26, 156)


def test_the_service_itself_keeps_a_pilots_people_out_of_the_main_study(
    live_study, sandbox_as_live, service, run, tmp_path
):
    pilot = live_study(service, name="pilot", participants=1)
    pilot.run("launch", "--to", service, "--yes")
    (veteran,) = pilot.complete()
    run("new", tmp_path / "main", "--from", pilot.folder)
    carried = tomllib.loads((tmp_path / "main/study.toml").read_text())["recruitment"]
    main = live_study(service, name="main", terms=carried | {"public_url": None})
    main.run("launch", "--to", service, "--public-url", main.url, "--yes")
    with pytest.raises(AssertionError, match=r"qualifications|not eligible"):
        main.arrive(veteran.id)
    assert main.arrive("A1" if service == "mturk" else "a" * 24).finish().page.code


def test_without_a_terminal_nothing_is_posted_and_the_error_names_yes(study_on):
    study = study_on("prolific")
    assert "add --yes" in study.run("launch", *study.launch_options, input="", code=1).stderr
    assert "--yes" not in study.run("launch", *study.launch_options, input="n\n", code=1).stderr
    assert study.posted == 0


def test_a_reward_edited_after_the_launch_is_said_to_have_no_effect(study_on):
    study = study_on("prolific").launch()
    (worker,) = study.complete()
    study.edit(budget="150.00")
    assert study.status()["notes"] == []
    study.edit(reward="2.00")
    for command in (["status"], ["extend", "--yes"], ["pay", "--yes"]):
        assert "The edit to reward has no effect" in study.run(*command).stderr
    assert study.paid == {worker.id: [150]}


def test_a_sandbox_that_is_not_running_is_named(study_on, service):
    study = study_on(service)
    with Sandbox() as gone:
        launching = ["launch", "--to", service, "--sandbox", gone.url, "--yes"]
        absent = f"http://127.0.0.1:{free_port()}"
        refused = study.run("launch", "--to", service, "--sandbox", absent, code=1)
        assert f"Is `unanchor sandbox` running at {absent}?" in refused.stderr
        study.run(*launching)
    for command in ("status", "pause"):
        assert "Is `unanchor sandbox` running" in study.run(command, code=1).stderr
