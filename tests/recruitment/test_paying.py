import csv
from dataclasses import replace
from decimal import Decimal

import pytest

from tests.recruitment.rehearsal import QUIZ, ids
from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.pay_request import PayRequest
from unanchor.recruitment.paying import pay, plan_payment
from unanchor.recruitment.providers import calls
from unanchor.recruitment.spending import may_be_owed
from unanchor.store import schema
from unanchor.store.ledger import Payment, read_payments, write_payment

REASON = "Each answer came in under a second, which is too fast to have read the text. " * 2
ALWAYS = 1000
RESTORED_LONG_AGO = {"at": 1, "actor": "command", "action": "restore", "detail": ""}


def owed(study):
    with study.store.read() as connection:
        owed = may_be_owed(connection, "sandbox")
    return {name for name, row in study.people().items() if row.id in owed}


def test_nothing_is_paid_without_a_yes(study_on, service):
    study = study_on(service).launch()
    (worker,) = study.complete()
    shown = study.run("pay", "--bonus", "0.50", input="n\n", code=1).stdout
    assert worker.id in shown and "2, of 2.00 USD together" in shown
    assert study.paid == {}


def test_only_the_confirmed_lines_are_paid(study_on):
    study = study_on("prolific").launch()
    campaign = Campaign(study.store, study.folder)
    (first,) = study.complete()
    plan = plan_payment(campaign, PayRequest(bonus=Decimal("0.50")))
    study.complete()
    pay(campaign, PayRequest(bonus=Decimal("5.00")), plan.digest)
    assert study.paid == {first.id: [150]}


def test_the_database_allows_one_payment_for_each_person_and_purpose(backend, study_on):
    store = study_on("link").store
    payment = Payment("live", "someone", "bonus", "bonus", "sending", 50, 10, "USD")
    with store.write() as connection:
        write_payment(connection, payment)
    with pytest.raises(RuntimeError, match=r"(?i)unique constraint"), store.write() as connection:
        write_payment(connection, payment._replace(cents=60))


def test_bonuses_flat_and_from_a_file_are_paid_once_each(study_on, service, tmp_path):
    study = study_on(service, terms={"bonus": "0.30"}).launch()
    first, second = study.complete(2)
    listed = tmp_path / "bonuses.csv"
    listed.write_text(
        f"Participant;Bonus\n{first.id};0,30\n{study.people()[second.id].pseudonym};2"
    )
    study.pay("--bonuses", listed)
    assert "2 people already have this bonus" in study.pay("--bonuses", listed).stderr
    assert study.paid == {first.id: [30, 30, 150], second.id: [30, 150, 200]}
    study.sandbox.wait(1)
    for _ in range(2):
        study.pay("--bonus", "0.30", "--label", "thanks")
    assert study.paid == {first.id: [30, 30, 30, 150], second.id: [30, 30, 150, 200]}
    study.sandbox.wait(1)
    assert Decimal(study.status()["spend"]["paid"]) * 100 == study.account["spent"]


def test_a_faulty_list_of_bonuses_pays_nobody(study_on, tmp_path):
    study = study_on("mturk").launch()
    (worker,), listed = study.complete(), tmp_path / "bonuses.csv"
    for rows, message in {
        f"{worker.id},0.333": "not an amount",
        f"{worker.id},-1": "not an amount",
        f"{worker.id},": "not an amount",
        f"{worker.id},1\n{worker.id},1": "listed twice",
        f"{worker.id},1\nASTRANGER,1": 'Nobody in this study has the id "ASTRANGER"',
    }.items():
        listed.write_text(f"participant,bonus\n{rows}\n")
        assert message in study.pay("--bonuses", listed, code=1).stderr
    assert "two decimals" in study.pay("--bonus", "1e99", code=1).stderr
    assert study.paid == {}


def test_bonuses_over_the_budget_are_held_while_rewards_are_paid(study_on, service):
    study = study_on(service, participants=4, terms={"budget": "9.50"}).launch()
    people = study.complete(2)
    assert "so none of them gets it" in study.pay("--bonus", "1.00", code=1).stderr
    assert study.paid == {worker.id: [150] for worker in people}
    study.run("stop")  # the places that stay empty no longer count
    study.pay("--bonus", "1.00")
    assert study.paid == {worker.id: [100, 150] for worker in people}
    study.edit(budget="9.00")
    assert "over the budget" in study.run("extend", "--yes", code=1).stderr


