import pytest

from tests.researcher import Researcher, text_of
from tests.visitor import Page, Visitor
from tests.web.admin.test_people import QUIZ, names
from unanchor.recruitment.providers.link.arrival import single_use_query
from unanchor.results.log import open_results, study_log, study_participants

NOTES = [{"name": "notes", "kind": "text", "text": "Anything else?"}]
STEPS = [{"consent": "yes"}, {}, {"q_q1": "1"}, {"answer": "no"}, {"q_notes": "None"}]
WAYS = [*(STEPS[:count] for count in range(1, 6)), [*STEPS[:2], {"q_q1": "2"}]]
"""To the instructions, the quiz, the item, the questionnaire, the end, and being screened out."""


@pytest.fixture
def study(site, make_study):
    keys = {"quiz": QUIZ, "questionnaire": NOTES, "items_per_participant": 1, "participants": 20}
    return Researcher(site(make_study(**keys)))


def walk(study, name, steps):
    visitor = Visitor(study.client, name)
    for fields in steps:
        visitor.post(**fields)
    return visitor


def test_every_page_withdraws_its_owner_and_records_anyone_elses_request(backend, study):
    for number, steps in enumerate(WAYS):
        owner = walk(study, f"s{number}", steps)
        other = Visitor(study.client, f"s{number}")
        assert "withdraw" in owner.page.buttons and "withdraw" in other.page.buttons
        before = study.person(f"s{number}")._asdict()
        assert other.post(withdraw="yes").page.reason == "withdrawal_requested"
        assert before["pseudonym"] in other.page.html and other.page.code == owner.page.code
        after = study.person(f"s{number}")._asdict()
        assert {name for name in after if after[name] != before[name]} == {
            "withdrawal_requested_at"
        }
        page = owner.page
        for _ in range(2):
            assert owner.post(page, withdraw="yes").page.reason == "withdrawn"
        assert other.post(page, owner="", withdraw="yes").page.reason == "withdrawn"
    assert set(study_participants(study.folder)["outcome"]) == {"withdrawn"}
    with open_results(study.folder) as results:
        assert results.tables()["responses"].whole().empty and not results.notes
    assert "6 Withdrew" in study.read() and "request" not in study.read()


def test_the_researcher_is_told_of_a_request_and_decides(study, run, tmp_path):
    first_tab = walk(study, "ann", STEPS[:3])
    walk(study, "bob", STEPS)
    ann, bob = (study.person(name).pseudonym for name in ("ann", "bob"))
    study.post("withdraw", 409, id=ann)
    for name in ("ann", "bob", "ann"):
        Visitor(study.client, name).post(withdraw="yes")
    assert first_tab.answer().post(q_notes="Still here").page.code

    assert "2 requests to withdraw wait" in study.read()
    assert names(study.read("participants", quality="asks_to_withdraw")) == ["bob", "ann"]
    assert bob in run("export", study.folder, "--out", tmp_path / "out").output
    assert study_participants(study.folder)["withdrawal_requested_at"].notna().all()

    assert "is dismissed" in text_of(study.post("dismiss", id=ann))
    run("erase", study.folder, "--all-ids", "--yes")
    for _ in range(2):
        assert "They are withdrawn" in text_of(study.post("withdraw", id=bob))
    study.post("dismiss", 409, id=bob)
    assert study_log(study.folder)["participant"].tolist() == [ann]
    assert [action for action in study.actions() if "withdrawal" in action[1]] == [
        ("participant", "request withdrawal", ann),
        ("participant", "request withdrawal", bob),
        ("dashboard", "dismiss withdrawal", ann),
        ("dashboard", "grant withdrawal", bob),
    ]
    assert "Places filled 1 of" in study.read() and "request" not in study.read()


def test_a_change_of_browser_is_marked_on_any_link(backend, study):
    walk(study, "stays", STEPS)
    walk(study, "moves", STEPS[:4])
    Visitor(study.client, "moves").post(q_notes="From my phone", browser="0")

    invited = Visitor(study.client, "invited")
    link = f"/join?{single_use_query(study.store.study(), 'invited')}"
    for steps in (STEPS[:3], STEPS[3:4], STEPS[4:]):
        invited.page = Page(study.client.get(link))
        for fields in steps:
            invited.post(**fields)
    assert study_participants(study.folder)["browsers"].tolist() == [1, 2, 3]
    assert study_log(study.folder)["browser"].tolist() == [1, 1, 2]
    assert "Browsers 3" in study.read("participant", id=study.person("invited").pseudonym)
    # A link of their own is proof enough in any browser.
    assert invited.post(withdraw="yes").page.reason == "withdrawn"


def test_a_second_tab_is_told_that_the_first_answer_stands_and_a_resend_is_not(study):
    visitor = walk(study, "ann", STEPS[:2])
    for fields in STEPS[2:]:
        page = visitor.page
        assert 'id="notice"' not in visitor.post(**fields).page.html
        assert 'id="notice"' in visitor.post(page, first_try="1", **fields).page.html
        if "answer" in fields:
            assert 'id="notice"' not in visitor.post(page, **fields).page.html
            assert 'id="notice"' in visitor.post(page, answer="yes").page.html
