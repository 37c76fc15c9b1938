"""Nobody gets more than they earned, or less, whatever comes second. The reward is 1.50."""

import shutil
import subprocess
from decimal import Decimal

from alembic import command
from alembic.config import Config
from sqlalchemy import text, update

from tests.recruitment.rehearsal import ids
from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.pay_request import PayRequest
from unanchor.recruitment.paying import pay, plan_payment
from unanchor.recruitment.providers.prolific.client import ProlificService
from unanchor.store import schema
from unanchor.store.database import Database
from unanchor.store.ledger import read_payments
from unanchor.store.location import database_url

DAY = 24 * 60
LAG = "unanchor.recruitment.providers.prolific.recruiter.SECONDS_IN_THE_SANDBOX"


def answers(study, count):
    worker = study.arrive().begin()
    for _ in range(count):
        worker.answer()
    return worker


def test_a_part_payment_is_held_while_a_late_submission_could_repeat_it(study_on):
    study = study_on("prolific").launch()
    returns, stays_away = answers(study, 3), answers(study, 3)
    study.sandbox.wait(31)
    assert study.pay().stdout.count("a late submission would be paid as well (--release)") == 2
    returns.finish().submit()
    study.sandbox.wait(22 * DAY)
    study.pay()
    assert study.paid == {returns.id: [150], stays_away.id: [113]}


def test_someone_part_paid_who_then_finishes_gets_the_rest_and_is_asked_to_return(
    study_on, monkeypatch
):
    reasons, ask = [], ProlificService.request_return
    monkeypatch.setattr(
        ProlificService, "request_return", lambda *given: (reasons.append(given[-1]), ask(*given))
    )
    study = study_on("prolific").launch()
    obliging, deaf = answers(study, 3), answers(study, 3)
    study.sandbox.wait(31)
    study.pay("--release", "all")
    for worker in (obliging, deaf):
        page = worker.finish().page
        assert "do not submit" in page.html and "hand-back" not in page.html
        worker.submit()
    assert ids(study.status()["overpaid"]) == {obliging.id, deaf.id}
    for _ in range(2):
        study.pay("--approve", deaf.id)
    assert study.paid == {obliging.id: [37, 113], deaf.id: [37, 113]}
    assert [reason[:23] for reason in reasons] == ["Thank you for finishing"] * 2

    obliging.give_back()
    study.sandbox.wait(22 * DAY)
    study.edit(bonus="0.25")
    study.pay()
    (warning,) = study.status()["overpaid"]
    assert (warning["worker_id"], warning["detail"][:8]) == (deaf.id, "1.25 USD")
    assert (study.total(obliging), study.total(deaf)) == (175, 300)


def test_a_finisher_who_timed_out_is_completed_and_one_who_returned_gets_a_bonus(study_on):
    study = study_on("prolific", participants=2, terms={"budget": "4.20"}).launch()
    late, returned = study.arrive().finish(), study.arrive().finish()
    assert "once they have submitted" in study.pay().stdout
    returned.give_back()
    study.sandbox.wait(31)
    study.run("stop")
    study.pay()
    study.sandbox.wait(22 * DAY)
    study.pay()
    assert study.account["payments"] == [[late.id, "reward", 150], [returned.id, "bonus", 150]]
    status = study.status()
    assert (status["complete"], status["unpaid"], status["spend"]["committed"]) == (2, [], "4.20")


def test_where_completing_is_refused_the_reward_is_held_and_then_paid_as_a_bonus(study_on):
    study = study_on("prolific").launch()
    study.sandbox.habits(allows_complete=False)
    submits, stays_away = study.arrive().finish(), study.arrive().finish()
    study.sandbox.wait(31)
    assert "pays the reward as a bonus" in study.pay(code=1).stderr
    assert "held for 24 hours" in study.pay().stdout and study.paid == {}
    submits.submit()
    study.sandbox.wait(22 * DAY)
    study.pay()
    assert study.paid == {submits.id: [150], stays_away.id: [150]}


