"""A panel's coverage, its reviewers' progress, and its ranking."""

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from unanchor.oversight.orderings import ordering_warnings
from unanchor.responses.fields import whole_number
from unanchor.store.audit import record_look
from unanchor.store.outcomes import asking_to_withdraw
from unanchor.store.roster import PAGE_SIZE, Page
from unanchor.study.folder import open_folder
from unanchor.tasks.late_items import amend
from unanchor.tasks.panel import chair
from unanchor.tasks.panel.board import Board
from unanchor.tasks.panel.coverage import file_line, files_by_need, reviewer_lines
from unanchor.tasks.panel.views import title_of
from unanchor.tasks.publishing import build, publish
from unanchor.web.admin.context import ACTOR, Dashboard, current_dashboard, given, page_number

blueprint = Blueprint("panel", __name__)

_RANKED = 1000


def _board(dashboard: Dashboard) -> Board:
    with dashboard.store.read() as connection:
        return chair.read_board(dashboard.store, connection, dashboard.mode)


def overview(dashboard: Dashboard, **news: object) -> str:
    board = _board(dashboard)
    with dashboard.store.read() as connection:
        requests = len(asking_to_withdraw(connection, dashboard.mode))
        about_orderings = ordering_warnings(connection, dashboard.mode)
    columns = files_by_need(board, search := given("search"))
    page = Page((), 1, len(columns))
    page = page._replace(number=min(max(page_number(), 1), page.last))
    return dashboard.render(
        "panel",
        board=board,
        reviewers=reviewer_lines(board),
        files=[file_line(board, each) for each in columns[page.start : page.start + PAGE_SIZE]],
        page=page,
        search=search,
        requests=requests,
        about_orderings=about_orderings,
        **news,
    )


@blueprint.post("/hand-on")
def hand_on() -> ResponseReturnValue:
    dashboard = current_dashboard()
    chair.set_handed_on(dashboard.store, dashboard.mode, given("id"), not given("undo"), ACTOR)
    return dashboard.go("")


@blueprint.post("/take-in-items")
def take_in_items() -> str:
    dashboard = current_dashboard()
    store, folder = dashboard.store, open_folder(dashboard.folder)
    if not dashboard.study.frozen_at:
        publish(store, folder)
        news = "The study is not frozen yet, so it now follows every file in its folder."
    elif summary := amend(store, folder, build, ACTOR):
        news = f"Taken in, on record: {summary}."
    else:
        store.frozen_snapshot(folder)  # refuses any other edit, and says which
        news = f"{folder.settings.items.file} has not changed."
    return overview(dashboard, news=news)


@blueprint.get("/ranking")
def ranking_form() -> str:
    dashboard = current_dashboard()
    return dashboard.render("ranking", board=_board(dashboard))


def _number(name: str) -> int | None:
    if (text := given(name)) and whole_number(text) is None:
        abort(400, f'"{text}" is not a whole number.')
    return whole_number(text)


@blueprint.post("/ranking")
def ranking() -> str:
    """Posted for, like the report, so that no link or prefetch is a look at the results."""
    from unanchor.analysis.ranking import rank  # scipy
    from unanchor.results.analysis import read_study_log

    dashboard = current_dashboard()
    board, top, more = _board(dashboard), _number("top"), _number("more")
    found = rank(read_study_log(dashboard.folder, dashboard.mode), top, more)
    record_look(dashboard.folder, ACTOR, "rank", dashboard.mode)
    # Trial runs may have read files that the study no longer has.
    items = found.items[found.items["item"].isin(board.rows)]
    items = items.assign(place=range(1, len(items) + 1))
    rows = items[(items["place"] <= _RANKED) | (items["review_again"] == 1)].to_dict("records")
    reviews, takers = board.read.sum(axis=0), board.could_read.sum(axis=0)
    for row in rows:
        column = board.rows[row["item"]]
        row["title"] = title_of(board.snapshot, row["item"])
        row["is_awaited"] = reviews[column] < board.wanted[column]
        row["total"] = reviews[column] + 1 if takers[column] and not row["is_awaited"] else None
    return dashboard.render("ranking", board=board, found=found, rows=rows, top=top, more=more)


@blueprint.post("/queue-reviews")
def queue_reviews() -> ResponseReturnValue:
    dashboard = current_dashboard()
    ticked = (each.partition(":") for each in request.form.getlist("review"))
    totals = {item: whole_number(total) or 0 for total, _, item in ticked}
    chair.queue_reviews(dashboard.store, dashboard.mode, totals, ACTOR)
    return dashboard.go("")


@blueprint.post("/cancel-reviews")
def cancel_reviews() -> ResponseReturnValue:
    dashboard = current_dashboard()
    chair.cancel_queued(dashboard.store, dashboard.mode, ACTOR)
    return dashboard.go("")
