"""An item's texts, each with the direction in which it reads."""

import re
from typing import NamedTuple
from unicodedata import bidirectional

from markupsafe import Markup, escape

from unanchor.study.item import Item

_FIRST_LETTER = re.compile(r"([^\W\d_])\w*")
_SIGNED_NUMBER = re.compile(r"(?<![\w.,])([-+\u2212][$€£]?\d+(?:[.,]\d+)*)")


class ItemText(NamedTuple):
    name: str
    text: str
    direction: str
    is_extra: bool
    """Only some conditions show it, so the instructions may not have said what it is."""


def _count_words(text: str) -> tuple[int, int]:
    """Those that read from the left, and those that read from the right."""
    letters = _FIRST_LETTER.findall(text)
    from_right = sum(bidirectional(letter) in ("R", "AL") for letter in letters)
    return len(letters) - from_right, from_right


def _keep_signs_in_front(text: str) -> str:
    parts = _SIGNED_NUMBER.split(text)
    isolated = Markup('<bdi dir="ltr">{}</bdi>')
    return Markup().join(
        isolated.format(part) if index % 2 else escape(part) for index, part in enumerate(parts)
    )


def item_texts(item: Item, show: list[str] | None, usual: str) -> tuple[str, list[ItemText]]:
    """The item's direction, and its texts.

    Most of its words decide. A browser would go by the first letter, which may be a brand's.
    """
    shown = item.shown(show)
    if usual == "ltr" and all(map(str.isascii, shown.values())):
        return usual, [ItemText(name, shown[name], usual, name in item.extra) for name in shown]
    counts = {name: _count_words(text) for name, text in shown.items()}
    lead = sum(right - left for left, right in counts.values())
    whole = usual if lead == 0 else "rtl" if lead > 0 else "ltr"
    texts = []
    for name, text in shown.items():
        left, right = counts[name]
        is_rtl = right > left or (whole == "rtl" and (right > 0 or left == 0))
        text = _keep_signs_in_front(text) if is_rtl else text
        texts.append(ItemText(name, text, "rtl" if is_rtl else "ltr", name in item.extra))
    return whole, texts
