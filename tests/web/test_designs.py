import json
import re

import pandas as pd
import pytest
import tomlkit

from tests.researcher import Researcher, text_of
from tests.visitor import Visitor
from unanchor.ordering.heuristic import Heuristic
from unanchor.results.analysis import read_study_log
from unanchor.results.log import study_log, study_participants

OPTIONS = ["None", "=Two  words", "<b>Três</b>"]


def rows(log, *columns):
    return log[list(columns)].astype(object).where(log.notna(), None).to_numpy().tolist()


def rating_of(page):
    """The truth of the item on this page."""
    return int(page.item[0].removeprefix("Summary ")) % 5 + 1


@pytest.mark.parametrize(
    ("response", "column", "given", "refused"),
    [
        ({"kind": "scale", "points": 7}, "rating", {"1": 1, "7": 7}, ["", "0", "8", "2.5", "yes"]),
        (
            {"kind": "slider", "minimum": -10, "maximum": 2000},
            "rating",
            {"0": 0, "12,50": 12.5, "-10": -10},
            ["", "2001", "nan", "1,250", "1e999"],
        ),
        (
            {"kind": "choice", "options": OPTIONS},
            "choice",
            {option: option for option in OPTIONS},
            ["", "1", "none"],
        ),
    ],
    ids=["scale", "slider", "choice"],
)
def test_each_kind_of_answer_is_stored_and_exported_as_given(
    site, make_study, backend, response, column, given, refused
):
    folder = make_study(
        conditions=["random"], response=response | {"confidence": True, "comment": True}
    )
    if column == "choice":
        without_truth(folder)
    client = site(folder)
    visitor = Visitor(client, "ann").begin()
    assert "checked" not in visitor.page.html
    for wrong in refused:
        page = visitor.post(answer=wrong, confidence="2", comment="<kept>").page
        assert page.step == "1" and 'id="mend-answer"' in page.html and "&lt;kept&gt;" in page.html
    assert 'id="mend-confidence"' in visitor.post(answer=next(iter(given))).page.html
    first = visitor.page
    for number, sent in enumerate(given, 1):
        visitor.answer(sent, confidence=str(number), comment="a\r\nb" * (number == 1))
    resent = {"answer": next(iter(given)), "confidence": "1", "comment": "a\r\nb"}
    assert "first answer stands" not in visitor.post(first, **resent).page.html
    for other in ({"confidence": "4"}, {"comment": ""}):
        assert "first answer stands" in visitor.post(first, **resent | other).page.html
    assert "first answer stands" in visitor.post(first, answer=[*given][-1]).page.html

    log = study_log(folder)
    assert {"decision", "rating", "choice"} & {*log} == {column}
    assert rows(log, column, "confidence", "comment") == [
        [value, number, "a\nb" if number == 1 else ""]
        for number, value in enumerate(given.values(), 1)
    ]
    assert [f"Summary {int(item[1:])}" for item in log.item] == [
        seen[0] for seen, _ in visitor.seen
    ]
    person = study_participants(folder).iloc[0]
    assert person.decisions == len(given)
    shown = Researcher(client).read("participant", id=person.participant)
    assert "2 of 5" in shown and ("<b>Três</b>" in shown) == (column == "choice")


def without_truth(folder):
    file = folder / "study.toml"
    lines = file.read_text().splitlines(keepends=True)
    file.write_text("".join(line for line in lines if not line.startswith(("truth", "positive_"))))


@pytest.mark.parametrize(
    ("threshold", "decisions"), [({}, [0, 1, 1]), ({"threshold": 6}, [0, 0, 1])]
)
def test_an_ordering_gets_ratings_through_the_threshold_and_no_practice(
    site, make_study, monkeypatch, threshold, decisions
):
    response = {"kind": "scale", "points": 7, **threshold}
    client = site(
        make_study(conditions=["heuristic"], response=response, practice={"items": ["i00"]})
    )
    histories, choose = [], Heuristic.choose

    def note(ordering, history, remaining, rng):
        histories.append(list(history.decisions))
        return choose(ordering, history, remaining, rng)

    monkeypatch.setattr(Heuristic, "choose", note)
    Visitor(client, "ann").begin().answer("7").post(next="yes").answer("3").answer("4").answer("6")
    assert histories == [decisions[:count] for count in range(4)]


