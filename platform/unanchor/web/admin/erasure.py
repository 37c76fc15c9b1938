"""Erasing one person's data, or everyone's ids."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from unanchor.oversight.erasure import erase, plan_erasure
from unanchor.store.overview import count_identified
from unanchor.web.admin.context import ACTOR, current_visit, given
from unanchor.web.admin.recruitment import campaign_of

blueprint = Blueprint("erasure", __name__)


@blueprint.get("/privacy")
def privacy() -> str:
    visit = current_visit()
    with visit.store.read() as connection:
        identified = count_identified(connection)
    return visit.render("privacy", identified=identified, done=given("done"))


@blueprint.post("/erase")
def erase_data() -> ResponseReturnValue:
    visit = current_visit()
    campaign_of(visit).take_up_settings()  # a reward just added is owed too
    plan = plan_erasure(visit.store, None if given("all_ids") else given("id"))
    if not given("confirm"):
        return visit.render("erase", plan=plan)
    erase(visit.store, plan, ACTOR)
    return visit.go("privacy", done="ids" if plan.name is None else "person")
