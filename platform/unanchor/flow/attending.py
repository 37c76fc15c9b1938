"""Taking someone to the desk of a task that has one."""

from collections.abc import Mapping

from unanchor.flow.choosing import snapshot_for
from unanchor.flow.progress import Progress, find_progress
from unanchor.flow.screen import Screen, read_signals
from unanchor.flow.stages import move, stage_after
from unanchor.store.participants import Participant
from unanchor.store.study_store import Store
from unanchor.tasks.interface import Desk, Request
from unanchor.tasks.registry import desk_of


def desk_for(store: Store, who: Participant) -> Desk | None:
    """Someone who has finished stays so, and may still be given more."""
    if who.stage not in ("task", "finished") or who.retracted or who.listed:
        return None
    return desk_of(snapshot_for(store, who))


def attend(store: Store, screen: Screen, form: Mapping[str, str]) -> Screen:
    """What the desk makes of the form; or `screen` itself for someone who is at none."""
    who, browser = screen.progress.who, screen.browser
    request = Request(form, read_signals(form, browser), browser.is_owner)
    while desk := desk_for(store, who):
        if not (view := desk.attend(store, who, request)):
            screen = Screen(Progress(who := find_progress(store, who.token).who), browser)
            continue
        if view.is_over and who.stage == "task":
            stage = stage_after(store.snapshot(who.fingerprint).settings, who.stage)
            with store.exclusive() as connection:
                move(connection, who, stage)
            who = find_progress(store, who.token).who
            if not desk_for(store, who):
                return Screen(Progress(who), browser, view.notice)
        return Screen(Progress(who), browser, view.notice, view.typed, view.mistakes, view=view)
    return screen
