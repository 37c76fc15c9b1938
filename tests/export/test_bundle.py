import hashlib
import io
import json
import re
import runpy
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest

from tests.researcher import Researcher
from tests.visitor import Visitor
from unanchor.analysis import read_log
from unanchor.results.analysis import analyze_study

STUDIES = {
    "decision": ({"conditions": ["random", "dqn"]}, ["no", "yes"]),
    "rating": (
        {
            "conditions": ["plain", "gewarnt ü"],
            "condition": {"plain": {"ordering": "random"}, "gewarnt ü": {"ordering": "random"}},
            "response": {"kind": "scale", "comment": True},
            "practice": {"items": ["i00"]},
        },
        list("12345"),
    ),
    "choice": (
        {
            "conditions": ["random", "fixed"],
            "response": {"kind": "choice", "options": list("12345")},
            "items": {"positive_from": None},
        },
        list("12345"),
    ),
}


@pytest.fixture
def filled(make_study, site):
    def filled(kind, people=6):
        keys, answers = STUDIES[kind]
        folder = make_study(
            items_per_participant=12,
            participants=people,
            questionnaire=[{"name": "remarks", "kind": "text", "text": "Anything else?"}],
            recruitment={"completion_code": "SECRETCODE"},
            **{key: value for key, value in keys.items() if key != "items"},
        )
        if "items" in keys:
            settings = folder / "study.toml"
            settings.write_text(settings.read_text().replace("positive_from = 4", ""))
        client = site(folder)
        for number in range(people):
            visitor = Visitor(client, f"WORKER{number}").begin()
            while visitor.page.item:
                item = int(visitor.page.item[0].split()[-1])
                given = answers[(item + (item * number % 7 < 2)) % len(answers)]
                visitor.post(next="yes", answer=given, comment=f"I am WORKER{number}")
            visitor.post(q_remarks=f"My id is WORKER{number}")
        return client

    return filled


@pytest.mark.parametrize("kind", STUDIES)
def test_both_scripts_run_and_agree_with_each_other_and_the_analysis(
    kind, filled, run, tmp_path, capsys
):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed (see docs/development.md)")
    client, out = filled(kind), tmp_path / "a bundle"
    researcher = Researcher(client)
    researcher.post("exclude", id=researcher.person("WORKER0").pseudonym, reason="WORKER0 cheated")
    run("preregister", client.folder)
    run("export", client.folder, "--out", out, "--bundle")

    runpy.run_path(str(out / "analyse.py"))
    printed = capsys.readouterr().out
    by_r = subprocess.run(["Rscript", out / "analyse.R"], capture_output=True, encoding="utf-8")
    assert (by_r.stdout, by_r.stderr) == (printed, "")
    assert "== Without the excluded: 5 people" in printed
    assert ("lag1_strength" in printed) == (kind != "choice")
    analysis = analyze_study(client.folder)
    (difference,) = (analysis.answer_contrasts if kind == "rating" else analysis.contrasts).values()
    assert re.search(r"  is [^:]+: (\S+)", printed)[1] == f"{difference.estimate:+.4f}"
    assert len(read_log(out / "decisions.csv").frame) == analysis.overall.decisions

    everything = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    study = client.store.study()
    for secret in ("WORKER", "SECRETCODE", study.secret, study.trial_key, str(tmp_path)):
        assert secret.encode() not in everything


def test_a_bundle_holds_lags_materials_and_weights_and_nothing_else(filled, run, tmp_path):
    client, out = filled("decision", people=2), tmp_path / "bundle"
    export = ("export", client.folder, "--out", out, "--bundle")
    run(*export)
    rows = pd.read_csv(out / "decisions.csv")
    for _, own in rows.groupby("participant"):
        assert own["lag2_item"].fillna("").tolist() == ["", "", *own["item"][:-2]]
        assert own["lag1_decision"][1:].tolist() == own["decision"][:-1].tolist()
    assert set(rows) <= set(pd.read_csv(out / "codebook.csv")["column"])
    assert (out / "weights/dqn.safetensors").read_bytes() == client.store.snapshot().models[
        "dqn.safetensors"
    ]
    assert (out / "materials/consent.md").read_text() == client.store.snapshot().texts["consent"]
    listed = json.loads((out / "manifest.json").read_text())["files"]
    for name, about in listed.items():
        assert hashlib.sha256((out / name).read_bytes()).hexdigest() == about["sha256"]

    download = Researcher(client).post("export", format="csv", bundle="yes")
    assert set(zipfile.ZipFile(io.BytesIO(download.content)).namelist()) == {
        *listed,
        "manifest.json",
    }
    assert "--overwrite" in run(*export, code=1).stderr
    assert "never holds ids" in run(*export, "--with-ids", code=1).stderr
    run(*export, "--overwrite")
    run("export", client.folder, "--out", out, "--with-ids", "--format", "xlsx", "--overwrite")
    assert "would be published" in run(*export, "--overwrite", code=1).stderr


def test_nothing_is_published_while_someone_asks_to_withdraw(make_study, site, run, tmp_path):
    client = site(make_study())
    Visitor(client, "ada").begin().answer()
    assert Visitor(client, "ada").post(withdraw="yes").page.reason == "withdrawal_requested"
    refusal = run("export", client.folder, "--out", tmp_path / "out", "--bundle", code=1)
    assert "requests to withdraw" in refusal.stderr and not (tmp_path / "out").exists()
