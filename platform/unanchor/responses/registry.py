"""The table of the kinds of answer, by their names in study.toml."""

from unanchor.responses.binary import Binary
from unanchor.responses.choice import Choice, NumberedChoice
from unanchor.responses.kind import AnswerKind, Judgement
from unanchor.responses.number import Number
from unanchor.responses.scale import Scale
from unanchor.responses.slider import Slider
from unanchor.responses.text import FreeText

ITEM_KINDS: dict[str, type[Judgement]] = {
    "binary": Binary,
    "scale": Scale,
    "slider": Slider,
    "choice": Choice,
}
QUESTION_KINDS: dict[str, type[AnswerKind]] = {
    **ITEM_KINDS,
    "choice": NumberedChoice,
    "attention": NumberedChoice,
    "number": Number,
    "text": FreeText,
}
