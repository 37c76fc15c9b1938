from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unanchor.flow.assignment import draw_block
from unanchor.study.folder import open_folder
from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.interface import Done
from unanchor.tasks.sequence.task import SequenceTask

ITEMS = [Item(f"{number:02}", {}, truth=number % 2) for number in range(60)]
SCORES = {item.id: (number * 7 % 13) - 6.0 for number, item in enumerate(ITEMS)}
seeds = st.integers(0, 2**48)


def task_for(lengths, share=None):
    design = Design(
        title="t",
        question="q",
        conditions=["random", "heuristic"],
        items_per_participant=lengths,
        items={"file": "x", "positive_share": share},
    )
    return SequenceTask(design, ITEMS, SCORES, {})


@given(
    st.lists(st.integers(1, 30), min_size=2, max_size=2).map(sorted),
    st.none() | st.floats(0, 1),
    seeds,
)
def test_a_list_has_the_length_and_share_asked_for(lengths, share, seed):
    listed = task_for(lengths, share).draw_list(np.random.default_rng(seed))
    assert lengths[0] <= len(listed) <= lengths[1]
    assert listed == sorted(set(listed))
    if share is not None:
        assert abs(sum(int(item) % 2 for item in listed) - share * len(listed)) <= 0.5 + 1e-9


@given(
    st.sampled_from(["random", "heuristic"]),
    st.lists(st.integers(0, 1), min_size=1, max_size=20),
    seeds,
)
def test_each_item_is_shown_once_and_a_seed_replays_it(condition, decisions, seed):
    task = task_for(len(decisions))
    listed = task.draw_list(np.random.default_rng(seed))
    done = []
    for decision in decisions:
        step = task.next_step(condition, listed, done, seed)
        assert step == task_for(len(decisions)).next_step(condition, listed, done, seed)
        done.append(Done(step.item, decision))
    assert sorted(step.item for step in done) == listed


def test_blocks_vary_in_list_length_and_order_of_conditions(make_study):
    snapshot = build_snapshot(open_folder(make_study(items_per_participant=[3, 5])))
    blocks = [draw_block(snapshot, number) for number in range(200)]
    assert {len(block.listed) for block in blocks} == {3, 4, 5}
    assert 80 < Counter(block.conditions[0] for block in blocks)["random"] < 120


def test_a_snapshot_survives_storage_and_its_fingerprint_follows_the_design(make_study):
    first = build_snapshot(open_folder(make_study()))
    assert Snapshot.from_bytes(first.fingerprint, first.to_bytes()) == first
    assert build_snapshot(open_folder(make_study(participants=99))).fingerprint == first.fingerprint
    assert build_snapshot(open_folder(make_study(seed=1))).fingerprint != first.fingerprint
