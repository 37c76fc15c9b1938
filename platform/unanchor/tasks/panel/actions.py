"""What each button on a reviewer's pages does. Pressed twice, none does more than once."""

from typing import NamedTuple

from unanchor.responses.answer import Answer, value_of
from unanchor.responses.fields import FormField, read_fields, whole_number
from unanchor.responses.text import FreeText
from unanchor.store.panel import Shown, read_answer
from unanchor.study.wording import fill
from unanchor.tasks.interface import Request, View
from unanchor.tasks.panel.turn import Turn
from unanchor.tasks.panel.views import answers_view, correction_view, file_view, may_see, rest_view

_REASON = FormField("reason", FreeText(), "", required=False)


class Outcome(NamedTuple):
    view: View | None = None
    """None if they go on to a file."""
    notice: str | None = None
    """For the page of that file."""


def act(turn: Turn, request: Request) -> Outcome:
    form, words = request.form, turn.board.snapshot.wording
    step = turn.pile.step_at(whole_number(form.get("step", "")))
    action, notice = form.get("act"), None
    if step and action == "conflict":
        notice = _declare_conflict(turn, request, step)
    elif step and action == "put_off" and step == turn.pile.open:
        turn.give_back(step, "put_off")
        notice = words["panel_put_off_done"]
    elif step and not form.keys() & {"act", "list", "revisit"}:
        return _answer(turn, request, step)
    if turn.note_presence():
        notice = words["panel_lapsed"]
    if action == "stop":
        if current := turn.pile.open:
            turn.give_back(current, "stopped")
        turn.rest("stopped")
        return Outcome(rest_view(turn))
    revisited = turn.pile.step_at(whole_number(form.get("revisit", "")))
    if revisited and may_see(turn, request, revisited.item):
        return Outcome(correction_view(turn, turn.show_again(revisited.item)))
    if form.keys() & {"list", "revisit"}:
        return Outcome(answers_view(turn, request, whole_number(form.get("list", "")) or 1))
    return Outcome(notice=notice)


def _declare_conflict(turn: Turn, request: Request, step: Shown) -> str | None:
    words = turn.board.snapshot.wording
    if step.item in turn.pile.reviews and not may_see(turn, request, step.item):
        return words["answered_before"]
    if step.item not in turn.pile.conflicts:
        # The conflict matters more than the end of an overlong reason.
        typed = {"reason": request.form.get("reason", "")[: FreeText.longest]}
        reason = read_fields([_REASON], typed)[0].get("reason")
        turn.declare_conflict(step, str(reason) if reason else None)
    return words["panel_conflict_done"]


def _answer(turn: Turn, request: Request, step: Shown) -> Outcome:
    snapshot, pile = turn.board.snapshot, turn.pile
    design, words = snapshot.settings, snapshot.wording
    values, mistakes = read_fields(snapshot.answer_fields, request.form)
    if is_correction := step.kind == "correct":
        may_answer = may_see(turn, request, step.item)
    else:
        # An older page of the same file will do: they may have stopped, and then gone back.
        step = next(each for each in reversed(pile.steps) if each.item == step.item)
        may_answer = step.kind == "judge" and step.item not in pile.conflicts
    if step.answered_at or not may_answer:
        turn.note_presence()
        return _answered_before(turn, request, step, values.get("answer"), is_correction)

    waited = turn.board.now - step.shown_at
    is_too_soon = not is_correction and 0 <= waited < design.min_reading_seconds
    if mistakes or is_too_soon:
        turn.note_presence()
        view = (correction_view if is_correction else file_view)(turn, step)
        too_soon = fill(words["too_soon"], seconds=f"{design.min_reading_seconds:g}")
        notice = words["mend"] if mistakes else too_soon
        return Outcome(view._replace(notice=notice, typed=request.form, mistakes=mistakes))

    answer = Answer.from_fields(design.response.answer_kind, values)
    if is_correction:
        return _correct(turn, request, step, answer)
    counts = turn.answer(step, answer, request.signals)
    turn.note_presence()
    return Outcome(notice=None if counts else words["panel_spare"])


def _correct(turn: Turn, request: Request, step: Shown, answer: Answer) -> Outcome:
    latest, words = turn.pile.latest[step.item], turn.board.snapshot.wording
    notice = words["panel_unchanged"]
    if answer != read_answer(turn.connection, turn.reviewer.id, latest.position):
        if step.position < latest.position:  # the last step holds the answer that stands
            step = turn.show_again(step.item)
        turn.answer(step, answer, request.signals)
        notice = words["panel_corrected"]
    turn.note_presence()
    return Outcome(answers_view(turn, request, 1)._replace(notice=notice))


def _answered_before(
    turn: Turn, request: Request, step: Shown, sent: object, is_correction: bool
) -> Outcome:
    """Nothing is stored. A form that merely came twice needs no word."""
    pile, words = turn.pile, turn.board.snapshot.wording
    stands = pile.latest.get(step.item)
    notice: str | None
    if step.item in pile.conflicts:
        notice = words["panel_conflict_done"]
    elif not stands:
        notice = words["panel_spare"] if step.item in pile.spares else None
    # Comparing would tell a stranger what was answered.
    elif may_see(turn, request, step.item) and value_of(stands) == sent:
        notice = None
    else:
        notice = words["panel_answered_before"]
    if is_correction:
        return Outcome(answers_view(turn, request, 1)._replace(notice=notice))
    return Outcome(notice=notice)
