"""Reading what a participant put into the quiz or the questionnaire."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unanchor.responses.fields import read_fields
from unanchor.responses.kind import Mistake
from unanchor.store.schema import Stage
from unanchor.study.settings import Design
from unanchor.study.settings.questions import Question


class Reply(NamedTuple):
    name: str
    value: str
    passed: bool | None
    pasted: bool


def questions_at(design: Design, stage: Stage) -> list[Question]:
    return design.quiz.asked if stage == "quiz" else design.questionnaire


def read_replies(
    questions: Sequence[Question], form: Mapping[str, str]
) -> tuple[list[Reply], dict[str, Mistake]]:
    """The replies, and by field whatever must be mended before they can be stored."""
    values, mistakes = read_fields((question.field for question in questions), form)
    pasted = form.get("pasted", "").split()
    replies = []
    for question in questions:
        name, kind = question.field.name, question.field.kind
        value = kind.write(values[name]) if name in values else ""
        passed = None if question.answer is None else value == question.answer
        replies.append(Reply(question.name, value, passed, name in pasted))
    return replies, mistakes
