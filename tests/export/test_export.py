import csv
import hashlib
import json
import sqlite3

import openpyxl
import pandas as pd
import pytest
from sqlalchemy import select, update

from tests.visitor import Visitor
from unanchor.flow import stages
from unanchor.flow.progress import load_progress
from unanchor.results import log
from unanchor.results.log import open_results, study_log, study_participants
from unanchor.store import schema
from unanchor.store.access import trial_query
from unanchor.tables.read import read_table

AWKWARD = '=HYPERLINK("http://example.org"), "so"; so\nnaïve 好 👍'
QUESTIONS = {
    "quiz": {"questions": [{"text": "Judge what?", "options": ["a", "b"], "answer": "a"}]},
    "questionnaire": [
        {"name": "thoughts", "kind": "text", "text": "Anything else?"},
        {"name": "mood", "kind": "number", "text": "Your mood?"},
        {"name": "ease", "kind": "scale", "text": "Easy?", "low_label": "No", "required": False},
    ],
}


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def even(texts):
    return "no" if int(texts[0].split()[-1]) % 2 else "yes"


def take_part_with_questions(client, name):
    visitor = Visitor(client, name).begin().post(q_q1="2").post(q_q1="1").finish(even)
    assert visitor.post(q_thoughts=AWKWARD, q_mood="-1.5", q_ease="4").page.code
    return visitor


def join_trial(client, name="me"):
    query = dict(pair.split("=") for pair in trial_query(client.store.study()).split("&"))
    return Visitor(client, name, **query)


def test_export_equals_what_people_saw_and_answered(
    backend, make_study, site, run, tmp_path, monkeypatch
):
    monkeypatch.setattr(log, "PEOPLE_PER_BATCH", 2)
    client = site(make_study())
    visitors = [Visitor(client, f"worker{n}").finish(even) for n in range(3)]
    visitors.append(Visitor(client, "worker3").begin().answer("yes", response_ms="1234"))
    visitors.append(Visitor(client, "worker4").begin())
    out = tmp_path / "out"
    run("export", client.folder, "--out", out, "--with-ids")

    people, decisions = rows(out / "participants.csv"), rows(out / "decisions.csv")
    items = {row["item"]: row for row in rows(out / "items.csv")}
    assert [row["worker_id"] for row in people] == [f"worker{n}" for n in range(5)]
    assert [row["decisions"] for row in people] == ["4", "4", "4", "1", "0"]
    assert [row["finished"] for row in people] == ["1", "1", "1", "0", "0"]
    for person, visitor in zip(people, visitors, strict=True):
        own = [row for row in decisions if row["participant"] == person["participant"]]
        assert [int(row["position"]) for row in own] == list(range(1, len(own) + 1))
        assert visitor.seen == [
            (
                [items[row["item"]]["summary"], items[row["item"]]["text"]],
                "yes" if row["decision"] == "1" else "no",
            )
            for row in own
        ]
    assert all(row["truth"] == str(int(int(row["item"][1:]) % 5 >= 3)) for row in decisions)
    assert decisions[-1]["response_ms"] == "1234"
    with client.store.read() as connection:
        stored = connection.execute(select(schema.participants).order_by("id")).all()
    assert [int(row["seed"]) for row in people] == [row.seed for row in stored]
    consented = pd.Timestamp(people[0]["consented_at"]).timestamp()
    assert consented == pytest.approx(stored[0].consented_at, abs=0.001, rel=0)


def test_no_file_identifies_anyone_unless_asked(make_study, site, run, tmp_path):
    client = site(make_study())
    Visitor(client, "A1WORKERSECRET").finish()
    run("export", client.folder, "--out", tmp_path / "out")
    everything = "".join(file.read_text() for file in (tmp_path / "out").iterdir())
    with client.store.read() as connection:
        who = connection.execute(select(schema.participants)).one()
    study = client.store.study()
    secrets = [who.worker_id, who.worker_hash, who.token, who.owner_key, who.completion_code]
    for secret in [*secrets, study.secret, study.id_key, study.trial_key, str(tmp_path)]:
        assert secret not in everything
    assert who.pseudonym in everything


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_answers_survive_every_format(ending, make_study, site, run, tmp_path):
    client = site(make_study(**QUESTIONS))
    take_part_with_questions(client, "one")
    Visitor(client, "two").begin().post(q_q1="2").post(q_q1="2")
    out = tmp_path / "out"
    run("export", client.folder, "--out", out, "--format", ending)

    people = read_table(out / f"participants.{ending}").frame
    assert people["q_thoughts"].tolist() == [AWKWARD, ""]
    assert people["q_mood"].tolist() == ["-1.5", ""]
    assert people["q_ease"].tolist() == ["4", ""]
    assert people["status"].tolist() == ["finished", "screened_out"]
    assert people["quiz_attempts"].tolist() == ["2", "2"]
    assert people["quiz_passed"].tolist() == ["1", "0"]
    replies = read_table(out / f"responses.{ending}").frame
    assert replies["passed"].tolist() == ["0", "1", "", "", "", "0", "0"]
    decisions, expected = read_table(out / f"decisions.{ending}"), study_log(client.folder)
    assert decisions.numbers("score").tolist() == expected["score"].tolist()
    assert decisions.times("answered_at").tolist() == expected["answered_at"].tolist()
    if ending == "csv":
        assert rows(out / "participants.csv")[0]["q_thoughts"] == "'" + AWKWARD
    if ending == "xlsx":
        cells = next(openpyxl.load_workbook(out / "participants.xlsx").active.iter_rows(2))
        assert [cell.data_type for cell in cells[-3:]] == ["s", "n", "n"]


