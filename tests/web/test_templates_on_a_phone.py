import pandas as pd
import pytest
import tomlkit
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def phone(browser):
    with browser.new_context(**PHONE) as context:
        yield context.new_page()


def begin(page, url, name="ann"):
    page.goto(f"{url}/join?participant={name}")
    send(page, "button[name=consent][value=yes]")
    send(page)


def send(page, button="button[name=next]"):
    """Tap a button, and wait for the page that follows."""
    page.evaluate("document.querySelector('main').id = 'left'")
    page.tap(button)
    page.wait_for_selector("main:not(#left)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def answer_item(page, turn):
    """Returns the answer, and the confidence if one is asked for."""
    if page.locator("button[name=answer]").count():
        send(page, f"button[name=answer][value={'yes' if turn % 2 else 'no'}]")
        return [turn % 2]
    assert not page.locator(":checked").count()
    given = []
    for name in ("answer", "confidence"):
        if options := page.locator(f"label:has([name={name}])").all():
            (option := options[2 * turn % len(options)]).tap()
            given.append(option.inner_text().strip())
    send(page)
    return given


def take_part(page):
    """Returns each item's texts, with what was answered."""
    seen = []
    while not page.locator("#completion-code").count():
        if page.locator("[name=answer]").count():
            texts = page.locator("article :is(h2, p, dd)").all_inner_texts()
            seen.append([texts, *map(str, answer_item(page, len(seen)))])
        else:
            for option in page.locator("label:has([type=radio])").all()[:1]:
                option.tap()
            send(page)
    return seen


def exported(run, folder):
    run("export", folder, "--out", out := folder.with_name("out"))
    log, items = (pd.read_csv(out / f"{name}.csv", dtype=str) for name in ("decisions", "items"))
    items, rows = items.set_index("item"), []
    for _, row in log.iterrows():
        shown = ["summary", "text"] + ["suggestion"] * (row.condition == "assisted")
        given = row.filter(["decision", "rating", "choice", "confidence"])
        rows.append([items.loc[row["item"]].filter(shown).tolist(), *given])
    return rows


@pytest.mark.parametrize("template", ["books", "rating", "labelling", "warning"])
def test_a_template_exports_what_was_seen_and_answered(phone, hosted, run, axe, tmp_path, template):
    run("new", folder := tmp_path / "study", "--template", template)
    settings = tomlkit.parse((folder / "study.toml").read_text())
    settings["items_per_participant"] = 2
    (folder / "study.toml").write_text(tomlkit.dumps(settings))
    begin(phone, hosted(folder).url)
    if template == "labelling":  # it has both options and a scale
        assert axe(phone) == []
    seen = take_part(phone)
    assert len(seen) >= 2 and exported(run, folder) == seen


def test_a_slider_has_no_value_until_it_is_touched(phone, browser, hosted, make_study, run, axe):
    folder = make_study(response={"kind": "slider", "low_label": "Dull"}, direction="rtl")
    begin(phone, hosted(folder).url)
    line, box = phone.locator("[type=range]"), phone.locator("[name=answer]")
    assert axe(phone) == []
    assert not phone.evaluate("document.forms[0].checkValidity()")
    expect(line).not_to_have_class("is-set")

    line.tap()  # exactly where the hidden handle lies
    expect(box).to_have_value("50")
    send(phone)
    expect(box).to_have_value("")
    line.tap(position={"x": 2, "y": 20})
    expect(line).to_have_class("is-set")
    send(phone)
    line.press("Home")
    line.press("ArrowUp")
    send(phone)

    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto(phone.url)
        expect(plain.locator("[type=range]")).to_be_hidden()
        plain.fill("[name=answer]", "12,50")
        plain.press("[name=answer]", "Enter")
        plain.wait_for_selector("#completion-code")
    assert [float(rating) for _, rating in exported(run, folder)] == [50, 100, 1, 12.5]


@pytest.mark.parametrize("has_script", [True, False])
def test_labels_scales_feedback_and_breaks_work_by_keyboard(
    browser, hosted, make_study, run, has_script
):
    folder = make_study(
        conditions=["random"],
        items_per_participant=2,
        response={"kind": "choice", "options": list("12345"), "confidence": True},
        condition={"random": {"feedback": True, "break_every": 1, "break_seconds": 1e-9}},
    )
    settings = folder / "study.toml"
    settings.write_text(settings.read_text().replace("positive_from = 4", ""))
    go_on = "Tab Enter"
    pages = [
        *(go_on, go_on),
        *("Tab Space Tab ArrowRight Enter", go_on, go_on),
        *("Tab ArrowDown ArrowDown Tab Space Tab Space", go_on),
    ]
    with browser.new_context(java_script_enabled=has_script) as context:
        page = context.new_page()
        page.goto(f"{hosted(folder).url}/join?participant=ann")
        for keys, step in zip(pages, ["instructions", *"12345", "finished"], strict=True):
            for key in keys.split():
                page.keyboard.press(key)
            expect(page.locator("[name=step]")).to_have_value(step)
    assert [given for _, *given in exported(run, folder)] == [["1", "2"], ["3", "1"]]