def test_conditions_differ_in_what_they_name_and_share_their_lists(site, make_study, run):
    folder = make_study(
        conditions=["random", "Warned"],
        participants=2,
        condition={
            "WARNED": {
                "ordering": "Random",
                "instructions": "warned.md",
                "show": ["summary", "score"],
                "feedback": True,
                "break_every": 3,
                "break_seconds": 1e-9,
            }
        },
        response={"kind": "scale"},
        practice={"items": ["i01", "i00"]},
        gold={"items": ["i04", "i05"], "positions": [6, 2]},
        quiz={"questions": [{"text": "Sure?", "options": ["A", "B"], "answer": "A"}]},
    )
    (folder / "warned.md").write_text("Mind the *last* item.")
    assert "a break of 1e-09 s every 3 items" in " ".join(run("check", folder).stdout.split())
    client, walks = site(folder), {}
    for name in ("ann", "bob"):
        visitor, pages = Visitor(client, name).post(consent="yes"), []
        is_warned = "Mind the <em>last</em>" in visitor.page.html
        assert ("Mind the" in visitor.post(next="yes").page.html) == is_warned
        visitor.post(q_q1="1")
        while not visitor.page.code:
            pages.append(visitor.page)
            visitor.post(answer="3", next="yes")
        walks["warned" if is_warned else "random"] = pages

    def letter(page):
        return "f" if 'id="feedback"' in page.html else "b" if 'id="break"' in page.html else "i"

    assert "".join(map(letter, walks["random"])) == "ifif" + "iiiiii"
    assert "".join(map(letter, walks["warned"])) == "ifif" + "ififif" + "b" + "ififif"
    texts = [text_of(page.response) for page in walks["warned"]]
    assert "Practice 1 of 2 Your answer 3 The right answer 2" in texts[1]
    assert "study itself begins" in texts[3] and "1 of 6" in texts[4] and "6 of 6" in texts[-1]
    assert walks["warned"][0].item == ["Summary 1", "score", "-0.999"]
    assert walks["random"][0].item == ["Summary 1", "Text 1"]
    assert not any("warned" in page.html.lower() for page in walks["warned"])

    log = study_log(folder)
    for name, own in log.groupby("condition"):
        asked = [page.item[0] for page in walks[name] if letter(page) == "i"]
        assert asked == [f"Summary {int(item[1:])}" for item in own.item]
        assert own.position.tolist() == list(range(1, 9))
        assert own.role.str[0].sum() == "pprgrrrg"
        assert own.item[own.role != "regular"].tolist() == ["i01", "i00", "i05", "i04"]
        assert own.position[own.after_break == 1].tolist() == [6] * (name == "warned")
    assert log.groupby("item").size().eq(2).all()
    assert study_participants(folder).decisions.tolist() == [8, 8]
    run("export", folder, "--out", out := folder.with_name("out"))
    items = pd.read_csv(out / "items.csv")
    assert items["score (shown)"][1] == -0.999 and items.truth[1] == 2


def test_feedback_and_breaks_count_in_nobodys_progress_or_pay(site, make_study, run, backend):
    paced = {"ordering": "random", "feedback": True, "break_every": 1, "break_seconds": 1e-9}
    folder = make_study(
        conditions=["random", "paced"],
        condition={"paced": paced},
        practice={"items": ["i00"]},
        recruitment={"reward": 5, "minutes": 60, "budget": 100},
    )
    study = Researcher(site(folder))
    for name in ("ann", "bob"):
        visitor = Visitor(study.client, name).begin()
        while len(visitor.seen) < 3:
            visitor.answer() if "answer" in visitor.page.buttons else visitor.post(next="yes")
        visitor.post(withdraw="yes")
    last = Visitor(study.client, "cat").begin()
    while not last.page.code:
        last.post(answer="no", next="yes")
    last.post(withdraw="yes")
    status = run("status", folder).stdout
    assert status.count("3.00 USD; withdrew after 3 of 5") == 2
    assert "withdrew on the last page" in status
    assert study.read("participants").count("3 of 5") == 2
    assert study_participants(folder).steps.tolist() == [5, 5, 5]


def test_only_a_page_that_asked_something_is_said_to_be_answered_already(site, make_study):
    condition = {"random": {"feedback": True, "break_every": 1, "break_seconds": 1e-9}}
    client = site(make_study(conditions=["random"], condition=condition))
    visitor, told = Visitor(client, "ann").post(consent="yes"), []
    for _page in ("instructions", "item", "feedback", "break"):
        page = visitor.page
        visitor.post(next="yes", answer="no").post(page, next="yes", answer="no", first_try="1")
        told.append("already answered that one" in visitor.page.html)
    assert told == [False, True, False, False]