def test_a_restored_ledger_asks_about_a_payment_that_it_never_saw(
    study_on, run, tmp_path, monkeypatch
):
    study = study_on("prolific", items_per_participant=10).launch()
    worker = answers(study, 3)
    study.run("backup", "--out", tmp_path / "backup.zip")
    for _ in range(4):
        worker.answer()
    worker.give_back()
    study.pay()
    run("restore", tmp_path / "backup.zip", copy := tmp_path / "copy")
    study.sandbox.wait(1)
    monkeypatch.setattr(LAG, 0)
    assert "paid 1.05 that is not in our ledger" in run("pay", copy, "--yes").stdout
    run("pay", copy, "--yes", "--count", "all")
    assert "nothing to pay" in run("pay", copy, "--yes").stdout
    assert study.paid == {worker.id: [105]}
    assert "Paid so far         1.47 USD" in run("status", copy).stdout


def test_a_restored_ledger_learns_of_compensation_hits(study_on, run, tmp_path):
    study = study_on("mturk", terms={"bonus": "0.25"}).launch()
    worker = answers(study, 1)
    study.run("backup", "--out", tmp_path / "backup.zip")
    worker.finish().give_back()
    study.pay("--compensate")
    market, posted = study.sandbox.world.mturk, study.posted
    for hit in list(market.hits.values())[1:]:
        market.submit({"assignmentId": market.accept(hit, worker.id).id, "claim": "yes"})
    run("restore", tmp_path / "backup.zip", copy := tmp_path / "copy")
    assert "nothing to pay" in run("pay", copy, "--yes", "--compensate").stdout
    assert (study.posted, study.total(worker)) == (posted, 175)
    assert "Paid so far 2.10 USD" in " ".join(run("status", copy).stdout.split())


def test_a_compensation_hit_that_expired_can_be_offered_again(study_on):
    study = study_on("mturk").launch()
    study.arrive().finish().give_back()
    study.run("stop")
    study.pay("--compensate")
    study.sandbox.wait(15 * DAY)
    assert "1 compensation HIT expired unclaimed" in study.run("status").stderr
    assert "expired unclaimed (--compensate or --waive)" in study.pay().stdout
    posted = study.posted
    study.pay("--compensate")
    assert (study.posted, study.on_offer) == (posted, 1)


def test_a_debt_paid_on_the_site_and_then_marked_is_entered_once(study_on):
    study = study_on("prolific").launch()
    marked, stated = (answers(study, 3).give_back() for _ in range(2))
    for worker in (marked, stated):
        study.pay_on_the_site(worker, 113)
    study.pay("--mark-paid", marked.id, "--received", stated.id, "1.13")
    status = study.status()
    assert Decimal(status["spend"]["paid"]) * 100 == study.account["spent"]
    assert status["owed"] == [] and study.total(marked) == study.total(stated) == 113


def test_a_payment_that_we_did_not_make_counts_only_on_the_researchers_word(study_on):
    study = study_on("prolific", terms={"bonus": "0.25"}).launch()
    gifted, prepaid = study.complete(2)
    study.pay_on_the_site(gifted, 25)
    study.pay_on_the_site(prepaid, 35)
    assert "(--count or --gift)" in study.pay().stdout
    assert (study.total(gifted), study.total(prepaid)) == (25, 35)
    study.pay("--gift", gifted.id, "--count", prepaid.id)
    assert (study.total(gifted), study.total(prepaid)) == (200, 175)
    assert "asks you to return" in study.sandbox.client.get(prepaid.home).text
    study.sandbox.wait(1)
    assert Decimal(study.status()["spend"]["paid"]) * 100 == study.account["spent"]


def test_what_was_counted_covers_one_bonus_and_not_every_later_one(study_on):
    study = study_on("prolific").launch()
    (worker,) = study.complete()
    study.pay()
    study.pay_on_the_site(worker, 30)
    for label in ("first", "first", "second", "third"):
        study.pay("--bonus", "0.20", "--label", label, "--count", "all")
    assert study.paid == {worker.id: [10, 20, 30, 150]}


