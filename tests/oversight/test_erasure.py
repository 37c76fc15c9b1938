import pytest
from sqlalchemy import select, text, update

from tests.researcher import Researcher, text_of
from tests.visitor import Visitor
from unanchor.errors import UnanchorError
from unanchor.oversight.erasure import erase, plan_erasure
from unanchor.recruitment.spending import spend
from unanchor.results.log import study_log, study_participants
from unanchor.store.schema import participants, presentations

COMMENT = {"name": "comment", "kind": "text", "text": "Anything else?"}
PAID = {"reward": "1.50", "minutes": 8}


def stored_bytes(study):
    """Every file of the study's database, while the server still has it open."""
    if study.store.is_sqlite:
        return b"".join(file.read_bytes() for file in study.folder.glob("study.db*"))
    with study.store.write() as connection:
        connection.execute(text("CHECKPOINT"))
        ours = "relkind IN ('r', 'i') AND relnamespace = 'public'::regnamespace"
        read = f"SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class WHERE {ours}"
        return b"".join(connection.scalars(text(read)))


def time_out(study):
    with study.store.write() as connection:
        connection.execute(update(participants).values(consented_at=1))
        answered = presentations.c.answered_at * 0
        connection.execute(update(presentations).values(shown_at=1, answered_at=answered))


def test_one_person_leaves_no_byte_behind_and_cannot_return(make_study, site, run, backend):
    study = Researcher(site(make_study(questionnaire=[COMMENT], recruitment=PAID)))
    visitor = Visitor(study.client, "ann-lovelace").finish().post(q_comment="I live on Elm Road")
    Visitor(study.client, "bob-babbage").finish().post(q_comment="Fine")
    ann = study.person("ann-lovelace")
    study.post("exclude", id=ann.pseudonym, reason="my own cousin")
    traces = [b"ann-lovelace", b"Elm Road", b"my own cousin", visitor.page.code.encode()]

    assert "may still be owed" in run("erase", study.folder, ann.pseudonym, "--yes", code=1).stderr
    run("pay", study.folder, "--mark-paid", "all", "--yes")
    run("erase", study.folder, "ann-lovelace", input="n\n", code=1)
    assert all(trace in stored_bytes(study) for trace in traces)

    run("erase", study.folder, " Ann-Lovelace", input="y\n")
    left = stored_bytes(study)
    assert b"bob-babbage" in left and not any(trace in left for trace in traces)
    assert set(study_log(study.folder)["participant"]) == {study.person("bob-babbage").pseudonym}
    with study.store.read() as connection:
        assert str(spend(connection).paid) == "3.00"
    assert Visitor(study.client, "ann-lovelace").page.reason == "repeat"
    assert study.actions()[-1] == ("command", "erase", ann.pseudonym)
    assert "nothing to pay" in run("pay", study.folder).stdout
    Visitor(study.client, "cy").begin()
    assert study.person("cy").place == ann.place


def test_someone_in_mid_task_is_stopped_cleanly(make_study, site, run):
    study = Researcher(site(make_study()))
    visitor = Visitor(study.client, "ann").begin().answer()
    run("erase", study.folder, "ann", "--yes")
    assert visitor.answer().page.status == 403
    assert study_participants(study.folder)["outcome"].tolist() == ["left"]
    assert study.rows(select(presentations)) == []


def test_all_ids_go_but_those_of_people_who_are_owed_or_working(make_study, site, run, backend):
    terms = PAID | {"pay_unfinished": False}
    study = Researcher(site(make_study(recruitment=terms)))
    Visitor(study.client, "id-paid").finish()
    left = Visitor(study.client, "id-left").begin().answer()
    time_out(study)
    run("pay", study.folder, "--mark-paid", "all", "--yes")
    Visitor(study.client, "id-unpaid").finish()
    working = Visitor(study.client, "id-working").begin()
    decisions = study_log(study.folder)["decision"].tolist()

    assert "ids of 2 people" in run("erase", study.folder, "--all-ids", "--yes", code=1).stderr
    ids = study.rows(select(participants.c.worker_id).order_by(participants.c.id))
    assert ids == [(None,), (None,), ("id-unpaid",), ("id-working",)]
    assert study_log(study.folder)["decision"].tolist() == decisions
    assert left.answer().page.status == 403 and left.open().page.reason == "repeat"

    working.finish()
    run("pay", study.folder, "--mark-paid", "all", "--yes")
    run("erase", study.folder, "--all-ids", "--yes")
    assert not any(name in stored_bytes(study) for name in (b"id-paid", b"id-left", b"id-working"))
    assert "Waiting" not in run("pay", study.folder).stdout
    # A request to be forgotten can still be met.
    run("erase", study.folder, "id-paid", "--yes")
    assert len(study_log(study.folder)) == len(decisions)


