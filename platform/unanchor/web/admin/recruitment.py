"""Recruitment, by the plans and functions that the commands use."""

import io
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, Response, abort, request, send_file
from flask.typing import ResponseReturnValue

from unanchor.recruitment import control, launching
from unanchor.recruitment.campaign import Campaign, describe, provider_of, read_launch
from unanchor.recruitment.launch_checks import is_loopback
from unanchor.recruitment.providers.registry import PROVIDER_NAMES, all_providers
from unanchor.recruitment.spending import Spend, read_books
from unanchor.recruitment.status import status
from unanchor.store.launches import Launch, read_launches
from unanchor.store.overview import filled_places
from unanchor.store.study_store import record_action
from unanchor.study.settings import MAX_PARTICIPANTS
from unanchor.web.admin.context import ACTOR, Dashboard, current_dashboard, given

blueprint = Blueprint("recruitment", __name__)

_CONTROLS = {"pause": control.pause, "resume": control.resume, "stop": control.stop}
_PATIENCE_SECONDS = 3


def campaign_of(dashboard: Dashboard) -> Campaign:
    if dashboard.mode == "trial":
        abort(400, "Trial runs are neither recruited nor paid.")
    return Campaign(dashboard.store, dashboard.folder, ACTOR, dashboard.mode, _PATIENCE_SECONDS)


def launch_of(dashboard: Dashboard) -> Launch | None:
    """Trials have none, nor a rehearsal not yet begun."""
    with dashboard.store.read() as connection:
        if dashboard.mode != "live" and dashboard.mode not in read_launches(connection):
            return None
        return read_launch(connection, dashboard.mode)


def accounts_of(dashboard: Dashboard) -> tuple[Launch, Spend] | tuple[None, None]:
    """As last recorded: no service is asked."""
    if not (launch := launch_of(dashboard)):
        return None, None
    with dashboard.store.read() as connection:
        return launch, read_books(connection, launch).spend


@blueprint.get("/recruitment")
def recruitment(problems: Sequence[str] = ()) -> str:
    dashboard = current_dashboard()
    launch, spent = accounts_of(dashboard)
    with dashboard.store.read() as connection:
        filled = filled_places(connection, dashboard.study, dashboard.mode).total()
    here, public_url = request.host_url.rstrip("/"), dashboard.study.recruitment.public_url
    return dashboard.render(
        "recruitment",
        launch=launch,
        spend=spent,
        through=launch and describe(launch),
        provider=launch and provider_of(launch),
        launchable=[(name, each.label) for name, each in all_providers().items()],
        rehearsable=[(name, each.label) for name, each in all_providers().items() if each.service],
        filled=filled,
        rehearsal_url=here if is_loopback(here) else public_url or here,
        max_participants=MAX_PARTICIPANTS,
        done=given("done"),
        problems=problems,
    )


@blueprint.errorhandler(control.NotOffered)
def not_offered(error: control.NotOffered) -> ResponseReturnValue:
    """The page itself has the button that tries again."""
    return recruitment(error.causes), 409


@blueprint.post("/launch")
def launch() -> ResponseReturnValue:
    dashboard, to = current_dashboard(), given("to")
    if to not in PROVIDER_NAMES:
        abort(400, "Choose a recruiter.")
    # The kind of data decides, so that an empty field can never turn a rehearsal live.
    where = {}
    if dashboard.mode == "sandbox":
        if not given("sandbox"):
            abort(400, "A rehearsal needs the sandbox's address.")
        where = {"sandbox": given("sandbox"), "public_url": given("public_url")}
    if digest := given("digest"):
        launching.launch(campaign_of(dashboard), to, digest, **where)
        return dashboard.go("recruitment", done="launch")
    plan = launching.plan_launch(campaign_of(dashboard), to, **where)
    return dashboard.render("places_plan", plan=plan, action="launch", asked=where | {"to": to})


@blueprint.post("/extend")
def extend() -> ResponseReturnValue:
    dashboard, total = current_dashboard(), request.form.get("participants", 0, type=int)
    if not 1 <= total <= MAX_PARTICIPANTS:
        abort(400, f"The new total is a whole number from 1 to {MAX_PARTICIPANTS:,}.")
    if digest := given("digest"):
        launching.extend(campaign_of(dashboard), digest, total)
        return dashboard.go("recruitment", done="extend")
    plan = launching.plan_extension(campaign_of(dashboard), total)
    return dashboard.render(
        "places_plan", plan=plan, action="extend", asked={"participants": total}
    )


@blueprint.post("/control")
def change_state() -> ResponseReturnValue:
    dashboard, action = current_dashboard(), given("change")
    if action not in _CONTROLS:
        abort(400, "Choose to pause, resume or stop.")
    if action == "stop" and not given("confirm"):
        return dashboard.render("stop")
    _CONTROLS[action](campaign_of(dashboard))
    return dashboard.go("recruitment", done=action)


@blueprint.post("/status")
def check() -> str:
    dashboard = current_dashboard()
    return dashboard.render("status", found=status(campaign_of(dashboard)))


@blueprint.post("/links")
def single_use_links() -> Response:
    from unanchor.recruitment.lists import make_links  # pandas
    from unanchor.tables.write import write_table

    dashboard = current_dashboard()
    terms = dashboard.study.recruitment
    if not (terms.links and terms.public_url):
        abort(400, "Single-use links need `links` and `public_url` under [recruitment].")
    links = make_links(dashboard.study, dashboard.folder / terms.links, terms.public_url)
    with TemporaryDirectory() as scratch:
        write_table(links, file := Path(scratch, "links.csv"))
        content = io.BytesIO(file.read_bytes())
    with dashboard.store.write() as connection:
        record_action(connection, ACTOR, "download links", f"{len(links):,} single-use links")
    return send_file(content, "text/csv", True, "links.csv")