def test_a_payment_that_appears_after_the_plan_was_shown_stops_that_persons_lines(study_on):
    study = study_on("prolific").launch()
    paid_meanwhile, other = study.complete(2)
    campaign, request = Campaign(study.store, study.folder), PayRequest(bonus=Decimal("0.50"))
    plan = plan_payment(campaign, request)
    study.pay_on_the_site(paid_meanwhile, 50)
    assert len(pay(campaign, request, plan.digest).failed) == 2
    assert study.paid == {paid_meanwhile.id: [50], other.id: [50, 150]}


def test_a_copy_of_the_folder_does_not_repeat_a_bonus(
    study_on, service, run, tmp_path, monkeypatch
):
    study = study_on(service).launch()
    (worker,) = study.complete()
    subprocess.run(["cp", "-r", study.folder, copy := tmp_path / "copy"], check=True)
    study.pay("--bonus", "0.50")
    run("pay", copy, "--yes", "--bonus", "0.50", code=1)
    shutil.rmtree(study.folder)
    run("claim", copy, "--moved")
    for _ in range(2):  # before Prolific shows the bonus, and after
        run("pay", copy, "--yes", "--bonus", "0.50")
        study.sandbox.wait(1)
        monkeypatch.setattr(LAG, 0)
    assert study.paid == {worker.id: [50, 150]}


def test_the_budget_keeps_the_reward_of_someone_who_could_still_submit(study_on):
    study = study_on("prolific", participants=4, terms={"budget": "8.40"}).launch()
    study.complete()
    late = study.arrive().begin()
    study.sandbox.wait(31)
    study.run("stop")
    status = study.status()
    assert status["spend"]["committed"] == "4.20" and "could still submit" in status["notes"][0]
    study.pay("--bonus", "3.01", code=1)
    study.pay("--bonus", "3.00")
    late.finish().submit()
    study.sandbox.wait(22 * DAY)
    assert study.account["spent"] == 840


def test_a_lower_bonus_than_the_studys_own_is_asked_about(study_on):
    study = study_on("prolific", terms={"bonus": "0.25"}).launch()
    (first,) = study.complete()
    assert "on top of that, or in its place?" in study.pay("--bonus", "0.10", code=1).stderr
    assert study.paid == {}
    study.pay("--bonus", "0.10", "--instead")
    (second,) = study.complete()
    assert "in place of 0.25" in study.pay("--bonus", "0.40").stdout
    (third,) = study.complete()
    study.pay("--bonus", "0.05", "--label", "extra")
    assert [study.total(each) for each in (first, second, third)] == [165, 195, 180]


def test_people_keep_the_terms_under_which_they_began(backend, study_on):
    study = study_on("link", terms={"bonus": "0.25"})
    study.complete()
    under_way, leaver = answers(study, 1), answers(study, 2)
    study.edit(reward="1.00", bonus="0.10")
    assert study.status()["spend"]["owed"] == "1.75"
    under_way.finish()
    leaver.post(withdraw="yes")
    study.complete()
    study.edit(reward="9.00")
    assert "You owe 5.35 USD to 4 people" in study.pay().stdout


def test_a_reward_that_is_set_afterwards_goes_to_those_who_have_finished(study_on):
    study = study_on("link", terms={"reward": None})
    study.complete()
    for reward in ("150", "1.50"):
        study.edit(reward=reward)
        assert Decimal(study.status()["spend"]["owed"]) == Decimal(reward)


def test_a_link_admits_nobody_whom_the_budget_could_not_pay(study_on):
    study = study_on("link", participants=2, terms={"budget": "4.00"})
    shown = " ".join(study.run("launch", "--to", "link", "--yes").stdout.split())
    assert "For those who finish 3.00 USD The most it can cost 4.00 USD" in shown
    for _ in range(2):
        answers(study, 2).post(withdraw="yes")
    at_the_door = study.arrive()
    study.complete()
    assert at_the_door.post(consent="yes").page.reason == study.arrive().page.reason == "full"
    status = study.status()
    assert status["spend"]["committed"] == "3.00" and "turns newcomers away" in status["notes"][0]
    study.edit(budget="4.50")
    study.status()
    study.complete()

    study.edit(budget="1.00")
    study.pay("--mark-paid", "all")
    assert study.status()["spend"]["paid"] == "4.50"


