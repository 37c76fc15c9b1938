"""The comprehension quiz and the closing questionnaire."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from unanchor.responses.choice import NumberedChoice
from unanchor.responses.fields import FormField
from unanchor.responses.registry import QUESTION_KINDS
from unanchor.study.settings.response import AnswerKeys
from unanchor.study.settings.section import Section, Text
from unanchor.tables.column import Column

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]


def _check_answer(answer: str, options: list[str]) -> None:
    if answer not in NumberedChoice(options).options:
        raise ValueError(f'answer "{answer}" is not one of the options')


class Question(AnswerKeys):
    name: Name
    text: Text
    required: bool = True
    answer: Text | None = None

    @cached_property
    def field(self) -> FormField:
        kind = self._build(QUESTION_KINDS, "a question")
        return FormField(f"q_{self.name}", kind, self.text, self.required)

    @property
    def column(self) -> Column:
        column = self.field.kind.describe(self.field.name, self.text)
        right = f" The right answer is {self.answer}." if self.answer else ""
        return column._replace(meaning=column.meaning + right)

    @model_validator(mode="after")
    def _is_answerable(self) -> Self:
        assert self.field
        if self.kind == "attention":
            if self.answer is None:
                raise ValueError("an attention check needs an answer")
            _check_answer(self.answer, self.options)
        elif self.answer is not None:
            raise ValueError(f'a question of kind "{self.kind}" takes no answer')
        return self


class QuizQuestion(Section):
    text: Text
    options: list[Text]
    answer: Text

    @model_validator(mode="after")
    def _is_answerable(self) -> Self:
        _check_answer(self.answer, self.options)
        return self


class QuizSettings(Section):
    attempts: int = Field(default=2, ge=1, le=20)
    questions: list[QuizQuestion] = Field(default=[], max_length=30)

    @cached_property
    def asked(self) -> list[Question]:
        """A quiz question is asked and marked just as an attention check is."""
        return [
            Question(name=f"q{number}", kind="attention", **question.model_dump())
            for number, question in enumerate(self.questions, start=1)
        ]
