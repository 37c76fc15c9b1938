"""The reviewer's pages: a file, the list of their answers, and the page between sittings."""

from collections.abc import Mapping
from math import ceil
from typing import Any, NamedTuple

from unanchor.responses.answer import value_of
from unanchor.responses.kind import AnswerKind, Value, Words
from unanchor.store.browsers import is_one_browser
from unanchor.store.panel import Shown, read_answer, set_share
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.interface import Request, Screen, Step, View
from unanchor.tasks.panel.turn import Turn

PER_PAGE = 50
_TITLE_LENGTH = 80


class Line(NamedTuple):
    position: int
    number: int
    title: str
    answer: str
    is_corrected: bool


def title_of(snapshot: Snapshot, item: str) -> str:
    """The start of what reviewers see of a file."""
    shown = snapshot.items_by_id[item]
    texts = shown.shown(snapshot.settings.condition_named(snapshot.settings.conditions[0]).show)
    text = " ".join(next(filter(None, texts.values()), shown.image_description or "").split())
    return text if len(text) <= _TITLE_LENGTH else f"{text[:_TITLE_LENGTH]}…"


def may_see(turn: Turn, request: Request, item: str) -> bool:
    """Anyone can type a name into the open link, so a browser without proof sees only its own."""
    if not (latest := turn.pile.latest.get(item)):
        return False
    return request.is_owner or is_one_browser(latest.browser, request.signals.browser)


def _progress(turn: Turn) -> dict[str, Any]:
    answered, reviewer = len(turn.pile.reviews), turn.reviewer
    share = answered if reviewer.rest == "done" else int(turn.board.shares()[turn.row])
    # Part pay goes by the stored share, so a leaver's stays as it was when they left.
    if reviewer.can_work and share != reviewer.steps:
        set_share(turn.connection, reviewer.id, share)
    return {"answered": answered, "number": answered + 1, "total": max(share, answered)}


def file_view(turn: Turn, step: Shown) -> View:
    board = turn.board
    values = _progress(turn) | {"is_beyond_share": board.is_beyond_share(turn.row)}
    screen = Screen("panel_file", board.snapshot.items_by_id[step.item], values)
    return View(
        str(step.position), screen, step=Step("judge", step.item, 1.0, ""), shown_at=step.shown_at
    )


def _as_sent(kind: AnswerKind, value: Value, words: Words) -> str:
    options = (each.sent for each in kind.choices(words) if kind.parse(each.sent) == value)
    return next(options, kind.write(value))


def correction_view(turn: Turn, step: Shown) -> View:
    snapshot, pile = turn.board.snapshot, turn.pile
    stored = read_answer(turn.connection, turn.reviewer.id, pile.latest[step.item].position)
    given: Mapping[str, Any] = stored._asdict() | {"answer": value_of(stored)}
    typed = {
        name: _as_sent(kind, given[name], snapshot.wording)
        for name, kind, *_ in snapshot.answer_fields
        if given[name] is not None
    }
    values = {
        "number": [*pile.reviews].index(step.item) + 1,
        "given": snapshot.settings.response.answer_kind.label(given["answer"], snapshot.wording),
    }
    screen = Screen("panel_correction", snapshot.items_by_id[step.item], values)
    return View(str(step.position), screen, typed=typed)


def answers_view(turn: Turn, request: Request, page: int) -> View:
    """Newest first."""
    snapshot, pile = turn.board.snapshot, turn.pile
    numbered = list(enumerate(pile.reviews.values(), start=1))
    visible = [each for each in reversed(numbered) if may_see(turn, request, each[1].item)]
    last = max(1, ceil(len(visible) / PER_PAGE))
    page = min(max(page, 1), last)
    lines = []
    for number, review in visible[(page - 1) * PER_PAGE : page * PER_PAGE]:
        value = value_of(latest := pile.latest[review.item])
        assert value is not None
        label = snapshot.settings.response.answer_kind.label(value, snapshot.wording)
        title = title_of(snapshot, review.item)
        lines.append(Line(review.position, number, title, label, latest is not review))
    values = {"lines": lines, "page": page, "last": last, "unseen": len(numbered) - len(visible)}
    # Under the open file's name, the tab keeps its draft of that answer.
    name = str(pile.open.position) if pile.open else "answers"
    return View(name, Screen("panel_answers", None, values))


def rest_view(turn: Turn) -> View:
    reviewer, values = turn.reviewer, _progress(turn)
    why = "released" if not reviewer.can_work else reviewer.rest
    # Finishing earns the completion code and any reward, so it takes at least one review.
    is_over = why == "done" and bool(values["answered"])
    values |= {"why": why}
    return View(
        "finished" if is_over else "rest", Screen("panel_rest", None, values), is_over=is_over
    )