def test_any_sum_that_was_handed_over_can_be_recorded(study_on):
    study = study_on("link")
    (worker,) = study.complete()
    for _ in range(2):
        study.pay("--received", worker.id, "0.38")
    assert "You owe 1.12 USD to 1 person" in study.pay().stdout
    assert "having had 0.38" in study.pay("--received", worker.id, "0.10", code=1).stderr
    study.pay("--mark-paid", "all")
    assert study.status()["spend"]["paid"] == "1.50"


def test_a_part_payment_comes_to_prolifics_least_hourly_pay(study_on):
    study = study_on("prolific").launch()
    people = {minutes: answers(study, 0) for minutes in (0, 5, 25, DAY)}
    for minutes, worker in people.items():
        worker.post(withdraw="yes").give_back()
        began = schema.participants.c.ended_at - minutes * 60
        theirs = update(schema.participants).where(schema.participants.c.worker_id == worker.id)
        with study.store.write() as connection:
            connection.execute(theirs.values(consented_at=began))
    study.pay()
    assert [study.total(worker) for worker in people.values()] == [19, 67, 150, 19]


def test_a_bonus_counts_as_paid_only_once_prolific_shows_it(study_on):
    study = study_on("prolific", terms={"bonus": "0.50"}).launch()
    study.sandbox.habits(lost_bonuses=1)
    unlucky, lucky = study.complete(2)
    assert "does not show the money yet" in study.pay().stdout
    status = study.status()
    assert ids(status["pending"]) == {unlucky.id, lucky.id}
    assert (status["spend"]["paid"], status["spend"]["under_way"]) == ("4.20", "1.40")
    study.sandbox.wait(31)
    assert ids(study.status()["uncertain"]) == {unlucky.id}
    study.pay("--mark-unpaid", unlucky.id)
    study.pay()
    assert study.paid == {unlucky.id: [50, 150], lucky.id: [50, 150]}


def test_a_review_that_prolific_is_still_processing_is_no_failure(study_on):
    study = study_on("prolific", participants=1).launch()
    study.sandbox.habits(processing_seconds=60)
    (worker,) = study.complete()
    campaign = Campaign(study.store, study.folder)
    digest = plan_payment(campaign, PayRequest()).digest
    for _ in range(2):  # a double click
        result = pay(campaign, PayRequest(), digest)
        assert (result.summary, result.pending) == ("1 done, 0 uncertain, 0 failed.", 1)
    status = study.status()
    assert (status["spend"]["paid"], status["spend"]["committed"]) == ("0.00", "2.10")
    assert (status["shortfall"], status["unpaid"][0]["detail"]) == (0, "being reviewed")
    study.pay()
    study.sandbox.wait(2)
    assert study.status()["spend"]["paid"] == "2.10" and study.paid == {worker.id: [150]}


def test_the_first_releases_ledger_keeps_its_meaning(backend, make_study):
    database = Database(database_url(make_study()))
    config = Config()
    config.set_main_option("script_location", "unanchor.store:migrations")
    rows = [
        ("a", "part payment", "bonus", 113),
        ("a", "reward", "bonus", 37),
        ("a", "late approval", "approval", 150),
    ]
    with database.exclusive() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0002")
        insert = "INSERT INTO payments VALUES ('live', :a, :b, :c, 'paid', :d, 0, 'USD', NULL, :at)"
        for at, row in enumerate(rows):
            connection.execute(text(insert), dict(zip("abcd", row, strict=True)) | {"at": at})
    database.migrate()
    with database.read() as connection:
        found = read_payments(connection, "live")
    database.close()
    assert [(each.purpose, each.number, each.cents, each.earned_cents) for each in found] == [
        ("part payment", 1, 113, 113),
        ("reward", 1, 37, 150),
        ("reward", 2, 150, 150),
    ]
