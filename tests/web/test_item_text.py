import pytest

from unanchor.study.item import Item
from unanchor.web.item_text import item_texts

GOOD_PHONE = "هذا هاتف جيد جدا"


@pytest.mark.parametrize(
    ("texts", "whole", "each"),
    [
        (["Samsung Galaxy جيد", GOOD_PHONE], "rtl", ["rtl", "rtl"]),
        (["Samsung Galaxy!", GOOD_PHONE], "rtl", ["ltr", "rtl"]),
        (["جيد", "جيد is the word for good"], "ltr", ["rtl", "ltr"]),
    ],
)
@pytest.mark.parametrize("usual", ["ltr", "rtl"])
def test_most_of_the_words_set_the_direction(texts, whole, each, usual):
    direction, parts = item_texts(Item("a", dict(zip("xy", texts, strict=True))), None, usual)
    assert (direction, [part.direction for part in parts]) == (whole, each)


def test_a_sign_stays_in_front_and_markup_stays_text():
    item = Item("a", {"text": f"<b>{GOOD_PHONE} -3.5 1990-95", "balance": "-1200"})
    assert [part.text for part in item_texts(item, None, "ltr")[1]] == [
        f'&lt;b&gt;{GOOD_PHONE} <bdi dir="ltr">-3.5</bdi> 1990-95',
        '<bdi dir="ltr">-1200</bdi>',
    ]
