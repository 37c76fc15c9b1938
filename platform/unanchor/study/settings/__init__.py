"""The keys of study.toml."""

from collections import Counter
from typing import Any, Literal

from pydantic import Field, field_validator

from unanchor.study.settings.evidence import EvidenceSettings
from unanchor.study.settings.items import ItemsSettings, ScorerSettings
from unanchor.study.settings.quality import QualitySettings
from unanchor.study.settings.questions import Question, QuizSettings
from unanchor.study.settings.recruitment import RecruitmentSettings
from unanchor.study.settings.section import Section, Text
from unanchor.study.settings.training import TrainingSettings

MAX_LIST_LENGTH = 500
MAX_PARTICIPANTS = 1_000_000


def _refuse_repeats(names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f'"{repeated[0]}" appears more than once')


class Design(Section):
    """The keys that freeze with the study."""

    title: Text
    question: Text
    task: Text = "sequence"
    conditions: list[Text] = Field(min_length=1, max_length=20)
    items_per_participant: tuple[int, int]
    """The shortest and the longest list; a single number in the file sets both."""
    seed: int = Field(default=0, ge=0)
    language: str = Field(default="en", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")
    direction: Literal["ltr", "rtl"] = "ltr"
    timeout_minutes: float = Field(default=30, gt=0)
    min_reading_seconds: float = Field(default=0, ge=0, le=600)
    items: ItemsSettings
    scorer: ScorerSettings = ScorerSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    quiz: QuizSettings = QuizSettings()
    questionnaire: list[Question] = Field(default=[], max_length=50)
    quality: QualitySettings = QualitySettings()
    wording: dict[str, Text] = {}

    @field_validator("conditions")
    @classmethod
    def _name_each_once(cls, conditions: list[str]) -> list[str]:
        # A condition with a colon names a file and a class, whose letter case matters.
        names = [name if ":" in name else name.lower() for name in conditions]
        _refuse_repeats(names)
        return names

    @field_validator("items_per_participant", mode="before")
    @classmethod
    def _as_range(cls, value: Any) -> Any:
        ends = list(value) if isinstance(value, list | tuple) else [value, value]
        if len(ends) != 2 or any(type(end) is not int for end in ends):
            raise ValueError("give a whole number such as 30, or a range such as [10, 50]")
        if not 1 <= ends[0] <= ends[1] <= MAX_LIST_LENGTH:
            raise ValueError(f"lengths run from 1 to {MAX_LIST_LENGTH}, the shorter first")
        return ends

    @field_validator("questionnaire")
    @classmethod
    def _name_each_question_once(cls, questions: list[Question]) -> list[Question]:
        _refuse_repeats([question.name for question in questions])
        return questions


class StudySettings(Design):
    """The whole file: the design, and the keys that may change while a study runs."""

    participants: int = Field(ge=1, le=MAX_PARTICIPANTS, strict=True)
    training: TrainingSettings = TrainingSettings()
    recruitment: RecruitmentSettings = RecruitmentSettings()

    @property
    def design(self) -> Design:
        return Design(**{key: getattr(self, key) for key in Design.model_fields})
