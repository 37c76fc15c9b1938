"""Taking in one posted form, and saying what its sender sees next."""

import hmac
import time
from collections.abc import Mapping
from typing import NamedTuple

from unanchor.flow import stages
from unanchor.flow.answers import Answers
from unanchor.flow.enrolment import Refusal
from unanchor.flow.progress import Progress, load_progress
from unanchor.store.steps import Signals
from unanchor.store.study_store import Store
from unanchor.study.forms import quiz_questions, read_replies
from unanchor.study.snapshot import Snapshot
from unanchor.study.wording import fill

_DECISIONS = {"yes": 1, "no": 0}
_MAX_DIGITS = 9


class Screen(NamedTuple):
    """What a participant is to see."""

    progress: Progress
    owner: str
    """The key that their browser holds."""
    notice: str | None = None
    typed: Mapping[str, str] = {}
    mistakes: Mapping[str, str] = {}
    """By question name."""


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
        design = snapshot.settings
        questions = quiz_questions(design.quiz) if who.stage == "quiz" else design.questionnaire
        replies, mistakes = read_replies(questions, form, snapshot.wording)
        if mistakes:
            return Screen(progress, owner, snapshot.wording["mend"], form, mistakes)
        stages.submit_replies(store, snapshot, who, replies)
    return Screen(_load(store, token), owner)


def _take_answer(
    store: Store, answers: Answers, snapshot: Snapshot, progress: Progress, form: Mapping[str, str]
) -> Screen:
    assert progress.step
    owner, kind = form.get("owner", ""), progress.step.kind
    decision = None if kind == "read" else _DECISIONS.get(form.get("answer", ""))
    if kind != "read" and decision is None:
        return Screen(progress, owner, snapshot.wording["needs_answer"])
    seconds = snapshot.settings.min_reading_seconds
    if seconds and kind != "decide" and time.time() - progress.shown_at < seconds:
        return Screen(progress, owner, fill(snapshot.wording["too_soon"], seconds=f"{seconds:g}"))
    signals = Signals(*(_whole_number(form.get(name, "")) for name in Signals._fields))
    if following := answers.save(snapshot, progress, decision, signals):
        return Screen(following, owner)
    return _answer_stale_form(snapshot, _load(store, progress.who.token), form)


def _answer_stale_form(snapshot: Snapshot, progress: Progress, form: Mapping[str, str]) -> Screen:
    """A reload, the back button or a second tab: store nothing, and show the present step."""
    position = _whole_number(form.get("step", "")) or 0
    notice = None
    # Only the owner is told, since the notice reveals an earlier answer.
    if 1 <= position < progress.position and form.get("owner") == progress.who.owner_key:
        stored = progress.done[position - 1].decision
        if stored != _DECISIONS.get(form.get("answer", "")):
            notice = snapshot.wording["answered_before"]
    return Screen(progress, form.get("owner", ""), notice)
