import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unanchor.responses.choice import Choice
from unanchor.responses.fields import FormField, read_fields
from unanchor.responses.kind import Mistake
from unanchor.responses.number import Number
from unanchor.responses.registry import QUESTION_KINDS
from unanchor.responses.scale import Scale
from unanchor.responses.slider import Slider
from unanchor.study.wording import WORDING, fill
from unanchor.tables.table import Table

KINDS = [
    kind(["A", "B"]) if issubclass(kind, Choice) else kind()
    for kind in (*QUESTION_KINDS.values(), Choice)
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("12,50", 12.5), ("12.50", 12.5), ("0,125", 0.125), ("1234,567", 1234.567), (",5", 0.5),
     ("\u22123", -3), ("+4", 4), ("1e3", 1000), ("\u0661\u0662\u066b\u0665", 12.5)],
)  # fmt: skip
def test_a_number_is_read_as_it_was_meant(typed, meant):
    assert Number().parse(typed) == meant


@pytest.mark.parametrize("typed", ["1,250", "-12,500", "1,250.5", "1.250,5", "1 250", "1_0", "inf"])
def test_a_number_that_could_be_misread_is_asked_for_again(typed):
    with pytest.raises(Mistake) as raised:
        Number().parse(typed)
    if typed == "1,250":
        question = fill(WORDING[raised.value.key], **raised.value.values)
        assert question.startswith("Did you mean 1250 or 1.25?")


@given(st.sampled_from(KINDS), st.text() | st.text("0123456789.,-e", max_size=8))
def test_any_text_gives_either_a_value_or_a_worded_mistake(kind, text):
    values, mistakes = read_fields([FormField("it", kind, "?")], {"it": text})
    assert len(values) + len(mistakes) == 1
    for mistake in mistakes.values():
        assert "{" not in fill(WORDING[mistake.key], **mistake.values)


@given(
    st.lists(
        st.text(min_size=1).filter(str.strip), min_size=2, unique_by=lambda t: tuple(t.split())
    )
)
def test_every_option_survives_the_trip_through_a_form(options):
    kind = Choice(options)
    assert [kind.parse(option.sent) for option in kind.choices(WORDING)] == options


@pytest.mark.parametrize(
    ("ends", "step"), [((0, 100), 1), ((1, 7), 0.1), ((0, 1), 0.01), ((-50, 50.5), 0.1)]
)
def test_a_handle_reaches_both_ends(ends, step):
    assert Slider(minimum=ends[0], maximum=ends[1]).step == pytest.approx(step)


def test_a_truth_is_read_in_the_form_of_the_answers():
    table = Table.from_frame(
        pd.DataFrame({"label": ["CAFE\u0301", "none", "", "NA"], "stars": ["2,5", "5", "1", ""]})
    )
    assert Choice(["Café", "None"]).read_truth(table, "label", None) == ["Café", "None", None, None]
    assert Scale().read_truth(table, "stars", 3) == [2.5, 5, 1, None]
