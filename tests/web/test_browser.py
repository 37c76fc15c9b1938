import csv
import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from tests.web.test_questions import QUESTIONNAIRE, QUIZ
from unanchor.plotting import new_figure
from unanchor.store import schema
from unanchor.store.study_store import open_store
from unanchor.study.wording import WORDING

MARKUP = "<img src=x onerror=\"document.title='ran'\"> & {{ 7*7 }}"


def answers(folder):
    with open_store(folder) as store, store.read() as connection:
        shown = schema.presentations
        query = select(shown).where(shown.c.answered_at.is_not(None))
        return connection.execute(query.order_by(*shown.primary_key)).all()


def begin(page, server, participant="ann"):
    page.goto(f"{server.url}/join?participant={participant}")
    page.click("button[name=consent][value=yes]")
    page.click("button[name=next]")


def expect_item(page, number):
    expect(page.locator("h1")).to_have_text(re.compile(f"^{number} of"))


def test_reloads_double_clicks_and_second_tabs_misplace_nothing(page, served, make_study):
    folder = make_study(items_per_participant=5)
    server = served(folder)
    begin(page, server)
    expect_item(page, 1)

    # Slow enough for the second click to land on the next item.
    page.hover("button[name=answer][value=yes]")
    page.mouse.down(), page.mouse.up()
    page.wait_for_selector("text=2 of 5")
    page.evaluate("step.shownAt = performance.now()")  # however long this machine took
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    page.reload()
    expect_item(page, 2)

    other = page.context.new_page()
    other.goto(page.url)
    other.click("button[name=answer][value=no]")
    expect_item(other, 3)
    page.click("button[name=answer][value=yes]")
    expect(page.locator(".notice")).to_have_text(WORDING["answered_before"])
    expect_item(page, 3)

    page.evaluate("for (const b of document.getElementsByName('answer')) b.click()")
    expect_item(page, 4)
    stored = answers(folder)
    assert [row.decision for row in stored] == [1, 0, 1]
    assert all(row.response_ms is not None and row.driven for row in stored)

    # The tab that consented can still retract after its reload.
    page.click("summary")
    page.click("button[name=withdraw]")
    expect(page.locator("#message")).to_have_text(WORDING["withdrawn"])


def test_the_study_works_without_javascript_and_with_the_back_button(browser, served, make_study):
    folder = make_study(items_per_participant=2)
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        begin(page, served(folder))
        page.press("button[name=answer][value=yes]", "Enter")
        expect_item(page, 2)
        page.reload()
        page.evaluate("history.go(-3)")
        expect(page).to_have_url(re.compile("participant=ann"))
        expect_item(page, 2)
        page.press("button[name=answer][value=no]", "Enter")
        expect(page.locator("#completion-code")).to_have_text(re.compile("^[A-Z]{8}$"))
    assert [(row.decision, row.response_ms) for row in answers(folder)] == [(1, None), (0, None)]


def test_a_keyboard_is_enough_and_each_decision_is_one_request(page, served, make_study):
    server = served(make_study(items_per_participant=2))
    replies = []
    page.on("response", lambda reply: replies.append(reply))
    page.goto(f"{server.url}/join?participant=ann")
    assert sum(len(reply.body()) for reply in replies) < 20_000
    opening = len(replies)
    for next_page in ("What to do", "1 of 2", "2 of 2", "Your completion code"):
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(next_page)
    assert [reply.url.removeprefix(server.url) for reply in replies[opening:]] == [
        "/join",
        *["/task"] * 3,
    ]
    assert not page.context.cookies()


def test_buttons_wait_for_the_minimum_reading_time(page, served, make_study):
    begin(page, served(make_study(min_reading_seconds=1.5)))
    expect(page.locator("button[name=answer][value=yes]")).to_be_disabled()
    page.click("button[name=answer][value=yes]")
    expect_item(page, 2)


@pytest.mark.parametrize("layout", ["review", "table"])
def test_every_page_is_accessible_on_a_phone_and_keeps_markup_as_text(
    page, served, make_study, axe, layout
):
    folder = make_study(
        title=MARKUP,
        items_per_participant=1,
        participants=1,
        quiz=QUIZ,
        questionnaire=QUESTIONNAIRE,
        wording={"yes": MARKUP},
        items={"layout": layout, "image": "photo"},
    )
    (folder / "consent.md").write_text(f"**Please** read {MARKUP} [this](javascript:alert(1))")
    new_figure(3, 2).savefig(folder / "five-stars.png")
    with (folder / "items.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["item", "summary", "text", "rating", "score", "photo"]]
            + [
                [n, "Title", MARKUP + "x" * 80, n % 5 + 1, n % 5, "five-stars.png"]
                for n in range(20)
            ]
        )
    server = served(folder)
    page.set_viewport_size({"width": 320, "height": 600})

    def check(text):
        expect(page.locator("main")).to_contain_text(text)
        assert axe(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        assert page.title() == MARKUP
        assert not page.locator("img[src=x], a[href^=javascript]").count()

    page.goto(f"{server.url}/join?participant=ann")
    check("Please read <img")
    page.click("button[name=consent][value=yes]")
    check("What to do")
    page.click("button[name=next]")
    check("What do you judge?")
    page.get_by_label("Books").check()
    page.click("button[name=next]")
    check(MARKUP + "x")
    expect(page.locator("article img")).not_to_have_js_property("naturalWidth", 0)
    assert "five-stars" not in page.content()
    yes, no = (button.bounding_box() for button in page.locator("[name=answer]").all())
    assert (yes["width"], yes["height"]) == (no["width"], no["height"])
    page.click("button[name=answer][value=yes]")
    check("A few last questions")
    for label in ("Poetry", "7", "B"):
        page.get_by_label(label, exact=True).check()
    page.get_by_label("Age?").fill("33")
    page.get_by_label("Age?").press("Enter")
    check("Your completion code")
    page.goto(f"{server.url}/join?participant=bob")
    check(WORDING["full"])
