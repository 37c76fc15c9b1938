import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select, update

from tests.researcher import Researcher, text_of
from tests.visitor import Page, Visitor
from unanchor.recruitment.providers.link.arrival import single_use_query
from unanchor.store.access import trial_query
from unanchor.store.schema import participants, presentations

QUIZ = {"attempts": 1, "questions": [{"text": "2 + 2?", "options": ["4", "5"], "answer": "4"}]}


def names(text):
    return re.findall(r"p[0-9a-f]{12} (\S+)", text)


def test_the_overview_adds_up(dashboard, backend):
    terms = {"reward": "1.50", "bonus": "0.50", "minutes": 8}
    researcher = dashboard(quiz=QUIZ, recruitment=terms, participants=9)
    client = researcher.client
    for name in "abcd":
        Visitor(client, name).begin().post(q_q1="1").finish()
    Visitor(client, "declines").post(consent="no")
    Visitor(client, "fails").begin().post(q_q1="2")
    Visitor(client, "withdraws").begin().post(withdraw="yes")
    Visitor(client, "works").begin().post(q_q1="1").answer().answer()
    Visitor(client, "leaves").begin().post(q_q1="1").answer()
    Visitor(client, "tries", trial=researcher.store.study().trial_key).begin()
    gone = researcher.person("leaves").id
    with researcher.store.write() as connection:
        who = participants.c
        for name, minutes in zip("abcd", (4, 9, 11, 60), strict=True):
            started = update(participants).values(consented_at=who.ended_at - 60 * minutes)
            connection.execute(started.where(who.worker_id == name))
        connection.execute(update(participants).where(who.id == gone).values(consented_at=1))
        theirs = update(presentations).where(presentations.c.participant_id == gone)
        connection.execute(theirs.values(shown_at=1, answered_at=presentations.c.answered_at * 0))

    text = researcher.read()
    assert "Live 9 Sandbox 0 Trial 1" in text
    assert "Places filled 4 of 9 1 working now Median time 10 min 0 s" in text
    assert "12.00 USD 2.00 USD at the median time Below advertised" in text
    assert sorted(re.findall(r" 2 of (\d) ", text.partition("From consent")[0])) == ["4", "5"]
    assert (
        "Consented 100% · 8 Took the quiz 88% · 7 Began the items 75% · 6 Got halfway 62% · 5 "
        "Finished 50% · 4 1 Left 1 Screened out 1 Withdrew 1 Declined"
    ) in text
    assert names(researcher.read("participants", status="left")) == ["leaves"]
    assert names(researcher.read("participants", data="trial")) == ["tries"]


def test_search_filters_and_pages(dashboard, backend, monkeypatch):
    monkeypatch.setattr("unanchor.store.roster.PAGE_SIZE", 2)
    researcher = dashboard()
    code = Visitor(researcher.client, "Ann_1").finish().page.code
    Visitor(researcher.client, "annx1").begin().answer(driven=1)
    Visitor(researcher.client, "100%").begin()
    ann = researcher.person("Ann_1")

    def find(**query):
        return names(researcher.read("participants", **query))

    assert find(search="ANN") == ["annx1", "Ann_1"]
    assert find(search="n_1") == find(search=code) == find(search=ann.pseudonym) == ["Ann_1"]
    assert find(search="%") == ["100%"]
    assert find(quality="driven") == ["annx1"] and find(quality="excluded") == []
    assert find(status="finished", condition=ann.condition) == ["Ann_1"]
    assert find() == find(page="-1") == find(page="x") == ["100%", "annx1"]
    assert find(page=2) == find(page=10**30) == ["Ann_1"]

    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(st.text())
    def any_text_is_only_a_search(typed):
        assert not find(search=f"{typed}\0?", status=typed, condition=typed, quality=typed)
        assert researcher.client.get("/admin/participant", params={"id": typed}).status_code == 404

    any_text_is_only_a_search()


def test_a_participants_page_shows_their_answers_and_none_of_their_credentials(dashboard):
    researcher = dashboard()
    visitor = Visitor(researcher.client, "a").begin().answer("yes").answer("no", copied=1)
    who = researcher.person("a")
    page = researcher.client.get("/admin/participant", params={"id": who.pseudonym})
    drawn = re.findall(r'aria-label="\d: ([\w ]+).*? (Summary \d+)', page.text)
    assert drawn == [
        ("Yes", visitor.seen[0][0][0]),
        ("No", visitor.seen[1][0][0]),
        ("Not answered", visitor.page.item[0]),
    ]
    assert who.consent_version in page.text
    assert who.token not in page.text and who.owner_key not in page.text
    visitor.post(withdraw="yes")
    assert "Summary" not in researcher.read("participant", id=who.pseudonym)