def test_codebook_and_manifest_describe_every_file(make_study, site, run, tmp_path):
    client = site(make_study(seed=7, **QUESTIONS))
    take_part_with_questions(client, "one")
    out = tmp_path / "out"
    run("export", client.folder, "--out", out)

    manifest, codebook = json.loads((out / "manifest.json").read_text()), rows(out / "codebook.csv")
    assert {file.name for file in out.iterdir()} == {*manifest["files"], "manifest.json"}
    for name, about in manifest["files"].items():
        assert about["sha256"] == hashlib.sha256((out / name).read_bytes()).hexdigest()
        assert about["rows"] == len(rows(out / name))
        if name != "codebook.csv":
            described = [row["column"] for row in codebook if f"{row['table']}.csv" == name]
            assert described == list(rows(out / name)[0])
    assert "Easy? [1 (No) to 5]" in [row["meaning"] for row in codebook]
    assert (manifest["seed"], manifest["fingerprint"]) == (7, client.store.study().fingerprint)
    consent = hashlib.sha256(manifest["texts"]["consent"].encode()).hexdigest()
    assert consent.startswith(rows(out / "participants.csv")[0]["consent_version"])


def test_the_manifest_says_when_shipped_weights_were_used(make_study, site, run, tmp_path):
    client = site(make_study(conditions=["random", "dqn"]))
    run("export", client.folder, "--out", tmp_path / "out")
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert "shipped" in json.dumps(manifest["models"])
    assert "shipped" in " ".join(manifest["study_notes"])
    assert len(manifest["model_sha256"]) >= 1


def test_trial_runs_are_kept_apart_from_real_data(make_study, site, run, tmp_path):
    client = site(make_study())
    join_trial(client).finish()
    result = run("export", client.folder, "--out", tmp_path / "live", "--format", "parquet")
    assert "add --mode trial" in result.stderr
    assert pd.read_parquet(tmp_path / "live/decisions.parquet").empty
    Visitor(client, "real").begin().answer()
    assert study_log(client.folder)["mode"].tolist() == ["live"]
    run("export", client.folder, "--out", tmp_path / "trial", "--mode", "trial")
    assert [row["mode"] for row in rows(tmp_path / "trial/decisions.csv")] == ["trial"] * 4


def test_each_trial_run_keeps_the_items_that_it_saw(make_study, site):
    before = site(make_study())
    join_trial(before).finish()
    after = site(make_study(items={"positive_from": 2}))
    join_trial(after, "again").finish()
    decisions = study_log(after.folder, "trial")
    stars = decisions["item"].str[1:].astype(int) % 5 + 1
    assert decisions["truth"].tolist() == (stars >= [4] * 4 + [2] * 4).tolist()
    assert decisions["fingerprint"].nunique() == 2


def test_retracted_answers_and_refusals_are_left_out(make_study, site):
    client = site(make_study(**QUESTIONS))
    take_part_with_questions(client, "stays")
    take_part_with_questions(client, "leaves")
    Visitor(client, "declines").post(consent="no")
    with client.store.read() as connection:
        token = connection.scalar(select(schema.participants.c.token).filter_by(worker_id="leaves"))
    stages.withdraw(client.store, load_progress(client.store, token).who)

    with open_results(client.folder) as results:
        tables = {name: table.whole() for name, table in results.tables().items()}
    people = tables["participants"]
    assert people["retracted"].tolist() == [0, 1]
    assert people["q_thoughts"].tolist() == [AWKWARD, ""]
    assert people["decisions"].tolist() == [4, 0]
    for name in ("decisions", "responses"):
        assert set(tables[name]["participant"]) == {people["participant"][0]}


