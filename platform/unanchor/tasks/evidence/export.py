"""What an evidence study adds to the export: the reviews read before each decision."""

import json
from typing import TYPE_CHECKING

from unanchor.store.schema import ANSWERING
from unanchor.tables.column import Column
from unanchor.tasks.interface import Export, ExtraTable

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = Column("shown", "text", "The reviews read before this decision, in order, as a JSON list.")
_READINGS: list[Column | str] = [
    "participant",
    "condition",
    Column("position", "integer", "The decision that this reading led up to."),
    Column("product", "text", "What the review is about."),
    Column("reading", "integer", "1 for the first review shown of this product, and so on."),
    Column("item", "text", "The review's id."),
    *("truth", "score", "response_ms", "shown_at", "answered_at", "probability"),
    *(
        "ordering_version",
        "away_ms",
        "copied",
        "driven",
        "restarted",
        "browser",
        "mode",
        "fingerprint",
    ),
]
_DECISION = ["participant_id", "position"]


def _annotate(steps: "pd.DataFrame") -> "pd.DataFrame":
    """Number the steps by the decision that they lead up to, and list what was read for it."""
    is_read = steps["kind"] == "read"
    decided = steps["kind"].isin(ANSWERING).groupby(steps["participant_id"]).cumsum()
    steps = steps.assign(position=decided + is_read)
    # A product may have the same name as a review.
    steps.loc[steps["kind"] == "decide", ["truth", "score"]] = float("nan")
    read = steps[is_read].groupby(_DECISION)["item"]
    shown = read.agg(lambda ids: json.dumps(list(ids), ensure_ascii=False, default=str))
    return steps.join(shown.rename(_SHOWN.name), on=_DECISION)


def _readings(steps: "pd.DataFrame") -> "pd.DataFrame":
    read = steps[steps["kind"] == "read"]
    return read.assign(reading=read.groupby(_DECISION).cumcount() + 1, product=read["group"])


EXPORT = Export([_SHOWN], _annotate, {"readings": ExtraTable(_READINGS, _readings)})
