"""Taking in one posted form, and saying what its sender sees next."""

import hmac
import time
from collections.abc import Mapping
from typing import NamedTuple

from unanchor.flow import stages
from unanchor.flow.answers import Answers
from unanchor.flow.enrolment import Refusal
from unanchor.flow.progress import Progress, load_progress
from unanchor.flow.replies import questions_at, read_replies
from unanchor.responses.answer import Answer
from unanchor.responses.fields import read_fields
from unanchor.responses.kind import Mistake
from unanchor.store.schema import ANSWERING, READING
from unanchor.store.steps import Signals
from unanchor.store.study_store import Store
from unanchor.study.settings import Design
from unanchor.study.snapshot import Snapshot
from unanchor.study.wording import fill

_MAX_DIGITS = 9


class Screen(NamedTuple):
    """What a participant is to see."""

    progress: Progress
    owner: str
    """The key that their browser holds."""
    notice: str | None = None
    typed: Mapping[str, str] = {}
    mistakes: Mapping[str, Mistake] = {}
    """By field."""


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


def _whole_number(text: str) -> int | None:
    return int(text) if len(text) <= _MAX_DIGITS and text.isascii() and text.isdigit() else None


def _load(store: Store, token: str) -> Progress:
    if not (token.isprintable() and (progress := load_progress(store, token))):
        raise Refusal("bad_request", 403)
    return progress


def take_step(store: Store, answers: Answers, form: Mapping[str, str]) -> Screen:
    token, owner = form.get("token", ""), form.get("owner", "")
    progress = answers.recall(token)
    if not (progress and form.get("step") == progress.step_name):
        progress = _load(store, token)
    who = progress.who
    snapshot = store.snapshot(who.fingerprint)

    if "withdraw" in form:
        is_owner = hmac.compare_digest(owner.encode(), who.owner_key.encode())
        stages.withdraw(store, token, retract=is_owner)
    elif form.get("step") != progress.step_name:
        return _answer_stale_form(snapshot, progress, form)
    elif progress.step:
        return _take_answer(store, answers, snapshot, progress, form)
    elif who.stage == "instructions":
        stages.leave_instructions(store, snapshot, who)
    elif who.stage in ("quiz", "questionnaire"):
        replies, mistakes = read_replies(questions_at(snapshot.settings, who.stage), form)
        if mistakes:
            return Screen(progress, owner, snapshot.wording["mend"], form, mistakes)
        stages.submit_replies(store, snapshot, who, replies)
    return Screen(_load(store, token), owner)


def _take_answer(
    store: Store, answers: Answers, snapshot: Snapshot, progress: Progress, form: Mapping[str, str]
) -> Screen:
    assert progress.step
    owner = form.get("owner", "")
    fields = snapshot.answer_fields if progress.step.kind in ANSWERING else []
    values, mistakes = read_fields(fields, form)
    if mistakes:
        return Screen(progress, owner, snapshot.wording["mend"], form, mistakes)
    if (wait := wait_at(snapshot.settings, progress)).left(progress):
        return Screen(progress, owner, wait.explain(snapshot), form)
    given = Answer.from_fields(snapshot.settings.response.answer_kind, values)
    signals = Signals(*(_whole_number(form.get(name, "")) for name in Signals._fields))
    if following := answers.save(snapshot, progress, given, signals):
        return Screen(following, owner)
    return _answer_stale_form(snapshot, _load(store, progress.who.token), form)


def _answer_stale_form(snapshot: Snapshot, progress: Progress, form: Mapping[str, str]) -> Screen:
    """A reload, the back button or a second tab: store nothing, and show the present step."""
    position = _whole_number(form.get("step", "")) or 0
    notice = None
    # Only the owner is told, since the notice reveals an earlier answer.
    if 1 <= position < progress.position and form.get("owner") == progress.who.owner_key:
        sent, _ = read_fields(snapshot.answer_fields, form)
        if progress.done[position - 1].answer != sent.get("answer"):
            notice = snapshot.wording["answered_before"]
    return Screen(progress, form.get("owner", ""), notice)
