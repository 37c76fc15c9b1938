"""Erasing one person's data, or everyone's ids."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from unanchor.oversight.erasure import describe_erased_ids, erase, plan_erasure
from unanchor.store.overview import count_identified
from unanchor.web.admin.context import ACTOR, current_dashboard, given
from unanchor.web.admin.recruitment import campaign_of

blueprint = Blueprint("erasure", __name__)


@blueprint.get("/privacy")
def privacy() -> str:
    dashboard = current_dashboard()
    with dashboard.store.read() as connection:
        identified = count_identified(connection)
    done, held_back = "Their data is erased." if given("done") == "person" else None, None
    if given("done") == "ids":
        done = describe_erased_ids(request.args.get("erased", 0, type=int))
        held_back = plan_erasure(dashboard.store, None).held_back
    return dashboard.render("privacy", identified=identified, done=done, held_back=held_back)


@blueprint.post("/erase")
def erase_data() -> ResponseReturnValue:
    dashboard = current_dashboard()
    campaign_of(dashboard).take_up_settings()  # a reward just added is owed too
    plan = plan_erasure(dashboard.store, None if given("all_ids") else given("id"))
    if not given("confirm"):
        return dashboard.render("erase", plan=plan)
    erased = len(erase(dashboard.store, plan, ACTOR).ids)
    return dashboard.go("privacy", done="ids" if plan.name is None else "person", erased=erased)
