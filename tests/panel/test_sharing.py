import csv
from itertools import combinations
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from tests.panel.conftest import Reviewer, write_panel


def loads(people):
    return [len(each.seen) for each in people]


def test_reviewers_who_work_one_after_another_get_equal_shares(panel):
    study = panel(14)
    people = [each.work() for each in study.join(*"abcde")]
    assert study.coverage() == {3: 14} and sorted(loads(people)) == [8, 8, 8, 9, 9]
    assert all(each.page.code for each in people)
    piles = [{texts[0] for texts, _ in each.seen} for each in people]
    assert all(one & other for one, other in combinations(piles, 2))


def test_without_a_list_whoever_comes_completes_the_panel(panel):
    study = panel(5)
    people = [study.join(name)[0].work() for name in "abcd"]
    assert study.coverage() == {3: 5} and loads(people) == [5, 5, 5, 0]
    assert "No file is waiting" in people[3].page.html and not people[3].page.code


@pytest.mark.parametrize("days", [0, 2])
def test_a_share_is_kept_for_a_time_and_then_offered_to_the_others(panel, days):
    study = panel(4, participants=6, keep_share_days=days)
    *people, _ = study.join(*"abcd")  # d leaves a file open, and two never come
    assert [each.work() for each in people] and loads(people) == [2, 2, 2]
    study.wait(31)
    if days:
        assert [each.open().file for each in people] == [None] * 3
        study.wait(days * 24 * 60)
    assert "You have done your share" in people[0].open().page.html
    assert [each.open().work() for each in people] and study.coverage() == {3: 4}


def test_a_list_of_links_says_how_many_reviewers_to_expect(served, run, tmp_path):
    folder = write_panel(tmp_path / "panel", 4, recruitment={"links": "people.csv"})
    (folder / "people.csv").write_text("participant\n" + "\n".join("abcdef"))
    (folder / "consent.md").write_text("Our own text.")
    server = served(folder)
    refused = run("launch", folder, "--to", "prolific", "--yes", code=1)
    assert "Launch it --to link" in refused.output
    run("launch", folder, "--to", "link", "--public-url", server.url, "--yes")
    with (folder / "invitations.csv").open(encoding="utf-8-sig") as file:
        queries = [dict(parse_qsl(urlsplit(row["link"]).query)) for row in csv.DictReader(file)]
    people = [Reviewer(server.client, **query).begin().work() for query in queries]
    assert loads(people) == [2] * 6 and "6 of 6" in run("status", folder).output
    assert "File f" in people[0].open().post(list=1).page.html


def test_an_ordering_chooses_where_there_are_scores(panel):
    study = panel(10, conditions=["heuristic"], scorer={"column": "merit"}, reviews_per_item=1)
    study.join("a")[0].work(answer=lambda file: "1")
    rows = study.table()
    assert rows["score"][1:].is_monotonic_decreasing
    assert rows["ordering_version"].str.startswith("heuristic").all()


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_no_file_gets_too_many_reviews_and_all_get_enough(panel, seed):
    study, rng = panel(7), np.random.default_rng(seed)
    people = study.join(*"abcdef")
    pages = {who: [who.page] for who in people}
    for _ in range(45):
        who = people[rng.integers(6)]
        page = pages[who][-1 if rng.random() < 0.7 else rng.integers(len(pages[who]))]
        event = rng.choice(["answer"] * 4 + ["put_off", "stop", "conflict", "wait", "open", "redo"])
        if event == "wait":
            study.wait(31)
        elif event == "open":
            who.open()
        elif event == "answer":
            who.post(page, answer=rng.integers(1, 8))
        elif event == "redo":
            who.post(page, revisit=1)
        else:
            who.post(page, act=event)
        assert who.page.status == 200
        pages[who].append(who.page)
    assert max(study.coverage()) <= 3
    study.wait(31)
    for who in study.join(*"xyz"):
        who.work()
    assert study.coverage() == {3: 7}
