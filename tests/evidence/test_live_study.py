import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.visitor import Visitor
from unanchor.evidence.conditions import CONDITIONS
from unanchor.evidence.reader import Reader
from unanchor.simulation.readers import simulate_readers
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot

PLANTED = Reader((1.0, 0.5, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2), confirmation=0.5)


def take_part(page, url, reviews):
    """Finish the study, saying yes to every other product. Returns what was seen and answered."""
    page.goto(url)
    page.click("button[name=consent][value=yes]")
    page.click("button[name=next]")
    progress, decisions, read = page.locator("progress"), [], []
    for step in range(int(progress.get_attribute("max"))):
        expect(progress).to_have_attribute("value", str(step))
        if step == 1:
            page.reload()
        texts = page.locator("article > *").all_text_contents()
        if page.locator("button[name=answer]").count():
            decision = len(decisions) % 2
            decisions.append((texts[0], read, decision))
            read = []
            page.click(f"button[name=answer][value={'yes' if decision else 'no'}]")
        else:
            read.append(reviews[texts[-1]])
            page.click("button[name=next]")
    expect(page.locator("#completion-code")).not_to_be_empty()
    return decisions


def test_chromium_completes_the_study_and_the_export_holds_what_was_read(
    products, served, page, run, tmp_path
):
    folder = products(items_per_participant=2)
    reviews = pd.read_csv(folder / "reviews.csv").set_index("text")["item"]
    url = served(folder).url
    seen = [take_part(page, f"{url}/join?participant=p{n}", reviews) for n in range(3)]

    run("export", folder, "--out", tmp_path / "export")
    log = pd.read_csv(tmp_path / "export" / "decisions.csv", converters={"shown": json.loads})
    exported = {
        condition: list(zip(rows["item"], rows["shown"], rows["decision"], strict=True))
        for condition, rows in log.sort_values("position").groupby("condition")
    }
    assert sorted(exported.values()) == sorted(seen)
    assert {name: len(rows[0][1]) for name, rows in exported.items()} == {
        "random": 3,
        "selected": 3,
        "all": 8,
    }
    assert len({tuple(product for product, _, _ in rows) for rows in seen}) == 1


def test_a_study_and_its_export_give_the_same_analysis(products, site, run, tmp_path):
    folder = products(items_per_participant=2)
    client = site(folder)
    for number in range(6):
        Visitor(client, f"p{number}").finish(lambda texts: "yes")
    run("export", folder, "--out", tmp_path / "export")
    from_study, from_export = (
        json.loads(run("analyze", source, "--json").stdout)["agreement"]
        for source in (folder, tmp_path / "export" / "decisions.csv")
    )
    assert from_study == from_export
    assert from_study["conditions"]["selected"]["decisions"] == 4
    assert from_study["conditions"]["selected"]["agreement"]["estimate"] == 1


@pytest.fixture
def pilot(products, tmp_path):
    def pilot(readers, change=lambda log: log):
        log = simulate_readers(
            build_snapshot(open_folder(products())), PLANTED, CONDITIONS, readers, 0
        )
        change(log).to_csv(tmp_path / "pilot.csv", index=False)
        return tmp_path / "pilot.csv"

    return pilot


def test_train_recovers_planted_weights_from_the_random_condition_alone(products, pilot, run):
    def spoil_the_others(log):
        return log.assign(decision=log["decision"].where(log["condition"] == "random", 1))

    result = run("train", products(), "--pilot", pilot(600, spoil_the_others))
    assert "3,000 decisions of 600 participants" in result.stdout
    snapshot = build_snapshot(open_folder(products()))
    used = snapshot.provenance["models"]["selected"]
    assert used["source"] == "pilot"
    assert used["weights"] == pytest.approx(PLANTED.weights[:3], abs=0.12)
    assert used["confirmation"] == pytest.approx(PLANTED.confirmation, abs=0.15)
    assert not any("assumes" in note for note in snapshot.notes)


def test_training_again_keeps_the_earlier_weights(products, pilot, run):
    models = products() / "models"
    run("train", products(), "--pilot", pilot(20))
    earlier = (models / "evidence.json").read_text()
    run("train", products(), "--pilot", pilot(30))
    assert (models / "evidence.json").read_text() != earlier
    assert [path.read_text() for path in models.glob(".*/*/evidence.json")] == [earlier]


def test_a_served_pilot_leads_to_a_trained_main_study(products, site, run, tmp_path):
    folder = products(conditions=["random"], items_per_participant=10)
    liked = set(pd.read_csv(folder / "reviews.csv").query("rating >= 4")["text"])
    client = site(folder)
    for number in range(8):
        visitor, likes = Visitor(client, f"p{number}").begin(), 0
        while not visitor.page.code:
            if "answer" in visitor.page.buttons:
                visitor.answer("yes" if likes >= 2 else "no")
                likes = 0
            else:
                likes += visitor.page.item[-1] in liked
                visitor.post(next="yes")
    run("new", tmp_path / "main", "--from", folder)
    assert "80 decisions" in run("train", tmp_path / "main", "--pilot", folder).stdout
    assert "80 decisions of 8 participants" in run("train", tmp_path / "main").stdout
    used = build_snapshot(open_folder(tmp_path / "main")).provenance["models"]["selected"]
    assert used["source"] == "pilot" and min(used["weights"]) > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log.drop(columns="shown"), 'no column "shown"'),
        (lambda log: log[log["condition"] == "all"], 'no decisions from the condition "random"'),
        (lambda log: log.assign(shown="r01 r02 r03"), 'row 2, column "shown"'),
        (lambda log: log.assign(shown='["r01"]'), "evidence.shown is 3"),
        (lambda log: log.assign(shown='["r01", "r02", 7]'), 'names "7"'),
    ],
)
def test_train_refuses_a_pilot_it_cannot_use(products, pilot, run, change, message):
    assert message in run("train", products(), "--pilot", pilot(10, change), code=1).stderr
    assert not (products() / "models" / "evidence.json").exists()


def test_analyze_reports_agreement_in_words_and_in_the_report(pilot, run, tmp_path):
    log = pilot(30, lambda log: log.replace("Blender", "<b>Blender</b>"))
    printed = run("analyze", log, "--report", tmp_path / "report.html").stdout
    report = (tmp_path / "report.html").read_text()
    for text in (printed, report):
        assert "decided as a reader of all the reviews did" in text
        assert "Electric kettle" in text
    assert "<b>Blender</b>" in printed
    assert "<b>Blender" not in report
