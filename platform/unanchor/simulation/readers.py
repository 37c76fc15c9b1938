"""Simulated readers of an evidence study, who take the steps that participants would."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unanchor.analysis.models.agreement import measure_agreement
from unanchor.analysis.models.estimate import Estimate
from unanchor.errors import UnanchorError
from unanchor.evidence.conditions import CONTROL, RANDOM
from unanchor.evidence.reader import MAX_POSITIONS, Reader
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.evidence.weights import WEIGHTS_FILE, parse_reader, review_llrs
from unanchor.tasks.interface import Done
from unanchor.tasks.registry import task_of

LENIENCY_SPREAD = 1.0
DECISIONS_PER_SIZE = 3000


def simulate_readers(
    snapshot: Snapshot, reader: Reader, conditions: Iterable[str], each: int, seed: int
) -> pd.DataFrame:
    """The log of `each` readers per condition."""
    rng, task, llrs = np.random.default_rng(seed), task_of(snapshot), review_llrs(snapshot)
    rows = []
    for block in range(each):
        listed = task.draw_list(rng)
        for condition in conditions:
            leniency, own_seed = rng.normal(0, LENIENCY_SPREAD), int(rng.integers(2**31))
            done: list[Done] = []
            read: list[str] = []
            for position in range(1, task.count_steps(condition, listed) + 1):
                step, decision = task.next_step(condition, listed, done, own_seed), None
                if step.kind == "read":
                    read.append(step.item)
                else:
                    total = reader.total([llrs[review] for review in read[:MAX_POSITIONS]])
                    decision = int(rng.logistic() < leniency + total)
                    who = f"{condition}-{block}"
                    rows.append((who, condition, position, step.item, json.dumps(read), decision))
                    read = []
                done.append(Done(step.item, decision))
    columns = ["participant", "condition", "position", "item", "shown", "decision"]
    return pd.DataFrame(rows, columns=columns).assign(simulated=1)


def reader_of(snapshot: Snapshot) -> Reader:
    """The study's own reader. Past the last weight, they go on fading at their mean rate."""
    reader = parse_reader(snapshot.models[WEIGHTS_FILE])
    first, last, count = reader.weights[0], reader.weights[-1], len(reader.weights)
    rate = float(np.clip(last / first, 0, 1)) ** (1 / max(count - 1, 1)) if first else 1.0
    later = (last * rate**step for step in range(1, MAX_POSITIONS - count + 1))
    return replace(reader, weights=(*reader.weights, *later))


@dataclass(frozen=True)
class ReaderTrials:
    """Trials for `power`, of the gain in agreement with the control."""

    snapshot: Snapshot

    def __post_init__(self) -> None:
        if not {RANDOM, CONTROL} < set(self.snapshot.settings.conditions):
            raise UnanchorError(
                f'A gain in agreement needs the conditions "{RANDOM}", "{CONTROL}" and a third.'
            )

    @property
    def rows_per_block(self) -> float:
        """Counted in pages read, which is what takes the time."""
        design, task = self.snapshot.settings, task_of(self.snapshot)
        listed = task.draw_list(np.random.default_rng(0))
        return sum(task.count_steps(name, listed) for name in design.conditions)

    def study(self, blocks: int, seed: int) -> pd.DataFrame:
        conditions = self.snapshot.settings.conditions
        return simulate_readers(self.snapshot, reader_of(self.snapshot), conditions, blocks, seed)

    def analyse(self, log: pd.DataFrame) -> Mapping[str, Estimate]:
        return measure_agreement(log).contrasts

    def draw_size(self, seed: int) -> Mapping[str, float]:
        design = self.snapshot.settings
        each = DECISIONS_PER_SIZE // (design.items_per_participant[1] * len(design.conditions))
        found = self.analyse(self.study(max(each, 30), seed))
        return {name: gain.estimate or 0.0 for name, gain in found.items()}