@pytest.mark.parametrize(("page", "people"), [(20, 20), (20, 21), (20, 40)])
def test_every_page_of_prolifics_submissions_is_read(study_on, monkeypatch, page, people):
    monkeypatch.setattr("unanchor.recruitment.sandbox.prolific_api.LARGEST_PAGE", page)
    study = study_on("prolific", participants=people).launch()
    market = study.sandbox.world.prolific
    (posted,) = market.studies.values()
    for _ in range(people):
        market.complete(market.start(posted, study.new_id()), "")
    assert len(study.status()["unfinished"]) == people


def test_every_page_of_mturks_assignments_is_paid(study_on, monkeypatch):
    monkeypatch.setattr("unanchor.recruitment.providers.mturk.client.PAGE_SIZE", 2)
    study = study_on("mturk", items_per_participant=1).launch()
    people = study.complete(5)
    study.pay("--bonus", "0.10")
    assert study.paid == {worker.id: [10, 150] for worker in people}


def test_a_command_that_cannot_wait_for_another_says_so(backend, study_on):
    study = study_on("link")
    campaign = Campaign(study.store, study.folder, patience=0)
    with campaign.alone(), pytest.raises(UnanchorError, match="Another command"):
        plan_payment(campaign, PayRequest())
    assert plan_payment(replace(campaign, patience=60), PayRequest()).lines == []


def test_one_persons_failure_stops_nobody_else_and_is_not_recorded_as_paid(study_on, service):
    study = study_on(service).launch()
    first, *others = study.complete(3)
    approval = "ApproveAssignment" if service == "mturk" else "/transition/"
    study.sandbox.fail(approval, "error", times=calls.COMMAND.attempts)
    assert first.id in study.pay(code=1).stderr
    assert study.paid.keys() == {worker.id for worker in others}
    assert ids(study.status()["unpaid"]) == owed(study) == {first.id}
    study.pay()
    assert study.paid[first.id] == [150]


def test_a_service_that_has_gone_down_is_not_called_for_everyone(study_on):
    study = study_on("prolific").launch()
    study.complete(7)
    study.sandbox.fail("/transition/", "throttle", times=ALWAYS)
    assert study.pay(code=1).stderr.count("Not tried") == 2


def test_a_reused_assignment_id_pays_the_worker_whom_mturk_names(study_on):
    study = study_on("mturk", terms={"bonus": "0.50"}).launch()
    first = study.arrive().finish().give_back()
    (second,) = study.complete()
    assert first.query["assignmentId"] == second.query["assignmentId"]
    study.pay()
    assert study.paid == {second.id: [50, 150]}
    assert ids(study.status()["unpaid"]) == {first.id}


def test_a_submission_overrides_an_earlier_return(study_on):
    study = study_on("mturk").launch()
    study.sandbox.fail("AssociateQualification", "error", times=calls.PARTICIPANT_WAITING.attempts)
    worker = study.arrive().finish().give_back()
    assert study.status()["complete"] == 0 and study.holders() == {}
    study.arrive(worker.id).submit()
    study.pay()
    assert study.paid == {worker.id: [150]} and study.holders() == {0: worker.id}
    (mark,) = study.sandbox.world.mturk.qualifications.values()
    assert worker.id in mark.scores


def test_mturk_workers_who_could_not_submit_are_compensated_by_a_hit_of_their_own(study_on):
    study = study_on("mturk", terms={"bonus": "0.25"}).launch()
    finisher = study.arrive().finish()
    leaver = study.arrive().begin().answer().answer().post(withdraw="yes").give_back()
    study.run("stop")
    study.sandbox.wait(31)
    assert study.pay().stdout.count("--compensate") == 3 and study.posted == 8
    study.sandbox.fail("CreateHIT", "lost")
    for _ in range(2):
        study.pay("--compensate")
    assert study.on_offer == 3 and owed(study) == {finisher.id, leaver.id}

    market = study.sandbox.world.mturk
    for hit in list(market.hits.values())[1:]:
        (worker,) = [
            each for each in (finisher.id, leaver.id, "AOTHER") if market.qualifies(each, hit)
        ]
        market.submit({"assignmentId": market.accept(hit, worker).id, "claim": "yes"})
    study.pay("--compensate")
    assert study.paid == {finisher.id: [25, 150], leaver.id: [75]} and owed(study) == set()
    assert Decimal(study.status()["spend"]["paid"]) * 100 == study.account["spent"]


