from playwright.sync_api import expect

from tests.panel.conftest import Panel
from tests.web.conftest import hosted  # noqa: F401
from unanchor.web.admin import login_link


def test_a_reviewer_and_the_chair_on_a_phone(run, site, hosted, page, axe, tmp_path):  # noqa: F811
    folder = tmp_path / "grants"
    run("new", folder, "--template", "panel")
    study, url = Panel(site(folder)), hosted(folder).url
    for number, who in enumerate(study.join("Bob", "Cy", "Di")):
        for _ in range(12):
            who.answer(1 + (len(who.page.item[1]) + number) % 7)
    page.set_viewport_size({"width": 360, "height": 740})

    def press(name):
        page.get_by_role("button", name=name, exact=True).first.click()

    def check():
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert axe(page) == []

    page.goto(f"{url}/join?participant=Ada")
    press("I agree, start the study")
    press("Begin")
    page.get_by_role("radio").nth(2).check()
    press("Continue")
    expect(page.locator("#progress")).to_have_text("2 of 18")
    press("Put this file off")
    expect(page.locator("#notice")).to_contain_text("put off")
    page.get_by_text("Declare a conflict of interest").click()
    page.get_by_label("The reason").fill("My neighbour")
    check()
    press("I have a conflict")
    expect(page.locator("#notice")).to_contain_text("conflict is recorded")
    press("Your answers")
    press("Change")
    expect(page.locator("#given")).to_have_text("Your answer: 3")
    page.get_by_role("radio").nth(5).check()
    press("Continue")
    expect(page.locator(".answers")).to_contain_text("6 corrected")
    check()
    press("Stop for now")
    expect(page.locator("#count")).to_contain_text("1 of 18")
    check()
    assert study.table("events")["event"].tolist() == [
        *("put_off", "conflict", "stopped", "correction")
    ]

    page.goto(login_link(url, study.store.study()))
    expect(page.locator("#reviews")).to_have_text("37 of 72")
    check()
    page.get_by_role("link", name="Ranking").click()
    page.get_by_label("will be chosen").fill("5")
    press("Rank the files")
    expect(page.get_by_role("region", name="Ranking")).to_be_visible()
    check()
