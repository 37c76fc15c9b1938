"""/task: taking in one posted step and returning the next."""

import hmac
import time
from collections.abc import Mapping

from unanchor.store import progress as steps
from unanchor.store.answers import Answers, Signals
from unanchor.store.enrolment import Refusal
from unanchor.store.progress import Progress, load_progress
from unanchor.store.study_store import Store
from unanchor.study.forms import read_replies
from unanchor.study.wording import fill
from unanchor.web.pages import Page, Pages, step_name

_DECISIONS = {"yes": 1, "no": 0}
_MAX_DIGITS = 9


def _whole_number(text: str) -> int | None:
    return int(text) if len(text) <= _MAX_DIGITS and text.isascii() and text.isdigit() else None


def _load(store: Store, token: str) -> Progress:
    if not (token.isprintable() and (progress := load_progress(store, token))):
        raise Refusal("bad_request", 403)
    return progress


def take_step(store: Store, answers: Answers, pages: Pages, form: Mapping[str, str]) -> Page:
    token, owner = form.get("token", ""), form.get("owner", "")
    progress = answers.recall(token)
    if not (progress and form.get("step") == step_name(progress)):
        progress = _load(store, token)
    who = progress.who
    content = pages.content(who.fingerprint)
    snapshot = content.snapshot

    if "withdraw" in form:
        is_owner = hmac.compare_digest(owner.encode(), who.owner_key.encode())
        steps.withdraw(store, token, retract=is_owner)
    elif form.get("step") != step_name(progress):
        return _answer_stale_form(pages, progress, form)
    elif progress.step:
        return _take_answer(store, answers, pages, progress, form)
    elif who.stage == "instructions":
        steps.leave_instructions(store, snapshot, who)
    elif who.stage in ("quiz", "questionnaire"):
        questions = content.quiz if who.stage == "quiz" else snapshot.settings.questionnaire
        replies, mistakes = read_replies(questions, form, snapshot.wording)
        if mistakes:
            notice = snapshot.wording["mend"]
            return pages.step(progress, owner, notice=notice, typed=form, mistakes=mistakes)
        if who.stage == "quiz":
            steps.submit_quiz(store, snapshot, who, replies)
        else:
            steps.submit_questionnaire(store, who, replies)
    return pages.step(_load(store, token), owner)


def _take_answer(
    store: Store, answers: Answers, pages: Pages, progress: Progress, form: Mapping[str, str]
) -> Page:
    assert progress.step
    owner, kind = form.get("owner", ""), progress.step.kind
    snapshot = pages.content(progress.who.fingerprint).snapshot
    decision = None if kind == "read" else _DECISIONS.get(form.get("answer", ""))
    if kind != "read" and decision is None:
        return pages.step(progress, owner, notice=snapshot.wording["needs_answer"])
    seconds = snapshot.settings.min_reading_seconds
    if seconds and kind != "decide" and time.time() - progress.shown_at < seconds:
        notice = fill(snapshot.wording["too_soon"], seconds=f"{seconds:g}")
        return pages.step(progress, owner, notice=notice)
    signals = Signals(*(_whole_number(form.get(name, "")) for name in Signals._fields))
    if following := answers.save(snapshot, progress, decision, signals):
        return pages.step(following, owner)
    return _answer_stale_form(pages, _load(store, progress.who.token), form)


def _answer_stale_form(pages: Pages, progress: Progress, form: Mapping[str, str]) -> Page:
    """A reload, the back button or a second tab: store nothing, and show the present step."""
    position = _whole_number(form.get("step", "")) or 0
    notice = None
    # Only the owner is told, since the notice reveals an earlier answer.
    if 1 <= position < progress.position and form.get("owner") == progress.who.owner_key:
        stored = progress.done[position - 1].decision
        if stored != _DECISIONS.get(form.get("answer", "")):
            notice = pages.content(progress.who.fingerprint).snapshot.wording["answered_before"]
    return pages.step(progress, form.get("owner", ""), notice=notice)