def test_exclusion_deletes_nothing_and_frees_a_place_only_when_confirmed(dashboard, backend):
    researcher = dashboard(participants=1)
    client = researcher.client
    Visitor(client, "a").finish()
    first, stored = researcher.person("a"), researcher.rows(select(presentations))
    name = first.pseudonym

    researcher.post("refill", 409, id=name, confirm="yes")
    assert "Give a reason" in text_of(researcher.post("exclude", 409, id=name, reason=" "))
    for _ in range(2):
        assert "a bot" in text_of(researcher.post("exclude", id=name, reason="a bot"))
    assert researcher.rows(select(presentations)) == stored
    assert "Refill this place?" in text_of(researcher.post("refill", id=name))
    assert Visitor(client, "b").page.reason == "full"

    researcher.post("refill", id=name, confirm="yes")
    researcher.post("refill", 409, id=name, confirm="yes")
    Visitor(client, "b").finish()
    second = researcher.person("b")
    assert (second.condition, second.listed) == (first.condition, first.listed)
    assert Page(client.get("/join?participant=a")).code == first.completion_code
    assert researcher.actions() == [
        ("dashboard", "exclude", f"{name}: a bot"),
        ("dashboard", "refill place", name),
    ]


def test_undoing_an_exclusion_takes_back_a_place_that_is_still_free(dashboard):
    researcher = dashboard(participants=1)
    Visitor(researcher.client, "a").finish()
    name = researcher.person("a").pseudonym
    researcher.post("exclude", id=name, reason="a slip")
    researcher.post("refill", id=name, confirm="yes")
    researcher.post("include", id=name)
    assert researcher.person("a").exclusion_reason is None
    assert Visitor(researcher.client, "b").page.reason == "full"


def test_an_evidence_study_draws_its_readings_and_decisions(site, run, tmp_path):
    run("new", tmp_path / "products", "--example", "products")
    researcher = Researcher(site(tmp_path / "products"))
    visitor = Visitor(researcher.client, "a").finish(lambda _texts: "yes")
    who = researcher.person("a")
    page = researcher.client.get("/admin/participant", params={"id": who.pseudonym})
    drawn = re.findall(r'aria-label="\d+: (\w+)', page.text)
    assert (len(drawn), drawn[0], drawn.count("Yes")) == (who.steps, "Read", len(visitor.seen))
    assert "Places filled 1 of" in researcher.read() and "products" in researcher.read("try")


def test_a_message_says_what_came_of_the_action(dashboard, run):
    researcher = dashboard(quality={"exclude": ["driven"]})
    Visitor(researcher.client, "a").begin().answer(driven=1).finish()
    name = researcher.person("a").pseudonym
    run("stop", researcher.folder)
    for confirm in ("", "yes"):
        said = text_of(researcher.post("refill", id=name, confirm=confirm))
        assert "Recruitment is stopped, so no newcomer can take it" in said
    said = text_of(researcher.post("include", id=name))
    assert "a declared rule still excludes them" in said and "is undone" not in said
    assert "no longer fill" not in researcher.read("participant", id=name, done="refill")


def test_an_address_that_is_no_page_is_explained_to_the_researcher(dashboard):
    client = dashboard().client
    assert client.get("/admin/report", follow_redirects=True).url.path == "/admin/results"
    for page, words in (("erase", "only from a button"), ("participant", "no such participant")):
        assert words in client.get(f"/admin/{page}").text


def test_replacing_the_login_link_ends_trial_links_and_no_others(dashboard):
    researcher = dashboard()
    before = researcher.store.study()
    trying = Visitor(researcher.client, "me", trial=before.trial_key).begin()
    researcher.post("access")
    assert trying.open().page.reason == "bad_link"
    for link in (trial_query(researcher.store.study()), single_use_query(before, "ann")):
        reply = researcher.client.get(f"/join?{link}", follow_redirects=True)
        assert "consent" in Page(reply).buttons
