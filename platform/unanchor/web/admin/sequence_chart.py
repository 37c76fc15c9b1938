"""One participant's sequence, ready to be drawn."""

from collections.abc import Sequence
from typing import NamedTuple

from unanchor.oversight.quality import seconds_to_read
from unanchor.responses.answer import value_of
from unanchor.responses.kind import Value
from unanchor.store.roster import Record
from unanchor.store.schema import PAUSES
from unanchor.study.snapshot import Snapshot

# A bar is full at this many times the participant's median, so one break flattens nothing.
_FULL_BAR = 2.5


class Mark(NamedTuple):
    """An answer or a truth."""

    label: str
    symbol: str
    """Short enough for a tile."""
    shade: str
    """A CSS class."""


class Tile(NamedTuple):
    step: Record
    text: str
    answer: Mark | None
    truth: Mark | None
    is_wrong: bool
    score: float | None
    seconds: float | None
    is_fast: bool
    bar: int = 0
    """Percent."""


def mark(snapshot: Snapshot, value: Value | None) -> Mark | None:
    if value is None:
        return None
    response = snapshot.settings.response
    shade = {1: "yes", 0: "no", None: "label"}[response.as_decision(value)]
    kind = response.answer_kind
    return Mark(kind.label(value, snapshot.wording), kind.symbol(value), shade)


def legend(snapshot: Snapshot) -> list[Mark]:
    """The symbols that do not explain themselves."""
    kind = snapshot.settings.response.answer_kind
    marks = (mark(snapshot, kind.parse(option.sent)) for option in kind.choices(snapshot.wording))
    return [each for each in marks if each and each.symbol != each.label]


def _tile(snapshot: Snapshot, condition: str, step: Record) -> Tile:
    seconds = None if step.answered_at is None else max(0, step.answered_at - step.shown_at)
    value = value_of(step)
    if step.kind == "decide":
        return Tile(step, "", mark(snapshot, value), None, False, None, seconds, False)
    item, design = snapshot.items_by_id[step.item], snapshot.settings
    shown = item.shown(design.condition_named(condition).show)
    truth = None if step.kind == "read" else item.truth
    return Tile(
        step,
        " · ".join(filter(None, shown.values())) or item.image or "",
        mark(snapshot, value),
        mark(snapshot, truth),
        design.is_right(value, truth) is False,
        None if snapshot.provenance["scorer"]["kind"] == "none" else snapshot.scores[item.id],
        seconds,
        seconds is not None and seconds < seconds_to_read(item, design),
    )


def sequence_tiles(snapshot: Snapshot, condition: str, steps: Sequence[Record]) -> list[Tile]:
    tiles = [_tile(snapshot, condition, step) for step in steps if step.kind not in PAUSES]
    times = sorted(tile.seconds for tile in tiles if tile.seconds)
    full = max(
        snapshot.settings.quality.fast_seconds, _FULL_BAR * times[len(times) // 2] if times else 0
    )
    return [tile._replace(bar=round(100 * min(1, (tile.seconds or 0) / full))) for tile in tiles]
