"""In a real browser: no slip, failure or second tab stores an answer that nobody gave."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.web.test_browser import answers, begin, expect_item
from unanchor.plotting import new_figure
from unanchor.results.log import study_log, study_participants
from unanchor.study.wording import WORDING

YES, NO = "[name=answer][value=yes]", "[name=answer][value=no]"
OPTIONAL = {"text": "Well?", "required": False}
CLOSING = [
    {"name": "genre", "kind": "choice", "options": ["Novels", "Poetry", *"ABCDEFG"], **OPTIONAL},
    {"name": "price", "kind": "number", **OPTIONAL},
    {"name": "notes", "kind": "text", **OPTIONAL},
]


def with_images(make_study, **keys):
    folder = make_study(items={"image": "photo"}, **keys)
    with (folder / "items.csv").open("w", newline="") as file:
        rows = [[n, f"Photo {n}", n % 5 + 1, n % 5, f"{n % 4}.png"] for n in range(20)]
        csv.writer(file).writerows([["item", "summary", "rating", "score", "photo"], *rows])
    for n in range(4):
        new_figure(1 + n / 10, 1).savefig(folder / f"{n}.png")
    return folder


def centre(page, selector):
    page.hover(selector)
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def stop_the_clock(page):
    """So that a second click is quick however slow this machine is."""
    page.clock.install(time=0)
    page.clock.pause_at(100_000)


def withdraw(page, warning):
    page.click(".withdraw summary")
    expect(page.locator(".withdraw [data-for]:visible")).to_contain_text(WORDING[warning])
    page.click("[name=withdraw]")


@pytest.fixture
def open_page(browser, cleanup):
    return lambda **options: cleanup.enter_context(browser.new_context(**options)).new_page()


def test_a_second_click_or_tap_reaches_no_control_of_the_next_page(open_page, hosted, make_study):
    folder = make_study(items_per_participant=2, questionnaire=CLOSING)
    server = hosted(folder)
    for name, is_touch in (("mouse", False), ("finger", True)):
        page = open_page(has_touch=is_touch, viewport={"width": 360, "height": 700})
        begin(page, server, name)
        expect_item(page, 1)
        spot = centre(page, YES)
        stop_the_clock(page)
        for heading in ("2 of 2", WORDING["questionnaire"]):
            (page.touchscreen.tap if is_touch else page.mouse.click)(*spot)
            expect(page.locator("h1")).to_have_text(heading)
            if is_touch:
                page.touchscreen.tap(*spot)
            else:
                page.mouse.down(click_count=2), page.mouse.up(click_count=2)
            page.clock.run_for(700)
        assert page.evaluate("([x, y]) => !!document.elementFromPoint(x, y).closest('label')", spot)
        assert not page.locator(":checked").count()
    assert len(answers(folder)) == 4

    # The draft outlives a reload, a choice can be taken back, and a comma is a decimal sign.
    page.get_by_label("Poetry").check()
    page.fill("[name=q_price]", "12,50")
    page.fill("[name=q_notes]", "Line one\n<b>two</b>")
    for _ in range(2):
        page.reload()
        expect(page.get_by_label("Poetry")).to_be_checked()
    page.get_by_label(WORDING["no_answer"]).check()
    page.reload()
    page.click("[name=next]")
    expect(page.locator("#completion-code")).to_be_visible()
    given = study_participants(folder).iloc[1][["q_genre", "q_price", "q_notes"]].fillna("")
    assert given.tolist() == ["", 12.5, "Line one\n<b>two</b>"]
    assert "Line one" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_no_answer_appears_where_continue_was(open_page, hosted, run, tmp_path):
    run("new", folder := tmp_path / "products", "--example", "products")
    server = hosted(folder)
    for name, has_script, height in (("ann", True, 420), ("bob", False, 1500)):
        page = open_page(java_script_enabled=has_script, viewport={"width": 360, "height": height})
        page.goto(f"{server.url}/join?participant={name}")
        page.press("[name=consent][value=yes]", "Enter")
        expect(page.locator("[name=step]")).to_have_value("instructions")
        while page.locator("[name=next]").count():
            step = page.input_value("[name=step]")
            page.focus("[name=next]")
            last = page.locator("[name=next]").bounding_box()
            page.keyboard.press("Enter")
            expect(page.locator("[name=step]")).not_to_have_value(step)
            page.wait_for_load_state()
        box = page.locator(".choices").bounding_box()
        assert box["y"] > last["y"] + last["height"] or box["y"] + box["height"] < last["y"]


def test_answers_wait_for_the_image_and_a_slow_save_is_announced(page, hosted, make_study):
    folder = with_images(make_study, items_per_participant=2)
    held = []
    page.route("**/image/*", lambda route: held.append(route))
    begin(page, hosted(folder))
    status = page.locator("#connection")
    expect(status).to_have_text(WORDING["image_wait"])
    page.click(YES, force=True)
    with page.expect_request(re.compile("try=1")):
        held[0].abort()
    expect(page.locator(YES)).to_be_disabled()
    assert not answers(folder)
    page.unroute("**/image/*")
    expect(status).to_be_empty()

    page.route("**/task", lambda route: held.append(route))
    page.click(NO)
    expect(status).to_have_text(WORDING["not_saved"])
    page.route("**/image/*", lambda route: route.abort())
    held[-1].continue_()
    expect_item(page, 2)
    page.unroute("**/task")
    assert [(row.decision, row.restarted) for row in answers(folder)] == [(0, 0)]

    # An image that never comes, even after a reload, does not stand in the way of withdrawing.
    page.reload()
    expect(status).to_have_text(WORDING["image_wait"])
    assert page.get_attribute("html", "translate") == "no"
    withdraw(page, "withdraw_drops")
    expect(page.locator("#message")).to_have_text(WORDING["withdrawn"])


def test_tabs_share_their_consent_and_another_browser_can_only_ask(
    page, open_page, served, make_study
):
    folder = make_study(items_per_participant=3)
    server = served(folder)

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    # An outage swallows the reply to the consent, and then the reload.
    page.goto(link := f"{server.url}/join?participant=ann")
    page.route("**/join", lose_the_reply)
    page.click("[name=consent][value=yes]")
    expect(page.locator("#connection")).to_have_text(WORDING["not_saved"])
    page.unroute_all(behavior="wait")
    page.route("**/join?*", lambda route: route.fulfill(status=502, body="Bad gateway"), times=1)
    page.reload()
    page.goto(link)
    page.click("[name=next]")
    expect_item(page, 1)

    (tab := page.context.new_page()).goto(link)
    expect(tab.locator("[name=owner]")).not_to_have_value("")
    page.click(YES)
    expect(tab.locator("#connection")).to_have_text(WORDING["answered_elsewhere"])
    tab.click(YES)
    expect(tab.locator("#notice")).to_have_text(WORDING["answered_before"])

    (other := open_page()).goto(link)
    other.click(NO)
    expect_item(other, 3)
    withdraw(other, "withdraw_asks")
    expect(other.locator("[data-reason=withdrawal_requested]")).to_be_visible()

    page.click(YES)
    expect(page.locator("#notice")).to_have_text(WORDING["answered_before"])
    page.click(YES)
    expect(page.locator("#completion-code")).to_be_visible()
    marks = study_log(folder)[["decision", "browser", "restarted"]].to_numpy().tolist()
    assert marks == [[1, 1, 0], [0, 2, 1], [1, 1, 1]]

    withdraw(tab, "withdraw_drops")
    expect(tab.locator("#message")).to_have_text(WORDING["withdrawn"])
    assert study_log(folder).empty


def test_a_tab_without_storage_still_keeps_its_consent_and_its_draft(page, hosted, make_study):
    page.add_init_script(
        "for (const name of ['sessionStorage', 'BroadcastChannel']) "
        "Object.defineProperty(window, name, {get() { throw new Error('denied'); }})"
    )
    slider = {"kind": "slider", "minimum": 0, "maximum": 100}
    begin(page, hosted(make_study(response=slider, conditions=["random"])))
    expect_item(page, 1)
    spot = centre(page, "[type=range]")
    stop_the_clock(page)
    page.evaluate("step.shownAt = performance.now()")
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    assert not page.input_value("[name=answer]")
    page.mouse.click(*spot)
    value = page.input_value("[name=answer]")
    assert value
    page.reload()
    expect(page.locator("[type=range].is-set")).to_have_value(value)
    withdraw(page, "withdraw_drops")
    expect(page.locator("#message")).to_have_text(WORDING["withdrawn"])


def test_a_reload_keeps_the_feedback_that_a_stranger_does_not_get(
    page, browser, hosted, make_study
):
    server = hosted(make_study(conditions=["random"], condition={"random": {"feedback": True}}))
    begin(page, server)
    expect_item(page, 1)
    page.click(YES)
    expect(page.locator("#feedback")).to_contain_text(WORDING["your_answer"])
    told = page.text_content("#feedback")
    page.reload()
    expect(page.locator("#feedback")).to_have_text(told)
    with browser.new_context() as elsewhere:
        stranger = elsewhere.new_page()
        with stranger.expect_response("**/task") as asked_again:
            stranger.goto(page.url)
        for html in (asked_again.value.text(), stranger.content()):
            assert re.findall("<dt>(.*?)</dt>", html) == [WORDING["right_answer"]]
    page.click("[name=next]")
    expect_item(page, 2)


def test_a_right_to_left_item_is_drawn_in_reading_order(page, hosted, make_study):
    folder = make_study(items={"layout": "table"})
    with (folder / "items.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [
            [n, "iPhone הוא טלפון מצוין, ויתרה של -35 שקל", -1200, n % 5 + 1, n] for n in range(9)
        ]
        csv.writer(file).writerows([["item", "summary", "text", "rating", "score"], *rows])
    begin(page, hosted(folder))
    expect_item(page, 1)
    left_to_right = """cell => {
        const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), letters = [];
        for (let node; (node = walker.nextNode()); ) for (let at = 0; at < node.length; at++) {
            const range = new Range();
            range.setStart(node, at), range.setEnd(node, at + 1);
            letters.push([range.getBoundingClientRect().left, node.data[at]]);
        }
        return letters.sort((a, b) => a[0] - b[0]).map((letter) => letter[1]).join("");
    }"""
    title, balance = (cell.evaluate(left_to_right) for cell in page.locator("td").all())
    assert title.endswith(" iPhone") and " -35 " in title and balance == "-1200"
