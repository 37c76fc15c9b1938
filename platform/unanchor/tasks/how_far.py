"""How far a study has come, whether that is counted in places or in answers."""

from typing import NamedTuple

from unanchor.store.database import Connection
from unanchor.store.overview import filled_places
from unanchor.store.schema import Mode
from unanchor.store.study_store import Study
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import desk_of


class HowFar(NamedTuple):
    done: int
    words: str
    is_running: bool
    """Whether real participants are still wanted."""


def how_far(connection: Connection, study: Study, snapshot: Snapshot, mode: Mode) -> HowFar:
    if desk := desk_of(snapshot):
        (done, wanted), what = desk.count_answers(connection, mode), "answers given"
    else:
        done, wanted = filled_places(connection, study, mode).total(), study.target
        what = "places filled"
    is_open = mode == "live" and study.state != "stopped"
    return HowFar(done, f"{done:,} of {wanted:,} {what}", is_open and done < wanted)
