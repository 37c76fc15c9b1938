"""The fields of a form, and reading what was put into them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from unanchor.responses.kind import AnswerKind, Mistake, Value

_MAX_DIGITS = 9


class FormField(NamedTuple):
    name: str
    kind: AnswerKind
    prompt: str
    required: bool = True


def whole_number(text: str) -> int | None:
    """For a field that the page or its script fills in."""
    return int(text) if len(text) <= _MAX_DIGITS and text.isascii() and text.isdigit() else None


def read_fields(
    fields: Iterable[FormField], form: Mapping[str, str]
) -> tuple[dict[str, Value], dict[str, Mistake]]:
    """By field name: the values, and whatever must be mended before they can be stored."""
    values, mistakes = {}, {}
    for name, kind, _, required in fields:
        if text := form.get(name, "").replace("\r\n", "\n").replace("\0", "").strip():
            try:
                values[name] = kind.parse(text)
            except Mistake as mistake:
                mistakes[name] = mistake
        elif required:
            mistakes[name] = Mistake("needs_answer")
    return values, mistakes
