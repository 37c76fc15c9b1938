"""A form for a step that is over: a reload, the back button, a resend or a second tab."""

from collections.abc import Mapping

from unanchor.flow.browser import Browser
from unanchor.flow.replies import questions_at, read_replies
from unanchor.responses.answer import Answer, value_of
from unanchor.responses.fields import read_fields
from unanchor.store.database import Connection
from unanchor.store.participants import Participant
from unanchor.store.roster import replies_of, steps_of
from unanchor.store.schema import ANSWERING
from unanchor.study.snapshot import Snapshot


def is_overruled(
    connection: Connection,
    snapshot: Snapshot,
    who: Participant,
    browser: Browser,
    form: Mapping[str, str],
) -> bool:
    """Whether to say that an earlier answer stands. A form that merely came twice needs no word."""
    step = form.get("step", "")
    if who.withdrawn_at or _asked_nothing(connection, who, step):
        return False
    if "first_try" in form:  # the script sets this on all but a resend
        return True
    if answers := _answers_at(connection, snapshot, who, step, form):
        stored, sent = answers
        # Comparing would tell a stranger what was answered.
        return not browser.is_owner or stored != sent
    return False


def _asked_nothing(connection: Connection, who: Participant, step: str) -> bool:
    """Whether that page had only a button to go on, as feedback and breaks do."""
    return step == "instructions" or any(
        step == str(row.position) and row.kind not in ANSWERING
        for row in steps_of(connection, who.id)
    )


def _answers_at(
    connection: Connection, snapshot: Snapshot, who: Participant, step: str, form: Mapping[str, str]
) -> tuple[object, object] | None:
    """What is stored for that step, if anything, and what the form holds."""
    for row in steps_of(connection, who.id):
        if step == str(row.position) and value_of(row) is not None:
            values, _ = read_fields(snapshot.answer_fields, form)
            stored = Answer(*(getattr(row, name) for name in Answer._fields))
            return stored, Answer.from_fields(snapshot.settings.response.answer_kind, values)
    replies = [
        row
        for row in replies_of(connection, who.id)
        if step == (f"quiz-{row.attempt - 1}" if row.section == "quiz" else row.section)
    ]
    if not replies:
        return None
    sent, _ = read_replies(questions_at(snapshot.settings, replies[0].section), form)
    return {row.name: row.value for row in replies}, {reply.name: reply.value for reply in sent}
