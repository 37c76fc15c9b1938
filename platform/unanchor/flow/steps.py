"""Taking in one posted form, and saying what its sender sees next."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from unanchor.flow import stages
from unanchor.flow.answers import Given, save_answer
from unanchor.flow.attending import attend, desk_for
from unanchor.flow.browser import Browser
from unanchor.flow.progress import Progress, find_progress
from unanchor.flow.repeats import is_overruled
from unanchor.flow.replies import questions_at, read_replies
from unanchor.flow.screen import Screen, read_signals
from unanchor.responses.answer import Answer
from unanchor.responses.fields import read_fields, whole_number
from unanchor.store.participants import Participant
from unanchor.store.schema import ANSWERING, READING
from unanchor.store.study_store import Store
from unanchor.study.settings import Design
from unanchor.study.snapshot import Snapshot
from unanchor.study.wording import fill


class Wait(NamedTuple):
    """How long a step must last."""

    seconds: float
    reason: str
    """A key of the wording."""

    def left(self, progress: Progress) -> float:
        return max(0, progress.shown_at + self.seconds - time.time()) if self.seconds else 0

    def explain(self, snapshot: Snapshot) -> str:
        return fill(snapshot.wording[self.reason], seconds=f"{self.seconds:g}")


def wait_at(design: Design, progress: Progress) -> Wait:
    assert progress.step
    if progress.step.kind == "break":
        return Wait(design.condition_named(progress.who.condition).break_seconds, "break_wait")
    return Wait(design.min_reading_seconds if progress.step.kind in READING else 0, "too_soon")


def browser_of(who: Participant, form: Mapping[str, str]) -> Browser:
    return Browser.posting(who, form.get("owner", ""), whole_number(form.get("browser", "")))


def may_be_ordinary(form: Mapping[str, str]) -> bool:
    """Whether it is posted from the instructions or a step of the task, and is no withdrawal."""
    step = form.get("step", "")
    return "withdraw" not in form and (step.isdigit() or step == "instructions")


def take_step(store: Store, form: Mapping[str, str]) -> Screen:
    token = form.get("token", "")
    progress = find_progress(store, token)
    who = progress.who
    browser = browser_of(who, form)
    if "withdraw" in form:
        (stages.withdraw if browser.is_owner else stages.ask_to_withdraw)(store, who)
        return Screen(find_progress(store, token), browser, is_leaving=True)
    if desk_for(store, who):
        return attend(store, Screen(progress, browser), form)
    return attend(store, _advance(store, progress, browser, form), {})


def _advance(store: Store, progress: Progress, browser: Browser, form: Mapping[str, str]) -> Screen:
    who, token = progress.who, progress.who.token
    snapshot = store.snapshot(who.fingerprint)
    if form.get("step") != progress.step_name:
        return _answer_stale_form(store, progress, browser, form)
    following = None
    if progress.step:
        if isinstance(given := read_answer(snapshot, progress, browser, form), Screen):
            return given
        following = save_answer(store, given)
    elif who.stage == "instructions":
        [following] = stages.leave_instructions(store, [who], wait=True)
    elif who.stage in ("quiz", "questionnaire"):
        replies, mistakes = read_replies(questions_at(snapshot.settings, who.stage), form)
        if mistakes:
            return Screen(progress, browser, snapshot.wording["mend"], form, mistakes)
        if stages.submit_replies(store, snapshot, who, replies, browser.mark):
            following = find_progress(store, token)
    if following:
        return Screen(following, browser)
    return _answer_stale_form(store, find_progress(store, token), browser, form)


def read_answer(
    snapshot: Snapshot, progress: Progress, browser: Browser, form: Mapping[str, str]
) -> Given | Screen:
    """The answer, or the same step again with what is wrong. The event loop calls it: no SQL."""
    assert progress.step
    fields = snapshot.answer_fields if progress.step.kind in ANSWERING else []
    values, mistakes = read_fields(fields, form)
    if mistakes:
        return Screen(progress, browser, snapshot.wording["mend"], form, mistakes)
    if (wait := wait_at(snapshot.settings, progress)).left(progress):
        return Screen(progress, browser, wait.explain(snapshot), form)
    answer = Answer.from_fields(snapshot.settings.response.answer_kind, values)
    return Given(progress, answer, read_signals(form, browser))


def _answer_stale_form(
    store: Store, progress: Progress, browser: Browser, form: Mapping[str, str]
) -> Screen:
    """Store nothing, and show the present step."""
    snapshot = store.snapshot(progress.who.fingerprint)
    with store.connect() as connection:
        is_news = is_overruled(connection, snapshot, progress.who, browser, form)
    return Screen(progress, browser, snapshot.wording["answered_before"] if is_news else None)
