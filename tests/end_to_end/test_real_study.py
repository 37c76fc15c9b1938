"""The whole path on the paper's reviews: train, serve, take part, export and analyse."""

import csv
import html
import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

from tests.visitor import Visitor

CONDITIONS = ["random", "heuristic", "dqn", "ac"]
SETTINGS = f"""
title = "Book reviews"
question = "Would you like to read this book?"
conditions = {CONDITIONS}
participants = 12
items_per_participant = [10, 50]

[items]
file = "reviews.csv"
id = "item"
show = ["summary", "text"]
truth = "rating"
positive_from = 4

[training]
effort = 0.1
"""


def read_rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def letters(text):
    return "".join(html.unescape(text).replace("<br />", "").split())


def test_the_export_is_row_for_row_what_participants_saw_and_answered(
    data_dir, tmp_path, run, served
):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "study.toml").write_text(SETTINGS)
    shutil.copy(data_dir / "chi2022" / "reviews.csv", folder)
    run("train", folder, "--pilot", data_dir / "chi2022" / "decisions.csv", "--seed", 1)
    assert "shipped" not in run("check", folder).stdout
    server = served(folder)

    def take_part(number):
        rng = random.Random(number)
        return Visitor(server.client, f"worker-{number}").finish(
            lambda _: rng.choice(["yes", "no"])
        )

    with ThreadPoolExecutor(12) as pool:
        visitors = list(pool.map(take_part, range(12)))
    run("export", folder, "--out", tmp_path / "out")

    reviews = {row["item"]: row for row in read_rows(folder / "reviews.csv")}
    decisions = read_rows(tmp_path / "out" / "decisions.csv")
    exported, lists = {}, {}
    for row in decisions:
        review = reviews[row["item"]]
        sequence = exported.setdefault(row["participant"], [])
        sequence.append((letters(review["text"]), "yes" if row["decision"] == "1" else "no"))
        assert int(row["position"]) == len(sequence)
        assert int(row["truth"]) == (int(review["rating"]) >= 4)
        lists.setdefault(row["list"], {}).setdefault(row["condition"], set()).add(row["item"])
    seen = [[(letters(texts[-1]), answer) for texts, answer in one.seen] for one in visitors]
    assert sorted(exported.values()) == sorted(seen)
    assert len(lists) == 3
    for by_condition in lists.values():
        assert by_condition == dict.fromkeys(CONDITIONS, by_condition["random"])
    assert not any(b"worker-" in file.read_bytes() for file in (tmp_path / "out").iterdir())

    analysis = json.loads(run("analyze", folder, "--json").stdout)["conditions"]
    for condition in CONDITIONS:
        right = [
            row["decision"] == row["truth"] for row in decisions if row["condition"] == condition
        ]
        assert (analysis[condition]["participants"], analysis[condition]["decisions"]) == (
            3,
            len(right),
        )
        assert abs(analysis[condition]["accuracy"] - sum(right) / len(right)) < 1e-4