def test_those_who_did_not_finish_on_prolific_are_paid_pro_rata(study_on):
    study = study_on("prolific", quiz=QUIZ).launch()

    def starter():
        return study.arrive().begin().post(q_q1="1")

    screened = study.arrive().begin().post(q_q1="2").submit()
    withdrew = starter().answer().answer().post(withdraw="yes").submit().give_back()
    cut_off, idle = starter().answer(), starter()
    declined = study.arrive().post(consent="no").give_back()
    study.sandbox.wait(25 * 60)
    working = starter().answer()
    assert "screened out: once they have returned it" in study.pay().stdout
    assert study.paid == {withdrew.id: [75], cut_off.id: [38]}
    screened.give_back()
    study.pay()
    assert study.paid[screened.id] == [19]
    study.sandbox.wait(1)
    study.status()
    assert not {idle.id, declined.id, working.id} & study.paid.keys()
    assert working.id in owed(study) and not {screened.id, cut_off.id, declined.id} & owed(study)


def test_work_submitted_unfinished_waits_for_the_researchers_word(study_on, service):
    study = study_on(service, participants=3).launch()
    kept, refused = (study.arrive().begin().answer().submit() for _ in range(2))
    stranger = study.arrive().submit()
    assert ids(study.status()["unfinished"]) == {kept.id, refused.id, stranger.id}
    study.pay()
    assert study.paid == {}
    assert "needs a reason" in study.pay("--reject", refused.id, " ", code=1).stderr
    for _ in range(2):
        study.pay("--approve", kept.id, "--reject", refused.id, REASON)
    assert study.paid == {kept.id: [150]} and owed(study) == set()
    assert "no submission that is awaiting" in study.pay("--approve", refused.id, code=1).stderr

    study.sandbox.wait(31 * 24 * 60)
    status = study.status()
    assert Decimal(status["spend"]["paid"]) * 100 == study.account["spent"]
    assert status["shortfall"] == {"mturk": 3, "prolific": 2}[service]
    assert study.launch().posted == 3
    study.run("extend", "--yes")
    assert study.status()["shortfall"] == 0


def test_a_rejected_finishers_place_is_offered_again(study_on):
    study = study_on("prolific", participants=2).launch()
    good, bad = study.complete(2)
    study.pay("--reject", bad.id, REASON, "--bonus", "0.10")
    assert study.paid == {good.id: [10, 150]} and study.people()[bad.id].excluded_at
    (newcomer,) = study.complete()
    assert study.holders() == {0: good.id, 1: newcomer.id} and study.posted == 2


def test_a_study_that_was_stopped_on_prolifics_site_is_not_restarted(study_on):
    study = study_on("prolific", participants=2).launch()
    study.complete()
    stop = f"/api/v1/studies/{study.account['posts'][0]['id']}/transition/"
    study.sandbox.client.post(stop, json={"action": "STOP"}, headers={"Authorization": "Token a"})
    assert "not offering" in study.status()["notes"][0] and study.on_offer == 0


def test_a_lost_prolific_bonus_is_uncertain_until_it_shows(study_on):
    study = study_on("prolific", terms={"bonus": "0.50"}).launch()
    (worker,) = study.complete()
    study.sandbox.fail("/pay/", "lost")
    assert "uncertain" in study.pay(code=1).stderr
    study.pay()
    assert ids(study.status()["uncertain"]) == owed(study) == {worker.id}
    study.sandbox.wait(1)
    assert study.status()["uncertain"] == [] and study.paid == {worker.id: [50, 150]}


def test_the_researcher_settles_a_bonus_that_never_shows(study_on):
    study = study_on("prolific", terms={"bonus": "0.50"}).launch()
    first, second = study.complete(2)
    study.sandbox.fail("/pay/", "error", times=2)
    study.pay(code=1)
    study.sandbox.wait(60)
    study.pay("--waive", "all", "--mark-paid", "all", code=1)
    assert ids(study.status()["uncertain"]) == {first.id, second.id}
    study.pay("--mark-unpaid", first.id, "--mark-paid", second.id)
    study.pay()
    study.sandbox.wait(1)
    study.status()
    assert study.paid == {first.id: [50, 150], second.id: [150]} and owed(study) == set()


def test_a_ledger_restored_from_before_a_payment_does_not_pay_again(study_on, service):
    study = study_on(service, terms={"bonus": "0.50"}).launch()
    (worker,) = study.complete()
    study.pay()
    with study.store.write() as connection:
        connection.execute(schema.metadata.tables["payments"].delete())
        connection.execute(schema.audit.insert(), RESTORED_LONG_AGO)
    study.sandbox.wait(25 * 60)
    study.pay()
    assert study.paid == {worker.id: [50, 150]} and owed(study) == set()


