import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest

from unanchor.evidence.conditions import CONDITIONS
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.evidence.weights import review_llrs
from unanchor.tasks.interface import Done
from unanchor.tasks.registry import make_task, task_of

ITEMS = {"file": "reviews.csv", "id": "item", "truth": "rating", "positive_from": 4}


def walk(task, condition, listed, seed):
    steps, done = [], []
    for _ in range(task.count_steps(condition, listed)):
        steps.append(task.next_step(condition, listed, done, seed))
        done.append(Done(steps[-1].item, 0 if steps[-1].kind == "decide" else None))
    return steps


@pytest.mark.parametrize("condition", CONDITIONS)
def test_each_product_is_read_without_repeats_and_then_decided(products, condition):
    snapshot = build_snapshot(open_folder(products()))
    listed = task_of(snapshot).draw_list(np.random.default_rng(0))
    steps, reads = walk(task_of(snapshot), condition, listed, 1), 8 if condition == "all" else 3
    assert len(set(listed)) == 5
    assert [step.kind for step in steps] == (["read"] * reads + ["decide"]) * 5
    assert len({step.item for step in steps}) == len(steps)
    assert [
        step.item if step.kind == "decide" else snapshot.items_by_id[step.item].group
        for step in steps
    ] == np.repeat(listed, reads + 1).tolist()
    chances = [1, 1, 1] if condition == "selected" else [1 / 8, 1 / 7, 1 / 6]
    assert [step.probability for step in steps[:3]] == chances

    another_process = make_task(
        type(snapshot).from_bytes(snapshot.fingerprint, snapshot.to_bytes())
    )
    assert walk(another_process, condition, listed, 1) == steps
    assert (walk(task_of(snapshot), condition, listed, 2) == steps) == (condition == "selected")


def test_the_selection_is_the_best_for_the_given_weights_once_the_prior_is_removed(products):
    folder = products(
        items=ITEMS | {"group": "product", "positive_from": 5},
        evidence={"shown": 2, "weights": [1, 0.3], "confirmation": 0.5},
    )
    snapshot = build_snapshot(open_folder(folder))
    llrs = review_llrs(snapshot)
    positive = sum(item.truth for item in snapshot.items)
    assert llrs["r01"] - snapshot.scores["r01"] == pytest.approx(
        np.log((80 - positive) / positive), abs=0.05
    )
    counted = {review: llr * (0.5 if llr > 0 else 1) for review, llr in llrs.items()}
    for product in {item.group for item in snapshot.items}:
        reviews = [item.id for item in snapshot.items if item.group == product]
        target = sum(llrs[review] for review in reviews) / 2
        best = min(
            permutations(reviews, 2),
            key=lambda pair: abs(counted[pair[0]] + 0.3 * counted[pair[1]] - target),
        )
        assert task_of(snapshot).selection(product) == list(best)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"conditions": ["random", "select"]}, 'Did you mean "selected"?'),
        ({"items": ITEMS}, "items.group: name the column"),
        ({"items": ITEMS | {"group": "product", "positive_share": 0.5}}, "does not apply"),
        ({"items_per_participant": 11}, "asks for 11 products, but reviews.csv has 10"),
        ({"evidence": {"shown": 9}}, '"Electric kettle" has 8'),
        ({"evidence": {"weights": [1, 0.5]}}, "shown is 3, but there are 2 weights"),
        ({"evidence": {"weights": [0, 0, 0]}}, "evidence.weights: Every weight is 0"),
        ({"evidence": {"confirmation": 0.5}}, "needs weights"),
    ],
)
def test_check_names_what_is_wrong_with_the_design(products, run, keys, message):
    assert message in run("check", products(**keys), code=1).stderr


def test_a_control_that_nobody_could_finish_is_refused(products, run):
    folder = products(items_per_participant=1)
    with (folder / "reviews.csv").open("a") as file:
        file.writelines(f"x{n},Blender,Fine,Review {n},{n % 5 + 1},\n" for n in range(500))
    assert "508 reviews" in run("check", folder, code=1).stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "does not hold"), ('{"weights": []}', "does not hold"), ('{"weights": [1]}', "is 3")],
)
def test_saved_weights_that_do_not_fit_are_refused(products, run, content, message):
    folder = products()
    (folder / "models").mkdir()
    (folder / "models" / "evidence.json").write_text(content)
    assert message in run("check", folder, code=1).stderr


def test_serving_the_task_loads_no_heavy_library():
    code = "import sys, unanchor.tasks.evidence.task; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "sklearn", "torch", "matplotlib"} & set(loaded)
