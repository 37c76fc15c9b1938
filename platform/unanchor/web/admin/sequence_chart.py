"""One participant's sequence, ready to be drawn."""

from collections.abc import Sequence
from typing import NamedTuple

from unanchor.oversight.quality import seconds_to_read
from unanchor.store.roster import Record
from unanchor.study.snapshot import Snapshot

# A bar is full at this many times the participant's median, so one break flattens nothing.
_FULL_BAR = 2.5


class Tile(NamedTuple):
    step: Record
    text: str
    truth: int | None
    score: float | None
    seconds: float | None
    is_fast: bool
    bar: int = 0
    """Percent."""

    @property
    def is_wrong(self) -> bool:
        return {self.truth, self.step.decision} == {0, 1}


def _tile(snapshot: Snapshot, step: Record) -> Tile:
    seconds = None if step.answered_at is None else max(0, step.answered_at - step.shown_at)
    if step.kind == "decide":
        return Tile(step, "", None, None, seconds, False)
    item = snapshot.items_by_id[step.item]
    return Tile(
        step,
        " · ".join(filter(None, item.fields.values())) or item.image or "",
        item.truth if step.kind == "judge" else None,
        snapshot.scores[item.id],
        seconds,
        seconds is not None and seconds < seconds_to_read(item, snapshot.settings.quality),
    )


def sequence_tiles(snapshot: Snapshot, steps: Sequence[Record]) -> list[Tile]:
    tiles = [_tile(snapshot, step) for step in steps]
    times = sorted(tile.seconds for tile in tiles if tile.seconds)
    full = max(
        snapshot.settings.quality.fast_seconds, _FULL_BAR * times[len(times) // 2] if times else 0
    )
    return [tile._replace(bar=round(100 * min(1, (tile.seconds or 0) / full))) for tile in tiles]
