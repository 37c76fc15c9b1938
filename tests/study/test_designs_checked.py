from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unanchor.errors import UnanchorError
from unanchor.study.folder import open_folder
from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.tasks.build import check_folder
from unanchor.tasks.interface import Done
from unanchor.tasks.sequence.task import SequenceTask

STARS = {"kind": "choice", "options": ["1", "2", "3", "4", "5"]}


def warned(**keys):
    return {"conditions": ["warned"], "condition": {"warned": {"ordering": "random", **keys}}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"response": {"kind": "scael"}}, 'Did you mean "scale"?'),
        ({"response": {"kind": "scale", "points": 12}}, "response.points: should be less"),
        ({"response": {"points": 7}}, 'kind "binary" takes no points'),
        ({"response": {"kind": "choice", "options": ["A"]}}, "two or more different"),
        ({"response": {"kind": "slider", "minimum": 100}}, "must be below maximum (100)"),
        ({"response": {"kind": "scale", "threshold": 1}}, "above 1 and at most 5"),
        ({"response": {"kind": "scale", "points": 4}}, 'row 6, column "rating": "5" is outside'),
        ({"response": STARS}, '"heuristic" chooses by earlier answers'),
        (
            {"response": STARS | {"options": ["1", "2"]}, **warned()},
            '"3" is not one of response.options',
        ),
        ({"conditions": ["warned"]}, "under [condition.warned]"),
        ({"condition": {"warned": {}}}, 'Add "warned" to conditions'),
        (warned(ordering="randm"), "condition.warned.ordering: There is no ordering"),
        (warned(feedbak=True), 'condition.warned.feedbak: unknown key. Did you mean "feedback"?'),
        (warned(instructions="gone.md"), "condition.warned.instructions: "),
        (warned(show=["advice"]), "condition.warned.show: "),
        (warned(show=["text", "Rating"]), '"rating" holds the truth'),
        (warned(break_seconds=5), "break_seconds: needs break_every"),
        (warned(break_every=4), "ends before its first break"),
        (warned(break_every=2, break_seconds=1800), "would lose their place"),
        ({"practice": {"items": ["i00", 7]}}, 'has no item with the id "7"'),
        ({"practice": {"items": ["i00"]}, "gold": {"items": ["i00"]}}, "would give away"),
        ({"gold": {"items": ["i00"], "positions": [6]}}, "may end at 5, before 6"),
        ({"gold": {"items": ["i00"], "per_list": 2}}, "each list needs 2"),
        ({"gold": {"items": ["i00"]}, "items_per_participant": 40}, "has 39 besides practice"),
        ({"quality": {"exclude": ["missed_gold"]}}, "needs gold.items"),
    ],
)
def test_a_design_that_cannot_run_is_refused_by_its_key(make_study, keys, message):
    with pytest.raises(UnanchorError) as raised:
        check_folder(make_study(**keys))
    assert [problem for problem in raised.value.problems if message in problem]
    assert len(raised.value.problems) == 1


def test_a_sample_keeps_the_practice_and_gold_items(make_study):
    keys = {"practice": {"items": ["i00", "i01"]}, "gold": {"items": ["i38", "i39"]}}
    _, snapshot = check_folder(make_study(items={"sample": 8}, **keys))
    assert {"i00", "i01", "i38", "i39"} < snapshot.items_by_id.keys() and len(snapshot.items) <= 12


def test_a_conditions_table_and_its_instructions_freeze_with_the_study(make_study):
    folder = make_study(**warned(instructions="warned.md"))
    (folder / "warned.md").write_text("Careful.")
    sources = open_folder(folder).sources()
    (folder / "warned.md").write_text("Careless.")
    make_study(**warned(instructions="warned.md", feedback=True))
    assert open_folder(folder).edits_since(sources) == ["study.toml: condition.warned", "warned.md"]


@given(
    length=st.integers(1, 6),
    practice=st.integers(0, 2),
    gold=st.integers(0, 3),
    feedback=st.booleans(),
    break_every=st.none() | st.integers(1, 4),
    seed=st.integers(0, 99),
)
def test_every_walk_shows_its_list_once_and_ends_at_the_counted_step(
    length, practice, gold, feedback, break_every, seed
):
    ids = [f"i{number:02}" for number in range(12)]
    design = Design(
        title="T",
        question="Q",
        conditions=["heuristic"],
        items_per_participant=length,
        items={"file": "items.csv"},
        condition={"heuristic": {"feedback": feedback, "break_every": break_every}},
        practice={"items": ids[:practice]},
        gold={"items": ids[2 : 2 + gold]},
    )
    task = SequenceTask(design, [Item(id, {}) for id in ids], {id: int(id[1:]) for id in ids}, {})
    listed, done = task.draw_list(np.random.default_rng(seed)), []
    steps, pauses = task.count_steps("heuristic", listed), task.count_pauses("heuristic", listed)
    for number in range(steps + pauses):
        step = task.next_step("heuristic", listed, done, seed)
        done.append(Done(step.item, number % 2, step.kind))

    assert sum(step.kind in ("feedback", "break") for step in done) == pauses
    judged = [step for step in done if step.kind in ("judge", "gold")]
    assert sorted(step.item for step in judged) == sorted(listed) and len(listed) == length + gold
    assert all(
        step.item == item for step, item in zip(judged, listed, strict=True) if step.kind == "gold"
    )
    kinds = Counter(step.kind for step in done)
    assert (kinds["practice"], kinds["gold"]) == (practice, gold)
    assert kinds["feedback"] == practice + feedback * len(listed) and done[-1].kind != "break"


def test_a_few_gold_truths_do_not_pass_for_a_scorer(make_study):
    folder = make_study(conditions=["balanced"], scorer={}, gold={"items": ["a", "b"]})
    rows = ["a,Good,5", "b,Bad,1", *(f"{number},Text {number}," for number in range(9))]
    (folder / "items.csv").write_text("\n".join(["item,text,rating", *rows]))
    with pytest.raises(UnanchorError, match='"balanced" needs scores'):
        check_folder(folder)