def test_flags_and_exclusions_mark_rows_and_remove_none(make_study, site):
    client = site(make_study(quality={"exclude": ["driven"], "fast_seconds": 1e-9}))
    Visitor(client, "robot").begin().answer(driven="1")
    Visitor(client, "doubtful").begin().answer()
    Visitor(client, "fine").begin().answer()
    with client.store.write() as connection:
        excluding = update(schema.participants).filter_by(worker_id="doubtful")
        connection.execute(excluding.values(excluded_at=1.0, exclusion_reason="wrote in"))
    people = study_participants(client.folder)
    assert people["flags"].tolist() == ["driven", "", ""]
    assert people["exclusion_reason"].tolist() == ["rule: driven", "researcher: wrote in", ""]
    assert study_log(client.folder)["excluded"].tolist() == [1, 1, 0]


def test_all_tables_show_one_moment_while_answers_arrive(backend, make_study, site):
    client = site(make_study())
    working = Visitor(client, "early").begin().answer()
    with open_results(client.folder) as results:
        decisions = results.decisions().whole()
        working.finish()
        Visitor(client, "late").finish()
        people = results.participants().whole()
    assert len(decisions) == 1
    assert people[["status", "decisions"]].to_numpy().tolist() == [["task", 1]]
    assert len(study_log(client.folder)) == 8


def test_damaged_records_are_reported_and_stop_nothing(make_study, site, run, tmp_path):
    client = site(make_study(**QUESTIONS))
    take_part_with_questions(client, "damaged")
    take_part_with_questions(client, "sound")
    database = sqlite3.connect(client.folder / "study.db", isolation_level=None)
    for table, change, row in [
        ("responses", "value = CAST(x'6869ff' AS TEXT)", "name = 'thoughts'"),
        ("responses", "value = x'fffe'", "name = 'mood'"),
        ("presentations", "response_ms = 'soon', shown_at = 1e300", "position = 1"),
        ("presentations", "item = 'gone'", "position = 2"),
    ]:
        database.execute(f"UPDATE {table} SET {change} WHERE participant_id = 1 AND {row}")
    database.close()
    result = run("export", client.folder, "--out", tmp_path / "out")

    people = rows(tmp_path / "out/participants.csv")
    assert [row["q_thoughts"] for row in people] == ["hi\ufffd", "'" + AWKWARD]
    assert [row["q_mood"] for row in people] == ["", "-1.5"]
    assert len(rows(tmp_path / "out/decisions.csv")) == 8
    for place in ("q_thoughts", "q_mood", "response_ms", "shown_at", "truth and score"):
        assert f", {place}: " in result.stderr
    assert people[0]["participant"] in result.stderr


def test_nothing_is_overwritten_by_default(make_study, site, run, tmp_path):
    client = site(make_study())
    out = tmp_path / "out"
    run("export", client.folder, "--out", out)
    Visitor(client, "one").finish()
    assert "--overwrite" in run("export", client.folder, "--out", out, code=1).stderr
    assert rows(out / "decisions.csv") == []
    run("export", client.folder, "--out", out, "--overwrite")
    assert len(rows(out / "decisions.csv")) == 4

    items = (client.folder / "items.csv").read_bytes()
    refusal = run("export", client.folder, "--out", client.folder, "--overwrite", code=1)
    assert "own files" in refusal.stderr
    assert (client.folder / "items.csv").read_bytes() == items


def test_an_evidence_study_exports_which_reviews_were_read(make_study, site, run, tmp_path):
    folder = make_study(
        task="evidence",
        conditions=["random", "selected", "all"],
        items_per_participant=2,
        items={"group": "product"},
    )
    # Products 0 to 3 share their names with reviews.
    lines = [f"{n},{n % 4},Summary {n},Text {n},{n % 5 + 1},{n % 7}\n" for n in range(20)]
    (folder / "items.csv").write_text("item,product,summary,text,rating,score\n" + "".join(lines))
    client = site(folder)
    run("export", folder, "--out", tmp_path / "empty")
    seen = []
    for name in "abc":
        visitor = Visitor(client, name).begin()
        while not visitor.page.code:
            if "answer" in visitor.page.buttons:
                visitor.answer("yes")
            else:
                seen.append(visitor.page.item[0].removeprefix("Summary "))
                visitor.post(next="yes")
    run("export", folder, "--out", tmp_path / "out")

    decisions, readings = rows(tmp_path / "out/decisions.csv"), rows(tmp_path / "out/readings.csv")
    assert [row["item"] for row in readings] == seen
    assert [review for row in decisions for review in json.loads(row["shown"])] == seen
    assert [row["position"] for row in decisions] == ["1", "2"] * 3
    assert {row["truth"] + row["score"] for row in decisions} == {""}
    assert [(row["position"], row["product"], row["reading"]) for row in readings] == [
        (row["position"], row["item"], str(n))
        for row in decisions
        for n in range(1, len(json.loads(row["shown"])) + 1)
    ]
