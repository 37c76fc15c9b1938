"""The overview, and trial runs."""

from flask import Blueprint

from unanchor.flow.assignment import wanted_by_condition
from unanchor.oversight.orderings import ordering_warnings
from unanchor.oversight.quality import assess
from unanchor.recruitment.pricing import DEFAULT_CURRENCY, hourly_rate
from unanchor.store.access import trial_query
from unanchor.store.outcomes import asking_to_withdraw
from unanchor.store.overview import read_overview
from unanchor.store.roster import list_people
from unanchor.study.description import describe_answer, describe_condition, describe_set_aside
from unanchor.tasks.panel.chair import is_panel
from unanchor.tasks.registry import task_type
from unanchor.web.admin import panel
from unanchor.web.admin.context import current_dashboard
from unanchor.web.admin.recruitment import accounts_of

blueprint = Blueprint("overview", __name__)


@blueprint.get("/")
def overview() -> str:
    dashboard = current_dashboard()
    study, snapshot = dashboard.study, dashboard.snapshot
    if is_panel(snapshot):
        return panel.overview(dashboard)
    launch, spend = accounts_of(dashboard)
    terms, target = (launch.terms, launch.target) if launch else (study.recruitment, study.target)
    wanted = wanted_by_condition(snapshot, target)
    with dashboard.store.read() as connection:
        progress = read_overview(connection, study, snapshot, dashboard.mode, wanted)
        latest = list_people(connection, study, snapshot, dashboard.mode).rows[:5]
        quality = assess(dashboard.store, connection, dashboard.mode)
        requests = len(asking_to_withdraw(connection, dashboard.mode))
        about_orderings = ordering_warnings(connection, dashboard.mode)
    hourly = None
    if dashboard.mode != "trial" and terms.reward and progress.median_minutes:
        hourly = hourly_rate(terms.reward + terms.bonus, progress.median_minutes)
    return dashboard.render(
        "overview",
        progress=progress,
        about_orderings=about_orderings,
        target=target,
        terms=terms,
        currency=terms.currency or DEFAULT_CURRENCY,
        hourly=hourly,
        spend=spend,
        recruiting=launch and launch.shown_state,
        latest=latest,
        requests=requests,
        flagged=sum(bool(found.flags) for found in quality.values()),
        excluded=sum(found.excluded for found in quality.values()),
        quality=quality,
    )


@blueprint.get("/try")
def try_out() -> str:
    dashboard = current_dashboard()
    snapshot = dashboard.snapshot
    queries = {name: trial_query(dashboard.study, name) for name in snapshot.settings.conditions}
    task = task_type(snapshot.settings.task)
    design = snapshot.settings
    return dashboard.render(
        "try",
        queries=queries,
        snapshot=snapshot,
        task=task,
        differences={name: describe_condition(design, name) for name in design.conditions},
        answer=describe_answer(design),
        set_aside=describe_set_aside(design),
    )
