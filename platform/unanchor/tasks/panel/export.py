"""What sittings, corrections and conflicts add to the export."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from unanchor.responses.answer import Answer
from unanchor.study.settings import Design
from unanchor.tables.column import Column
from unanchor.tasks.interface import Export, ExtraTable

if TYPE_CHECKING:
    import pandas as pd

_SITTING = Column("sitting", "integer", "The reviewer's first sitting is 1, and so on.")
_PLACE = [
    _SITTING,
    Column("position_in_sitting", "integer", "1 for the first review of a sitting, and so on."),
]
_CORRECTED = Column("corrected_at", "time", "When it was last corrected, in UTC; blank if never.")
_TASK = Column("task", "text", "The task type, by which `analyze` knows how to read this table.")
_EVENT = Column(
    "event",
    "text",
    "correction, conflict, put_off, stopped (for now, with this file open), lapsed (it went back "
    "to the queue) or spare (an answer that does not count: too late, or before a conflict).",
)
_COMMENT = Column("comment", "text", "Given with the answer, or as the reason for a conflict.")
_REVIEW = ["participant_id", "item"]
_GIVEN = list(Answer._fields)


def _annotate(steps: "pd.DataFrame") -> "pd.DataFrame":
    """Reviews take their last correction. Any other step's answer moves out of the way."""
    is_answered, kind = steps["answered_at"].notna(), steps["kind"]
    is_review, is_correction = is_answered & (kind == "judge"), is_answered & (kind == "correct")
    last = steps[is_correction].drop_duplicates(_REVIEW, keep="last").set_index(_REVIEW)
    corrected = steps[_REVIEW].join(last[[*_GIVEN, "answered_at"]], on=_REVIEW)
    is_corrected = is_review & corrected["answered_at"].notna()
    who = steps["participant_id"]
    # Between trial runs the task may have changed, and another task's steps have no sitting.
    is_ours = steps["sitting"].notna()
    standing = steps[_GIVEN].mask(is_corrected, corrected[_GIVEN]).mask(is_ours & ~is_review)
    return steps.assign(
        **{f"first_{name}": steps[name] for name in _GIVEN},
        **{name: standing[name] for name in _GIVEN},
        position=is_review.groupby(who).cumsum().where(is_ours, steps["position"]),
        position_in_sitting=is_review.groupby([who, steps["sitting"].astype(float)]).cumsum(),
        task="panel",
        corrected_at=corrected["answered_at"].where(is_corrected),
        event=steps["ending"].mask(is_correction, "correction").mask(kind == "spare", "spare"),
    )


def _events(steps: "pd.DataFrame") -> "pd.DataFrame":
    events = steps[steps["event"].notna()]
    return events.assign(**{name: events[f"first_{name}"] for name in _GIVEN})


def export(designs: Sequence[Design]) -> Export:
    kinds = {kind.column: kind for kind in (each.response.answer_kind for each in designs)}
    first = [
        kind.describe(f"first_{name}", "The answer as first given, before any correction")
        for name, kind in kinds.items()
    ]
    events = ["participant", "item", _SITTING, _EVENT, *kinds, _COMMENT, "shown_at", "answered_at"]
    return Export(
        [*first, _CORRECTED, *_PLACE, _TASK], _annotate, {"events": ExtraTable(events, _events)}
    )
