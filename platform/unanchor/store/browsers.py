"""Which browsers each person answered from."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, func, select, union_all

from unanchor.store.schema import presentations, responses

CONSENTING = 0
"""The mark of the browser that gave consent."""
UNMARKED = 1
"""Stands for any other browser that sent no mark."""


def is_one_browser(mark: int | None, other: int | None) -> bool:
    """Whether two marks show that, being equal and too random to guess."""
    return mark == other and mark not in (None, CONSENTING, UNMARKED)


def number_browsers(connection: Connection, ids: Collection[int]) -> dict[int, dict[int, int]]:
    """By participants.id and mark: 1 for the consenting browser, then in the order of first use.

    Someone none of whose answers has a mark is left out.
    """
    first_uses = union_all(
        *(
            select(each.participant_id, each.browser, func.min(each.answered_at).label("since"))
            .where(each.participant_id.in_(ids), each.browser.is_not(None))
            .group_by(each.participant_id, each.browser)
            for each in (presentations.c, responses.c)
        )
    )
    numbers: dict[int, dict[int, int]] = defaultdict(lambda: {CONSENTING: 1})
    for who, mark, _ in connection.execute(first_uses.order_by("since")):
        numbers[who].setdefault(mark, len(numbers[who]) + 1)
    return dict(numbers)