def test_the_ledger_and_the_audit_trail_hold_no_recruiter_id(study_on, service):
    study = study_on(service, terms={"bonus": "0.50"}).launch()
    good, bad = study.complete(2)
    study.pay("--reject", bad.id, REASON)
    with study.store.read() as connection:
        tables = [schema.metadata.tables[name] for name in ("launches", "batches", "payments")]
        rows = str([connection.execute(table.select()).all() for table in (*tables, schema.audit)])
        assert len(read_payments(connection, "sandbox")) == 3
    secrets = [(each.worker_id, each.submission_id) for each in study.people().values()]
    assert good.id in secrets[0] and not any(text in rows for pair in secrets for text in pair)


def test_on_links_the_researcher_gets_a_list_and_nothing_is_marked_by_default(study_on, tmp_path):
    study = study_on("link", terms={"pay_unfinished": False})
    finisher = study.arrive("=1+1").finish()
    leaver = study.arrive("007").begin().answer().post(withdraw="yes")
    assert "Pay these yourself" in study.pay().stdout
    study.run("pay", "--out", tmp_path / "owed.csv")
    rows = list(csv.DictReader((tmp_path / "owed.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["participant"], row["amount"]) for row in rows] == [
        ("'=1+1", "1.50"),
        ("007", "0.38"),
    ]
    assert ids(study.status()["unpaid"]) == {finisher.id}
    study.pay("--mark-paid", finisher.id, "--waive", leaver.id)
    assert study.status()["spend"]["paid"] == "1.50"
    assert "nothing to pay" in study.pay().stdout


def test_a_restored_copy_does_not_repeat_a_bonus_that_prolific_does_not_show_yet(
    study_on, run, tmp_path, monkeypatch
):
    lag = "unanchor.recruitment.providers.prolific.recruiter.SECONDS_IN_THE_SANDBOX"
    study = study_on("prolific", terms={"bonus": "0.50"}).launch()
    (early,) = study.complete()
    study.run("backup", "--out", tmp_path / "backup.zip")
    study.pay()
    run("restore", tmp_path / "backup.zip", copy := tmp_path / "copy")
    monkeypatch.setattr(lag, 3600)
    assert "just restored" in run("pay", copy, "--yes").stdout
    assert study.paid == {early.id: [50, 150]}

    study.sandbox.wait(60)
    monkeypatch.setattr(lag, 0)
    run("pay", copy, "--yes", "--bonus", "0.20", "--label", "thanks")
    assert study.paid == {early.id: [20, 50, 150]}


@pytest.mark.parametrize("mark", ["--mark-paid", "--waive"])
def test_all_leaves_out_whoever_finished_after_the_list_was_written(study_on, tmp_path, mark):
    study = study_on("link")
    study.complete()
    slow = study.arrive().begin()
    study.run("pay", "--out", tmp_path / "first.csv")
    slow.finish()
    (late,) = study.complete()
    for _ in range(2):
        assert "not on your last list" in study.pay(mark, "all").stdout
        assert ids(study.status()["unpaid"]) == {slow.id, late.id}
    study.pay(mark, "all", mark, slow.id)
    assert ids(study.status()["unpaid"]) == {late.id}
    study.run("pay", "--out", tmp_path / "second.csv")
    study.pay(mark, "all")
    assert study.status()["unpaid"] == []


def test_the_plan_explains_a_bonus_that_waits_before_it_asks(study_on):
    study = study_on("prolific").launch()
    study.complete()
    assert "needs a budget of" in study.run("pay", "--bonus", "500", input="n\n", code=1).stderr
    slow = study.arrive().finish()
    assert "is not remembered" in study.pay("--bonus", "0.25").stderr
    slow.submit()
    assert "is not remembered" not in study.pay("--bonus", "0.25").stderr
    assert list(study.paid.values()) == [[25, 150]] * 2


def test_mturk_neither_suggests_nor_plans_a_return(study_on):
    study = study_on("mturk").launch()
    worker = study.arrive().begin().submit()
    assert "--approve or --reject" in study.pay().stdout
    refused = study.pay("--ask-return", worker.id, code=1)
    assert "Only on Prolific" in refused.stderr and not refused.stdout


def test_ctrl_c_while_paying_says_that_some_were_paid(study_on, monkeypatch):
    def interrupt(*_arguments):
        raise KeyboardInterrupt

    study = study_on("prolific").launch()
    first, second = study.complete(2)
    with monkeypatch.context() as patch:
        patch.setattr("rich.progress.Progress.advance", interrupt)
        assert "may have been paid" in study.pay(code=1).stderr
    assert len(study.paid) == 1
    study.pay()
    assert study.paid == {first.id: [150], second.id: [150]}