def test_feedback_tells_a_stranger_nothing_of_what_was_answered(site, make_study):
    client = site(make_study(conditions=["random"], condition={"random": {"feedback": True}}))
    owner = Visitor(client, "ann").begin().answer("yes")
    stranger = Visitor(client, "ann")

    def what_is_told(visitor):
        return re.findall(r"<dt>(.*?)</dt>|<section class=.feedback (\w+)", visitor.page.html)

    assert len(everything := what_is_told(owner)) == 3
    assert what_is_told(stranger) == everything[-1:] == [("The right answer", "")]
    assert what_is_told(stranger.post(step="1", answer="no")) == everything[-1:]
    assert what_is_told(owner.post(step="1", answer="yes")) == everything
    item = stranger.post(next="yes").page
    for _sent_twice in "12":
        assert len(what_is_told(stranger.post(item, answer="no"))) == 3  # their own


def test_a_break_cannot_be_cut_short(site, make_study):
    condition = {"random": {"break_every": 1, "break_seconds": 600}}
    client = site(make_study(conditions=["random"], condition=condition))
    visitor = Visitor(client, "ann").begin().answer("yes").post(next="yes", answer="yes").open()
    assert visitor.page.step == "2" and "rest for 600 seconds" in visitor.page.html
    assert not visitor.page.item and len(study_log(client.folder)) == 1


def test_gold_items_and_ratings_feed_the_flags_and_practice_does_not(site, make_study, backend):
    folder = make_study(
        conditions=["random"],
        items_per_participant=8,
        response={"kind": "scale"},
        practice={"items": ["i01"]},
        gold={"items": ["i00", "i04", "i05", "i09"], "per_list": 3},
        quality={"exclude": ["missed_gold"], "fast_seconds": 1e-9},
    )
    client = site(folder)
    habits = {"near": lambda truth: truth + (1 if truth < 5 else -1), "lazy": lambda truth: 3}
    for name, habit in habits.items():
        visitor = Visitor(client, name).begin().answer("5", away_ms="999999").post(next="yes")
        while not visitor.page.code:
            visitor.answer(str(habit(rating_of(visitor.page))))
    people = study_participants(folder)
    assert rows(people, "flags", "excluded") == [["", 0], ["same_answer missed_gold", 1]]
    assert "Answered “3” all 11 times." in people.flag_evidence[1]
    assert "Missed 3 of 3 gold items" in people.flag_evidence[1]


def test_trial_runs_across_a_change_of_kind_are_all_exported_and_the_latest_analysed(
    site, make_study
):
    stars = {"kind": "choice", "options": ["1", "2", "3", "4", "5"]}
    for name, response, answer in [
        ("a", {}, "yes"),
        ("b", stars, "2"),
        ("c", {"kind": "scale"}, "3"),
    ]:
        client = site(folder := make_study(conditions=["random"], response=response))
        Visitor(client, name, trial=client.store.study().trial_key).begin().answer(answer)
    exported = rows(study_log(folder, "trial"), "decision", "choice", "rating")
    assert exported == [[1, "", None], [None, "2", None], [None, "", 3]]
    assert read_study_log(folder, "trial").frame["rating"].tolist() == [3]


def test_practice_and_gold_items_are_kept_out_of_accuracy(site, make_study):
    set_aside = {"practice": {"items": ["i00"]}, "gold": {"items": ["i01"], "positions": [2]}}
    client = site(make_study(**set_aside))
    Visitor(client, "ann").finish()
    frame = read_study_log(client.folder).frame
    assert frame["truth"].isna().tolist() == [False, True, False, False, False]


def test_an_evidence_studys_conditions_can_have_names_of_their_own(site, run, tmp_path):
    run("new", folder := tmp_path / "study", "--template", "products")
    settings = tomlkit.parse((folder / "study.toml").read_text())
    settings.update(conditions=["thorough"], items_per_participant=1)
    settings.update(condition={"thorough": {"ordering": "all", "show": ["text"]}})
    (folder / "study.toml").write_text(tomlkit.dumps(settings))
    visitor = Visitor(site(folder), "ann").begin()
    assert len(visitor.page.item) == 1
    visitor.finish()
    (decision,) = study_log(folder).itertuples()
    assert decision.condition == "thorough" and len(json.loads(decision.shown)) == 8
