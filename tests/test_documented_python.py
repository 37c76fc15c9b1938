"""A program that follows the docs of any release, or today's, keeps working."""

import ast
import inspect
import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest

import unanchor.analysis
from tests.fixtures.release.docs import EXAMPLE, EXPERIMENT, ROOT, todays_pages
from unanchor.analysis import ItemTable, LogColumns, read_log
from unanchor.errors import UnanchorError

FIXTURES = ROOT / "tests" / "fixtures"
DOCS = {docs.parent.name: sorted(docs.iterdir()) for docs in FIXTURES.glob("[0-9]*/docs")}
DOCS["today"] = todays_pages()
each_version = pytest.mark.parametrize("version", sorted(DOCS))
COLUMNS = {"participant": "reviewer", "position": "decided_at", "decision": "rating", "yes_from": 2}


def examples():
    """An example that has not changed since a release runs once."""
    found = {}
    for version, pages in sorted(DOCS.items()):
        for page in pages:
            for number, code in enumerate(EXAMPLE.findall(page.read_text()), 1):
                found.setdefault(code, f"{version}-{page.stem}-{number}")
    return [pytest.param(code, id=name) for code, name in found.items()]


@pytest.fixture(scope="module")
def reviews():
    rng, rows = np.random.default_rng(0), []
    scores = rng.normal(0, 1.5, 40)
    for reviewer in range(20):
        for minute, item in enumerate(rng.permutation(40)[:20]):
            rows.append(
                {
                    "reviewer": f"r{reviewer}",
                    "condition": ("random", "heuristic")[reviewer % 2],
                    "decided_at": f"2026-03-02 10:{minute:02}:00",
                    "item": f"i{item}",
                    "rating": int(np.clip(round(1.5 + scores[item] + rng.normal()), 0, 3)),
                    "truth": int(scores[item] + np.sin(item) > 0),
                    "score": scores[item],
                }
            )
    return pd.DataFrame(rows)


@pytest.fixture
def readers_folder(reviews, tmp_path, monkeypatch):
    """The working folder, with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    reviews.to_csv("reviews.csv", index=False)
    reviews.head().rename(columns={"reviewer": "rater"}).to_excel("log.xlsx", index=False)
    shutil.copytree(FIXTURES / "0.1.0" / "study", "my-study")


@pytest.mark.parametrize("code", examples())
def test_an_example_runs(code, readers_folder, make_study, run):
    exec(code, names := {"__name__": "__main__"})
    for call, result in re.findall(r"^(\S.*?)  # (\([\d, ]+\))$", code, re.MULTILINE):
        assert eval(call, names) == ast.literal_eval(result)
    if ordering := re.search(r'"((\w+\.py):\w+)"', code):
        folder = make_study(conditions=["random", ordering[1]])
        (folder / ordering[2]).write_text(code)
        assert ordering[1] in run("check", folder).stdout


@pytest.fixture(scope="module")
def results(reviews):
    """What each function in the table of python.md returns."""
    log = read_log(reviews, LogColumns(**COLUMNS))
    return {
        "read_log": log,
        "analyze": unanchor.analysis.analyze(log),
        "adjust": unanchor.analysis.adjust(log),
        "order_effect": unanchor.analysis.order_effect(log.frame, "streak"),
        "accuracy_contrasts": unanchor.analysis.accuracy_contrasts(log.frame)["heuristic"],
    }


@each_version
def test_every_name_in_the_python_page_is_there(version, results):
    [text] = [page.read_text() for page in DOCS[version] if page.name == "python.md"]
    dotted = re.findall(r"`(unanchor(?:\.\w+)+)", text)
    assert dotted and all(resolve_name(name) for name in dotted)
    rows = re.findall(r"^\| `(\w+)\((.*?)\)` \|(.*)", text, re.MULTILINE)
    assert {name for name, _, _ in rows} >= results.keys()
    for name, arguments, returns in rows:
        signature = inspect.signature(getattr(unanchor.analysis, name))
        documented = inspect.signature(eval(f"lambda {arguments}: None")).parameters
        signature.bind(**documented)
        for argument in documented.values():
            if argument.default is not argument.empty:
                assert signature.parameters[argument.name].default == argument.default, name
        if kind := re.match(r" An? `(\w+)`", returns):
            assert isinstance(results[name], getattr(unanchor.analysis, kind[1]))
        for attribute, is_called in re.findall(r"`\.(\w+)(\(\))?`", returns):
            assert hasattr(results[name], attribute), f"{name}(...).{attribute}"
            if is_called:
                getattr(results[name], attribute)()


def test_the_calls_that_0_1_0_describes_in_prose_work(readers_folder, reviews):
    from unanchor.evidence.reader import Reader
    from unanchor.results.analysis import read_study_log
    from unanchor.results.log import study_log, study_participants
    from unanchor.tables.read import read_table

    study = Path("my-study")
    log = read_study_log(study, mode="live")
    assert isinstance(log, unanchor.analysis.DecisionLog)
    assert len(log.frame) == len(study_log(study)) == 42 and len(study_participants(study)) == 13

    known = reviews[["item", "truth", "score"]].drop_duplicates()
    items = ItemTable(source=known, id="item", text=(), features=(), corpus=None)
    columns = LogColumns(**COLUMNS, sequence=("condition",), pause_minutes=10)
    log = read_log(reviews.drop(columns=["truth", "score"]), columns, items)
    assert log.frame["truth"].sum() == reviews["truth"].sum()
    with pytest.raises(UnanchorError):
        read_log(reviews)

    table = read_table("reviews.csv", expected=["decided_at", "truth"])
    assert len(table.times(table.require("decided_at"))) == len(reviews)
    assert table.yes_no(table.require("truth")).sum() == reviews["truth"].sum()
    assert Reader.confirming(3, 0.4) != Reader((1, 0.5, 0.5))


@each_version
def test_every_documented_experiment_can_be_run_by_its_name(version):
    names = {name for page in DOCS[version] for name in EXPERIMENT.findall(page.read_text())}
    assert names
    for name in names:
        spec = find_spec(name)
        assert spec, name
        if spec.submodule_search_locations:
            assert find_spec(f"{name}.__main__"), name
        else:
            assert '__name__ == "__main__"' in Path(spec.origin).read_text(), name
