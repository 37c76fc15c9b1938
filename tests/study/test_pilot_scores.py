"""Scores from a pilot's own answers, for items that nothing else can score."""

import numpy as np
import pandas as pd
import pytest
import tomlkit

from tests.visitor import Visitor
from unanchor.errors import UnanchorError
from unanchor.scoring.answers import log_odds_from_answers
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot


def edit(folder, change):
    document = tomlkit.parse((folder / "study.toml").read_text())
    change(document)
    (folder / "study.toml").write_text(tomlkit.dumps(document))


@pytest.fixture
def unscored(make_study):
    def unscored(**keys):
        folder = make_study(**{"scorer": {}, "conditions": ["random"]} | keys)
        edit(folder, lambda study: [study["items"].pop(key) for key in ("truth", "positive_from")])
        return folder

    return unscored


def test_scores_allow_for_who_happened_to_judge_an_item():
    rng = np.random.default_rng(0)
    quality, leniency = rng.normal(size=200), rng.normal(0, 1.5, 40)
    item = np.repeat(np.arange(200), 4)
    rater = rng.integers(40, size=len(item))
    answers = pd.Series(4 + quality[item] + leniency[rater] + rng.normal(0, 0.7, len(item)))
    scores = log_odds_from_answers(pd.Series(rater), pd.Series(item), answers, 4)
    plain = answers.groupby(item).mean()
    assert np.corrcoef(scores, quality)[0, 1] > 0.9 > np.corrcoef(plain, quality)[0, 1] + 0.08


def test_a_main_study_from_an_unscored_pilot_can_use_every_ordering(unscored, site, run, tmp_path):
    pilot = unscored(response={"kind": "scale", "comment": True}, items_per_participant=30)
    edit(pilot, lambda study: study.update(conditions=["balanced"]))
    assert "unanchor new --from" in run("check", pilot, code=1).stderr
    edit(pilot, lambda study: study.update(conditions=["random"]))
    client = site(pilot)
    for name in "abcdef":
        visitor = Visitor(client, name).begin()
        while visitor.page.item:
            visitor.answer(str(int(visitor.page.item[0].split()[1]) % 5 + 1), comment="I am Ann")

    main = tmp_path / "main"
    assert "give the items their scores" in run("new", main, "--from", pilot).stdout
    assert "I am Ann" not in (main / "pilot-decisions.csv").read_text()
    edit(main, lambda study: study.update(conditions=["random", "balanced", "planner"]))
    assert "The 180 answers in pilot-decisions.csv" in run("check", main).stdout
    scores = pd.Series(build_snapshot(open_folder(main)).scores).sort_index()
    by_rating = scores.groupby(np.arange(40) % 5).mean()
    assert by_rating.is_monotonic_increasing and by_rating[1] < 0 < by_rating[3]


@pytest.mark.parametrize(
    ("log", "complaint"),
    [
        (None, "does not exist"),
        ({"item": [f"i{n:02}" for n in range(30)], "decision": 1}, "is the same"),
        ({"item": [f"i{n:02}" for n in range(30)], "choice": ["a", "b"] * 15}, "holds labels"),
        ({"item": [f"x{n}" for n in range(30)], "decision": [0, 1] * 15}, "only 0 of the 40"),
        ({"decision": [0, 1] * 15}, 'no column "item"'),
    ],
)
def test_a_pilot_that_gives_no_scores_is_refused(unscored, log, complaint):
    folder = unscored(scorer={"pilot": "pilot.csv"})
    if log:
        frame = pd.DataFrame(log | {"participant": "a", "position": range(30)})
        frame.to_csv(folder / "pilot.csv", index=False)
    with pytest.raises(UnanchorError, match=f"scorer.pilot: .*{complaint}"):
        build_snapshot(open_folder(folder))
