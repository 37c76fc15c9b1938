"""Recruitment, by the plans and functions that the commands use."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, Response, abort, request, send_file
from flask.typing import ResponseReturnValue

from unanchor.recruitment import control, launching
from unanchor.recruitment.campaign import NAMES, Campaign, describe, read_launch
from unanchor.recruitment.launch_checks import is_loopback
from unanchor.recruitment.spending import Spend, spend
from unanchor.recruitment.status import status
from unanchor.store.launches import Launch, read_launches
from unanchor.store.overview import filled_places
from unanchor.store.study_store import record_action
from unanchor.study.settings import MAX_PARTICIPANTS
from unanchor.web.admin.context import ACTOR, Visit, current_visit, given

blueprint = Blueprint("recruitment", __name__)

_CONTROLS = {"pause": control.pause, "resume": control.resume, "stop": control.stop}
_PATIENCE_SECONDS = 3


def campaign_of(visit: Visit) -> Campaign:
    if visit.mode == "trial":
        abort(400, "Trial runs are neither recruited nor paid.")
    return Campaign(visit.store, visit.folder, ACTOR, visit.mode, _PATIENCE_SECONDS)


def accounts_of(visit: Visit) -> tuple[Launch, Spend] | tuple[None, None]:
    """As last recorded: no service is asked. Trials have none, nor a rehearsal not yet begun."""
    with visit.store.read() as connection:
        if visit.mode != "live" and visit.mode not in read_launches(connection):
            return None, None
        return read_launch(connection, visit.mode), spend(connection, visit.mode)


@blueprint.get("/recruitment")
def recruitment() -> str:
    visit = current_visit()
    launch, spent = accounts_of(visit)
    with visit.store.read() as connection:
        filled = filled_places(connection, visit.study, visit.mode).total()
    here, public_url = request.host_url.rstrip("/"), visit.study.recruitment.public_url
    return visit.render(
        "recruitment",
        launch=launch,
        spend=spent,
        through=launch and describe(launch),
        names=NAMES,
        filled=filled,
        rehearsal_url=here if is_loopback(here) else public_url or here,
        max_participants=MAX_PARTICIPANTS,
        done=given("done"),
    )


@blueprint.post("/launch")
def launch() -> ResponseReturnValue:
    visit, to = current_visit(), given("to")
    if to not in NAMES:
        abort(400, "Choose a recruiter.")
    # The kind of data decides, so that an empty field can never turn a rehearsal live.
    where = {}
    if visit.mode == "sandbox":
        if not given("sandbox"):
            abort(400, "A rehearsal needs the sandbox's address.")
        where = {"sandbox": given("sandbox"), "public_url": given("public_url")}
    if digest := given("digest"):
        launching.launch(campaign_of(visit), to, digest, **where)
        return visit.go("recruitment", done="launch")
    plan = launching.plan_launch(campaign_of(visit), to, **where)
    return visit.render("places_plan", plan=plan, action="launch", asked=where | {"to": to})


@blueprint.post("/extend")
def extend() -> ResponseReturnValue:
    visit, total = current_visit(), request.form.get("participants", 0, type=int)
    if not 1 <= total <= MAX_PARTICIPANTS:
        abort(400, f"The new total is a whole number from 1 to {MAX_PARTICIPANTS:,}.")
    if digest := given("digest"):
        launching.extend(campaign_of(visit), digest, total)
        return visit.go("recruitment", done="extend")
    plan = launching.plan_extension(campaign_of(visit), total)
    return visit.render("places_plan", plan=plan, action="extend", asked={"participants": total})


@blueprint.post("/control")
def change_state() -> ResponseReturnValue:
    visit, action = current_visit(), given("change")
    if action not in _CONTROLS:
        abort(400, "Choose to pause, resume or stop.")
    if action == "stop" and not given("confirm"):
        return visit.render("stop")
    _CONTROLS[action](campaign_of(visit))
    return visit.go("recruitment", done=action)


@blueprint.post("/status")
def check() -> str:
    visit = current_visit()
    return visit.render("status", found=status(campaign_of(visit)))


@blueprint.post("/links")
def single_use_links() -> Response:
    from unanchor.recruitment.lists import make_links  # pandas
    from unanchor.tables.write import write_table

    visit = current_visit()
    terms = visit.study.recruitment
    if not (terms.links and terms.public_url):
        abort(400, "Single-use links need `links` and `public_url` under [recruitment].")
    links = make_links(visit.study, visit.folder / terms.links, terms.public_url)
    with TemporaryDirectory() as scratch:
        write_table(links, file := Path(scratch, "links.csv"))
        content = io.BytesIO(file.read_bytes())
    with visit.store.write() as connection:
        record_action(connection, ACTOR, "download links", f"{len(links):,} single-use links")
    return send_file(content, "text/csv", True, "links.csv")
