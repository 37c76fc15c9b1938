import json
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pandas as pd

from tests.panel.conftest import Reviewer, write_files, write_panel


def test_600_files_and_8_reviewers_with_a_conflict_a_leaver_and_a_late_file(panel, run, tmp_path):
    study, rng = panel(600, keep_share_days=14), np.random.default_rng(0)
    people, chair = study.join(*"abcdefgh"), study.chair()
    leniency = dict(zip(people, rng.normal(0, 0.7, 8), strict=True))

    def sit(who, files):
        def rate(file):
            merit = int(file[1:]) * 37 % 101 / 25
            return f"{np.clip(2 + merit + leniency[who] + rng.normal(0, 0.6), 1, 7):.0f}"

        who.open().work(files, rate).post(act="stop")

    conflicted = people[0].file
    people[0].post(act="conflict", reason="My student")
    for who, pace in zip(people, [120, 90, 70, 60, 50, 40, 30, 25], strict=True):
        sit(who, pace)
    leaver = people.pop()
    leaver.open()  # and leaves that file open
    study.wait(24 * 60)
    chair.post("hand-on", id=chair.person("h").pseudonym)
    write_files(study.folder, 601)
    assert "added &#34;f600&#34;" in chair.post("take-in-items").text
    for files in (100, 600):
        for who in people:
            sit(who, files)
        study.wait(24 * 60)

    assert "Reviews 1,803 of 1,803" in chair.read()
    run("export", study.folder, "--out", tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out/decisions.csv")
    by_file = rows.groupby("item")
    assert len(rows) == 1803 and by_file["participant"].nunique().tolist() == [3] * 601
    assert chair.person("a").pseudonym not in {*by_file.get_group(conflicted)["participant"]}
    loads = sorted(rows["participant"].value_counts())
    assert loads[0] == 25 and loads[-1] - loads[1] <= 2
    piles = [set(pile) for _, pile in rows.groupby("participant")["item"] if len(pile) > 25]
    assert min(len(one & other) for one, other in combinations(piles, 2)) >= 10
    assert rows["sitting"].max() == 3
    rows["before"] = rows.groupby(["participant", "sitting"])["item"].shift()
    assert rows.duplicated(["item", "position_in_sitting"]).sum() <= 2
    assert rows.dropna(subset="before").duplicated(["item", "before"]).sum() <= 2
    assert "f600" in (tmp_path / "out/manifest.json").read_text()
    assert {"hand on share", "edit items"} <= {action for _, action, _ in chair.actions()}
    assert json.loads(run("analyze", study.folder, "--json").stdout)["answer"] == "rating"


def test_many_at_once_on_two_servers(postgres, monkeypatch, served, run, tmp_path):
    monkeypatch.setenv("UNANCHOR_DATABASE_URL", postgres.new_database())
    folder = write_panel(tmp_path / "panel", 40)
    servers = [served(folder, "--workers", "1") for _ in range(2)]
    people = [Reviewer(servers[n % 2].client, f"r{n}").post(consent="yes") for n in range(12)]

    def send(server, page):
        address = page.action.rpartition("/")[2]
        return server.client.post(f"/{address}", data=page.hidden | {"answer": "5"})

    def work(who):
        who.post(next="yes")
        with ThreadPoolExecutor(2) as both:
            while who.file:  # every answer goes to both servers at the same moment
                replies = list(both.map(send, servers, [who.page] * 2))
                assert [reply.status_code for reply in replies] == [200, 200]
                who.page = type(who.page)(replies[0])

    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(work, people))
    run("export", folder, "--out", tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out/decisions.csv")
    assert len(rows) == 120 and rows.groupby("item")["participant"].nunique().tolist() == [3] * 40
    assert rows["participant"].value_counts().between(8, 12).all()
