"""Erasing one person's data, or everyone's ids."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from unanchor.oversight.erasure import erase, plan_erasure
from unanchor.store.overview import count_identified
from unanchor.web.admin.context import ACTOR, current_dashboard, given
from unanchor.web.admin.recruitment import campaign_of

blueprint = Blueprint("erasure", __name__)


@blueprint.get("/privacy")
def privacy() -> str:
    dashboard = current_dashboard()
    with dashboard.store.read() as connection:
        identified = count_identified(connection)
    return dashboard.render("privacy", identified=identified, done=given("done"))


@blueprint.post("/erase")
def erase_data() -> ResponseReturnValue:
    dashboard = current_dashboard()
    campaign_of(dashboard).take_up_settings()  # a reward just added is owed too
    plan = plan_erasure(dashboard.store, None if given("all_ids") else given("id"))
    if not given("confirm"):
        return dashboard.render("erase", plan=plan)
    erase(dashboard.store, plan, ACTOR)
    return dashboard.go("privacy", done="ids" if plan.name is None else "person")
