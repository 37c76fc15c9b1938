"""Every page in Chromium, on a laptop and the narrowest phone, with markup in the data."""

import csv
import re
import zipfile

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import NotFound

from tests.recruitment.rehearsal import ThreadedServer
from tests.visitor import Visitor
from unanchor.web.admin import login_link
from unanchor.web.app import create_app

MARKUP = '=1+1"><img id=injected src=x>{{7*7}}'
CHECK = {"name": "check", "kind": "attention", "text": MARKUP, "options": [MARKUP, "B"]}
QUESTIONS = [CHECK | {"answer": "B"}, {"name": "note", "kind": "text", "text": "More?"}]


class Tour:
    def __init__(self, page, axe):
        self.page, self.axe, self.errors = page, axe, []
        page.on("pageerror", lambda error: self.errors.append(error))

        page.on(
            "console", lambda line: "Content Security" in line.text and self.errors.append(line)
        )

    def click(self, name):
        self.page.locator("a, button, summary").filter(has_text=name).first.click()

    def sees(self, heading, *texts):
        page = self.page
        expect(page.locator("h1")).to_have_text(heading)
        for text in texts:
            expect(page.locator("body")).to_contain_text(text)
        assert page.locator("#injected").count() == 0 and self.errors == []
        assert self.axe(page) == []
        page.set_viewport_size({"width": 320, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        if page.locator("table").count():  # only tables are rebuilt for a phone
            assert self.axe(page) == []
        page.set_viewport_size({"width": 1280, "height": 800})
        self.errors.clear()

    def go(self, name, heading, *texts):
        self.click(name)
        self.sees(heading, *texts)


@pytest.fixture
def tour(page, axe):
    return Tour(page, axe)


def test_from_the_printed_link_to_the_report(make_study, served, tour, page):
    keys = {"title": MARKUP, "questionnaire": QUESTIONS, "wording": {"yes": MARKUP}}
    folder = make_study(**keys)
    with (folder / "items.csv").open("w", newline="") as file:
        rows = [(f"{n}{MARKUP}", MARKUP, MARKUP + "x" * 99, n + 2, n) for n in range(4)]
        csv.writer(file).writerows([("item", "summary", "text", "rating", "score"), *rows])
    server = served(folder)
    page.goto(f"{server.url}/admin")
    tour.sees("Sign in")

    requested = []
    page.on("request", lambda request: requested.append((request.url, request.headers)))
    link, key = re.search(r"Dashboard +(\S+#(\w+))", server.output).groups()
    page.clock.install()
    page.goto(link)
    tour.sees("Overview", "Nobody has taken part yet")
    assert key not in page.url + repr(requested)

    part = MARKUP.partition("{{")[0]  # an id with such braces is an unfilled placeholder
    worker = part + "w" * 150
    visitor = Visitor(server.client, worker).finish(lambda _texts: "yes")
    visitor.post(q_check="1", q_note=MARKUP)
    page.clock.fast_forward(10_000)
    expect(page.locator("#filled")).to_have_text("1 of 8")
    tour.sees("Overview", "Failed a check")

    tour.click("Participants")
    page.get_by_label("Search").fill(part)
    tour.go("Find", "Participants", "1 to 1 of 1")
    expect(page.get_by_label("Search")).to_have_value(part)
    pseudonym = page.locator("a.id").inner_text()
    tour.click(pseudonym)
    page.get_by_label("Reason to exclude").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Excluded")
    page.locator(".sequence a").nth(2).click()
    expect(page.locator("#step-3")).to_be_in_viewport()
    tour.sees(pseudonym, worker, f"Chose “{MARKUP}”")
    tour.go("Refill this place", "Refill this place?")
    tour.go("Audit trail", "Audit trail", f"{pseudonym}: {MARKUP}")

    tour.go("Try it", "Try it")
    with page.expect_popup() as trial:
        page.get_by_label("Start a trial run of heuristic").click()
    trial.value.get_by_role("button", name="I agree").click()
    expect(trial.value.get_by_role("button", name="Begin")).to_be_visible()
    trial.value.close()
    tour.go("Trial data", "Participants", "1 to 1 of 1")
    expect(page.locator("tbody")).to_contain_text("heuristic")
    tour.click("Live")

    tour.go("Results", "Results", "still running")
    page.locator("form", has_text="Download the data").locator("[name=peek]").check()
    with page.expect_download() as download:
        tour.click("Download the data")
    assert "decisions.csv" in zipfile.ZipFile(download.value.path()).namelist()
    page.locator("[name=peek]").first.check()
    tour.click("Open the report")
    expect(page.locator("h1")).to_have_text(MARKUP, timeout=120_000)
    assert page.locator("#injected").count() == 0 and tour.errors == []

    page.goto(f"{server.url}/admin/privacy")
    tour.sees("Erasure", "ids of 1 person")
    page.get_by_label("Pseudonym or id").fill(worker)
    tour.go("Erase their data", "Erase for good?", pseudonym)
    tour.click("Erase for good")
    expect(page.locator("#identified")).to_contain_text("0 people")
    page.get_by_label("Pseudonym or id").fill(MARKUP)
    tour.go("Erase their data", "That could not be done", MARKUP)
    tour.click("Login link")
    tour.go("Show the link", "Login link", link)
    assert key not in server.output.replace(link, "")


def test_a_rehearsal_from_launch_to_payment(study_on, tour, page):
    study = study_on("prolific")
    page.goto(login_link(study.url, study.store.study(), "sandbox"))
    tour.go("Start a rehearsal", "Recruitment")
    page.get_by_label("The sandbox’s address").fill(study.sandbox.url)
    tour.go("See the plan", "Launch the study?", "The most it can cost")
    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_role("status")).to_have_text("The study is launched.")
    tour.click("Pay a bonus")
    tour.go("Decide about one person", "Recruitment", "0 of 8, with 8 bought")

    (worker,) = study.complete()
    tour.go("Check with Prolific", "Status", "Finished but unpaid (1)")
    tour.go("See the payment plan", "Payment plan", worker.id)
    tour.go("Carry out 1 line", "Payment", "1 done")
    assert study.paid == {worker.id: [150]}
    tour.click("Recruitment")
    tour.go("Stop…", "Stop recruiting?")
    tour.click("Stop recruiting")
    expect(page.locator("#state")).to_have_text("Stopped")


def test_it_works_without_javascript_behind_a_proxy_that_hides_a_prefix(
    dashboard, browser, cleanup
):
    study = dashboard()
    Visitor(study.client, "a").finish()
    app = create_app(study.folder)
    cleanup.callback(app.extensions["store"].close)

    def proxy(environ, start_response):
        before, _, environ["PATH_INFO"] = environ["PATH_INFO"].partition("/lab/books")
        return (NotFound() if before else app)(environ, start_response)

    url = cleanup.enter_context(ThreadedServer(proxy)).url + "/lab/books"
    context = cleanup.enter_context(browser.new_context(java_script_enabled=False))
    page, missing = context.new_page(), []
    page.on("response", lambda reply: reply.status == 404 and missing.append(reply.url))
    page.goto(f"{url}/admin")
    page.get_by_label("Login link or key").fill(login_link(url, study.store.study()))
    page.keyboard.press("Enter")
    page.locator("a.id").click()
    expect(page.locator(".sequence li")).to_have_count(4)
    assert [cookie["path"] for cookie in context.cookies()] == ["/lab/books/admin"]
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert context.cookies() == [] and missing == []
