from urllib.parse import quote, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.visitor import Page, Visitor
from unanchor.recruitment.providers.link.arrival import single_use_query
from unanchor.web.links import read_link

PLACEHOLDERS = [
    *("%SURVEY_CODE%", "%ACCESS_CODE%", "{{%PROLIFIC_PID%}}", "${e://Field/id}", "{participant}"),
    *("[id]", "<your id>", "*|UNIQID|*", "$WORKER", "#code#", "s-{{id}}", "[object Object]"),
    *("undefined", "null", "NULL", "None", "NaN", "ID", " id ", "YOUR_ID", "PROLIFIC_PID"),
]


@pytest.mark.parametrize("spell", [str, quote], ids=["raw", "escaped"])
def test_a_placeholder_is_no_id(spell):
    for placeholder in PLACEHOLDERS:
        assert read_link(f"participant={spell(placeholder)}") == {}, placeholder
        # A tool may add its own value and leave ours in place.
        assert read_link(f"participant=q2&participant={spell(placeholder)}")["participant"] == "q2"


@pytest.mark.parametrize("name", ["Nan", "Ida", "id7", "100%", "a.null@example.org", "who?me", "0"])
def test_an_id_that_resembles_a_placeholder_is_kept(name):
    assert read_link(urlencode({"participant": name}, safe="?")) == {"participant": name}


@given(st.from_regex(r"[a-z]\d[ -$&-z]{0,12}", fullmatch=True), st.sampled_from("?&"))
def test_an_appended_tracker_changes_no_id(name, joint):
    link = urlencode({"participant": name})
    assert read_link(f"{link}{joint}utm_source=x") == {"participant": name, "utm_source": "x"}
    assert read_link(link + joint) == {"participant": name}


def test_such_links_reach_the_right_page_and_the_right_credit(site, make_study):
    client = site(make_study(recruitment={"completion_url": "https://credit.test/{participant}"}))
    for link in (
        "participant=%SURVEY_CODE%",
        "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
    ):
        assert Page(client.get(f"/join?{link}")).reason == "missing_id"
    assert Page(client.post("/join", data={"link": "participant=ID"})).reason == "missing_id"

    visitor = Visitor(client, "q2")
    visitor.page = Page(client.get("/join?participant=q2?utm_source=x"))
    assert 'href="https://credit.test/q2"' in visitor.finish().page.html
    assert Visitor(client, "q2").page.code == visitor.page.code
    listed = client.get(f"/join?{single_use_query(client.store.study(), 'null')}?utm_source=x")
    assert "consent" in Page(listed).buttons
