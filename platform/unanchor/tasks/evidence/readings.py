"""From a pilot's decision log to what was read before each decision made under random order."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import ConfigDict, TypeAdapter, ValidationError

from unanchor.analysis.log import DecisionLog
from unanchor.analysis.log.columns import ONE_CONDITION
from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.evidence.conditions import RANDOM

_IDS = TypeAdapter(list[str], config=ConfigDict(coerce_numbers_to_str=True))


class Pilot(NamedTuple):
    llrs: Floats
    """A row for each decision, in reading order."""
    decisions: "pd.Series[int]"
    participants: "pd.Series[str]"


def read_pilot(log: DecisionLog, llrs: Mapping[str, float], shown: int) -> Pilot:
    """A log that names no conditions is taken to be in random order throughout."""
    log.require_decisions("A pilot")
    table, frame = log.table, log.included().frame
    column = table.find("shown")
    if column is None:
        raise UnanchorError(
            f'{table.path} has no column "shown", so it does not say which reviews were read. '
            "Use decisions.csv from the export of an evidence study."
        )
    # A log without conditions reads as the one condition "all", which is also the control's name.
    if table.find("condition") or (frame["condition"] != ONE_CONDITION).any():
        frame = frame[frame["condition"].str.lower() == RANDOM]
    if frame.empty:
        raise UnanchorError(f'{table.path} holds no decisions from the condition "{RANDOM}".')

    rows = []
    for row, cell in zip(frame.index, table.frame[column][frame.index], strict=True):
        try:
            rows.append(_look_up(cell, llrs, shown))
        except ValueError as error:
            raise UnanchorError(table.describe(column, [row], str(error))) from None
    return Pilot(np.array(rows), frame["decision"], frame["participant"])


def _look_up(cell: str, llrs: Mapping[str, float], shown: int) -> list[float]:
    try:
        ids = _IDS.validate_json(cell)
    except ValidationError:
        raise ValueError('is not a list of review ids, such as ["r1", "r7", "r4"].') from None
    if len(ids) != shown:
        raise ValueError(f"lists {len(ids)} reviews, but evidence.shown is {shown}.")
    if unknown := [review for review in ids if review not in llrs]:
        raise ValueError(f'names "{unknown[0]}", which is not among the items of this study.')
    return [llrs[review] for review in ids]