def test_someone_who_earns_money_after_the_plan_was_shown_is_passed_over(make_study, site):
    study = Researcher(site(make_study(recruitment=PAID)))
    visitor = Visitor(study.client, "ann").begin()
    time_out(study)
    plans = plan_erasure(study.store, None), plan_erasure(study.store, "ann")
    visitor.finish()
    erase(study.store, plans[0], "command")
    with pytest.raises(UnanchorError, match="may still be owed"):
        erase(study.store, plans[1], "command")
    assert study.person("ann").erased_at is None


def test_a_reader_that_holds_old_pages_is_reported_and_a_repeat_finishes(
    make_study, site, run, monkeypatch
):
    monkeypatch.setattr("unanchor.store.erasure._CHECKPOINT_TRIES", 1)
    study = Researcher(site(make_study()))
    Visitor(study.client, "ann-lovelace").finish()
    with study.store.read() as export:
        export.execute(select(participants)).all()
        assert "again" in run("erase", study.folder, "--all-ids", "--yes", code=1).stderr
    run("erase", study.folder, "--all-ids")
    assert b"ann-lovelace" not in stored_bytes(study)


def test_a_pseudonym_typed_in_as_an_id_does_not_widen_an_erasure(make_study, site, run):
    study = Researcher(site(make_study()))
    Visitor(study.client, "ann").finish()
    pseudonym = study.person("ann").pseudonym
    Visitor(study.client, pseudonym).finish()
    run("erase", study.folder, pseudonym, "--yes")
    assert study.person(pseudonym).erased_at is None
    assert "Nobody" in run("erase", study.folder, "", "--yes", code=1).stderr
    assert "--all-ids" in run("erase", study.folder, "--yes", code=2).stderr


def test_a_reward_added_since_serving_began_holds_erasure_back(make_study, site, run):
    study = Researcher(site(make_study()))
    Visitor(study.client, "ann").finish()
    make_study(recruitment=PAID)
    assert "may still be owed" in run("erase", study.folder, "ann", "--yes", code=1).stderr


def test_erasing_ids_changes_nothing_else_and_reaches_into_reasons(make_study, site, backend):
    study = Researcher(site(make_study()))
    for name in ("ann-lovelace", "a"):
        Visitor(study.client, name).finish()
    Visitor(study.client, "bob-babbage").begin().answer()
    time_out(study)
    Visitor(study.client, "cy").begin()
    ann, a, bob = (study.person(name).pseudonym for name in ("ann-lovelace", "a", "bob-babbage"))
    study.post("exclude", id=ann, reason="ANN-Lovelace, also as bob-babbage and A; ask cy")
    before = study_participants(study.folder)
    assert before["outcome"].tolist() == ["finished", "finished", "left", "working"]

    said = text_of(study.post("erase", all_ids="yes", confirm="yes"))
    assert "Erased the ids of 3 people. The ids of 1 person are kept. 1 may yet finish" in said
    assert "unanchor pay" not in said
    before.loc[0, "exclusion_reason"] = f"researcher: {ann}, also as {bob} and {a}; ask cy"
    assert study_participants(study.folder).equals(before)
    assert not any(name in stored_bytes(study).lower() for name in (b"lovelace", b"babbage"))
    assert "No id was erased" in text_of(study.post("erase", all_ids="yes", confirm="yes"))


def test_erasing_a_person_says_only_what_is_so(make_study, site, run):
    study = Researcher(site(make_study(recruitment=PAID)))
    Visitor(study.client, "ann").finish()
    Visitor(study.client, "bob").begin().answer()
    refusal = " ".join(run("erase", study.folder, "bob", "--yes", code=1).stderr.split())
    assert "Erase again in" in refusal and "unanchor pay" not in refusal

    run("pay", study.folder, "--mark-paid", "all", "--yes")
    run("stop", study.folder)
    assert "no newcomer" in " ".join(run("erase", study.folder, "ann", "--yes").stdout.split())
    ann = study_participants(study.folder).iloc[0]
    assert ann["outcome"] == "finished" and ann[["ended_at", "seconds"]].isna().all()
    assert "Reached the end in" not in study.read("participant", id=ann["participant"])
    assert "1 fills no place: 1 erased." in study.read()


@pytest.mark.parametrize("has_declined", [True, False])
def test_the_plan_says_truly_whether_they_can_come_again(site, make_study, has_declined):
    client = site(make_study())
    visitor = Visitor(client, "ann")
    visitor.post(consent="no") if has_declined else visitor.finish()
    plan = erase(client.store, plan_erasure(client.store, "ann"), "command")
    is_barred = Visitor(client, "ann").page.reason == "repeat"
    assert is_barred == ("cannot take part again" in " ".join(plan.points)) != has_declined
