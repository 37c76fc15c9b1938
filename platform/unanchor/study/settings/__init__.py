"""The keys of study.toml."""

from typing import Any, Literal

from pydantic import Field, field_validator

from unanchor.responses.kind import Value
from unanchor.study.settings.conditions import Condition, folded
from unanchor.study.settings.evidence import EvidenceSettings
from unanchor.study.settings.items import ItemsSettings, ScorerSettings
from unanchor.study.settings.quality import QualitySettings
from unanchor.study.settings.questions import Question, QuizSettings
from unanchor.study.settings.recruitment import RecruitmentSettings
from unanchor.study.settings.response import ResponseSettings
from unanchor.study.settings.section import Section, Text, refuse_repeats
from unanchor.study.settings.set_aside import GoldSettings, PracticeSettings
from unanchor.study.settings.training import TrainingSettings

MAX_LIST_LENGTH = 500
MAX_PARTICIPANTS = 1_000_000
_PLAIN = Condition()


class Design(Section):
    """The keys that freeze with the study."""

    title: Text
    question: Text
    task: Text = "sequence"
    # A task type may require these two, and `participants`.
    conditions: list[Text] = Field(default=["random"], min_length=1, max_length=20)
    items_per_participant: tuple[int, int] = (1, 1)
    """The shortest and the longest list; a single number in the file sets both."""
    reviews_per_item: int = Field(default=3, ge=1, le=100, strict=True)
    keep_share_days: float = Field(default=0, ge=0, le=3650)
    seed: int = Field(default=0, ge=0)
    language: str = Field(default="en", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")
    direction: Literal["ltr", "rtl"] = "ltr"
    timeout_minutes: float = Field(default=30, gt=0)
    min_reading_seconds: float = Field(default=0, ge=0, le=600)
    items: ItemsSettings
    response: ResponseSettings = ResponseSettings()
    condition: dict[str, Condition] = {}
    practice: PracticeSettings = PracticeSettings()
    gold: GoldSettings = GoldSettings()
    scorer: ScorerSettings = ScorerSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    quiz: QuizSettings = QuizSettings()
    questionnaire: list[Question] = Field(default=[], max_length=50)
    quality: QualitySettings = QualitySettings()
    wording: dict[str, Text] = {}

    def condition_named(self, name: str) -> Condition:
        return self.condition.get(name.lower(), _PLAIN)

    @property
    def orderings(self) -> dict[str, str]:
        """The name of each condition's ordering."""
        return {
            name: folded(self.condition_named(name).ordering or name) for name in self.conditions
        }

    def is_right(self, answer: Value | None, truth: Value | None) -> bool | None:
        """None if either is missing. A rating is right when it is near enough."""
        if answer is None or truth is None:
            return None
        return self.response.answer_kind.agrees(answer, truth, self.gold.tolerance)

    def is_positive(self, truth: Value | None) -> int | None:
        """An item's truth as 1 or 0; None if it is unknown or a label."""
        if truth is None:
            return None
        own = self.items.positive_from
        yes_from = self.response.yes_from if own is None else own
        return self.response.answer_kind.as_decision(truth, yes_from)

    @property
    def items_with_threshold(self) -> ItemsSettings:
        """[items]; unless it says otherwise, a truth is positive where a rating counts as yes."""
        if self.items.truth and self.items.positive_from is None:
            return self.items.model_copy(update={"positive_from": self.response.yes_from})
        return self.items

    @field_validator("conditions")
    @classmethod
    def _name_each_once(cls, conditions: list[str]) -> list[str]:
        return refuse_repeats(list(map(folded, conditions)))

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
        refuse_repeats([question.name for question in questions])
        return questions


class StudySettings(Design):
    """The whole file: the design, and the keys that may change while a study runs."""

    participants: int = Field(default=0, ge=1, le=MAX_PARTICIPANTS, strict=True)
    """Left out, it is 0, which stands for any number."""
    training: TrainingSettings = TrainingSettings()
    recruitment: RecruitmentSettings = RecruitmentSettings()

    @property
    def design(self) -> Design:
        return Design(**{key: getattr(self, key) for key in Design.model_fields})
