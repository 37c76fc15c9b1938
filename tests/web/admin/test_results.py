import csv
import io
import zipfile

from tests.researcher import text_of
from tests.visitor import Visitor


def test_results_of_a_running_study_take_a_deliberate_and_recorded_step(dashboard, run):
    researcher = dashboard(participants=3)
    assert "Nobody has taken part yet" in researcher.read("results")
    for name in ("=1+1", "b"):
        Visitor(researcher.client, name).finish()
    researcher.post("exclude", id=researcher.person("b").pseudonym, reason="@SUM(A1)")
    assert "still running" in researcher.read("results")
    researcher.post("report", 409)
    researcher.post("export", 409, format="csv")
    researcher.post("export", 400, format="../csv", peek="yes")
    assert researcher.client.get("/admin/report?peek=yes").status_code == 303

    response = researcher.post("export", format="csv", peek="yes", with_ids="yes")
    assert response.headers["Cache-Control"] == "no-store"
    archive, out = zipfile.ZipFile(io.BytesIO(response.content)), researcher.folder / "out"
    run("export", researcher.folder, "--out", out, "--with-ids")
    assert sorted(archive.namelist()) == sorted(file.name for file in out.iterdir())
    for name in ("decisions.csv", "participants.csv"):
        assert archive.read(name) == (out / name).read_bytes()
    people = list(csv.DictReader((out / "participants.csv").open(encoding="utf-8-sig")))
    assert [row["exclusion_reason"] for row in people] == ["", "researcher: @SUM(A1)"]
    assert people[0]["worker_id"] == "'=1+1"

    run("analyze", researcher.folder, "--json")
    looked = "live data, with 2 of 3 places filled"
    assert researcher.actions()[1:] == [
        ("dashboard", "export", f"{looked}; with ids"),
        ("command", "export", f"{looked}; with ids"),
        ("command", "analyze", looked),
    ]
    Visitor(researcher.client, "c").finish()
    assert "still running" not in researcher.read("results")


def test_a_refusal_by_the_analysis_is_shown_and_counts_as_no_look(dashboard):
    researcher = dashboard()
    Visitor(researcher.client, "a").begin()
    assert "Nobody has answered an item yet" in researcher.read("results")
    assert "has no decisions" in text_of(researcher.post("report", 409, peek="yes"))
    assert researcher.actions() == []
