"""The list of participants, each one's page, and exclusion."""

from flask import Blueprint, abort
from flask.typing import ResponseReturnValue

from unanchor.errors import UnanchorError
from unanchor.oversight.quality import Quality, assess
from unanchor.oversight.withdrawal import dismiss_request, grant_request
from unanchor.recruitment.campaign import service_of
from unanchor.store import exclusion, roster
from unanchor.store.browsers import number_browsers
from unanchor.store.ledger import read_payments
from unanchor.store.outcomes import asking_to_withdraw
from unanchor.study.settings.quality import FLAGS
from unanchor.web.admin.context import ACTOR, Dashboard, current_dashboard, given, page_number
from unanchor.web.admin.recruitment import accounts_of, launch_of
from unanchor.web.admin.sequence_chart import legend, sequence_tiles

blueprint = Blueprint("participants", __name__)


def _matches(found: Quality, wanted: str) -> bool:
    if wanted == "excluded":
        return found.excluded
    return any(wanted in ("flagged", flag.name) for flag in found.flags)


@blueprint.get("/participants")
def listing() -> str:
    dashboard = current_dashboard()
    filters = {name: given(name) for name in ("search", "status", "condition", "quality")}
    with dashboard.store.read() as connection:
        among = None
        if (wanted := filters["quality"]) == "asks_to_withdraw":
            among = list(asking_to_withdraw(connection, dashboard.mode))
        elif wanted:
            everyone = assess(dashboard.store, connection, dashboard.mode)
            among = [who for who, found in everyone.items() if _matches(found, wanted)]
        page = roster.list_people(
            connection,
            dashboard.study,
            dashboard.snapshot,
            dashboard.mode,
            search=filters["search"],
            status=filters["status"],
            condition=filters["condition"],
            among=among,
            page=page_number(),
        )
        quality = assess(dashboard.store, connection, dashboard.mode, [row.id for row in page.rows])
    return dashboard.render(
        "participants",
        page=page,
        quality=quality,
        filters=filters,
        flags=FLAGS,
        conditions=[(name, name) for name in dashboard.snapshot.settings.conditions],
    )


def chosen_person(dashboard: Dashboard) -> tuple[roster.Record, Quality]:
    with dashboard.store.read() as connection:
        who = roster.find_person(connection, dashboard.snapshot, given("id"))
        if not who or who.mode != dashboard.mode:
            abort(404, f"The {dashboard.mode} data has no such participant.")
        return who, assess(dashboard.store, connection, who.mode, [who.id])[who.id]


def _is_refillable(who: roster.Record, quality: Quality) -> bool:
    return bool(who.fills_place and who.mode != "trial" and quality.excluded)


@blueprint.get("/participant")
def detail() -> str:
    dashboard = current_dashboard()
    who, quality = chosen_person(dashboard)
    snapshot = dashboard.store.snapshot(who.fingerprint)
    with dashboard.store.read() as connection:
        # Someone who retracted their answers was told that they would not be used.
        steps = [] if who.retracted else roster.steps_of(connection, who.id)
        replies = [] if who.retracted else roster.replies_of(connection, who.id)
        browsers = number_browsers(connection, [who.id]).get(who.id, {})
        payments = read_payments(connection, who.mode, who.worker_hash)
    asked = {
        "quiz": snapshot.settings.quiz.asked,
        "questionnaire": snapshot.settings.questionnaire,
    }
    return dashboard.render(
        "participant",
        who=who,
        quality=quality,
        tiles=sequence_tiles(snapshot, who.condition, steps),
        legend=legend(snapshot),
        response=snapshot.settings.response,
        words=snapshot.wording,
        replies=[
            (question, reply)
            for section, questions in asked.items()
            for question in questions
            for reply in replies
            if (reply.section, reply.name) == (section, question.name)
        ],
        payments=payments,
        browsers=len(browsers),
        is_refillable=_is_refillable(who, quality),
        max_reason=exclusion.MAX_REASON,
        done=_read_back(dashboard, who, quality, given("done")),
    )


def _read_back(dashboard: Dashboard, who: roster.Record, quality: Quality, action: str) -> str:
    """What an action came to, from how things stand now."""
    if action == "exclude" and quality.excluded:
        return "Excluded. Nothing was deleted, and their pay is unchanged."
    if action == "include" and quality.researcher_reason is None:
        if quality.excluded:
            return "Your own exclusion is lifted, but a declared rule still excludes them."
        return "The exclusion is undone."
    if action == "refill" and not who.fills_place:
        with dashboard.store.read() as connection:
            if holder := roster.holder_of_place(connection, who):
                return f"Their place has passed to {holder}."
        return f"They no longer fill a place. {_who_comes_next(dashboard)}"
    if action == "withdraw" and who.retracted:
        return "They are withdrawn, and their answers are left out."
    if action == "dismiss" and not who.withdrawal_requested_at:
        return "The request is dismissed."
    return ""


def _who_comes_next(dashboard: Dashboard) -> str:
    launch = launch_of(dashboard)
    if launch and launch.state == "stopped":
        return "Recruitment is stopped, so no newcomer can take it."
    if launch and launch.state == "paused":
        return "Recruitment is paused, so it stays empty until you resume."
    if launch and service_of(launch):
        return "If no paid place is free, buy one under Recruitment, with Add places."
    return "It is open for the next arrival."


@blueprint.post("/exclude")
def exclude() -> ResponseReturnValue:
    dashboard = current_dashboard()
    who, _ = chosen_person(dashboard)
    exclusion.exclude(dashboard.store, who.id, given("reason"), ACTOR)
    return dashboard.go("participant", id=who.pseudonym, done="exclude")


@blueprint.post("/include")
def include() -> ResponseReturnValue:
    dashboard = current_dashboard()
    who, _ = chosen_person(dashboard)
    exclusion.include(dashboard.store, who.id, ACTOR)
    return dashboard.go("participant", id=who.pseudonym, done="include")


@blueprint.post("/refill")
def refill() -> ResponseReturnValue:
    dashboard = current_dashboard()
    who, quality = chosen_person(dashboard)
    if not _is_refillable(who, quality):
        raise UnanchorError("Only a place that an excluded person fills can be refilled.")
    if not given("confirm"):
        launch, spend = accounts_of(dashboard)
        next_up = _who_comes_next(dashboard)
        return dashboard.render("refill", who=who, launch=launch, spend=spend, next_up=next_up)
    exclusion.refill(dashboard.store, who.id, who.pseudonym, ACTOR)
    return dashboard.go("participant", id=who.pseudonym, done="refill")


@blueprint.post("/withdraw")
def withdraw() -> ResponseReturnValue:
    dashboard = current_dashboard()
    who, _ = chosen_person(dashboard)
    grant_request(dashboard.store, who.id, ACTOR)
    return dashboard.go("participant", id=who.pseudonym, done="withdraw")


@blueprint.post("/dismiss")
def dismiss() -> ResponseReturnValue:
    dashboard = current_dashboard()
    who, _ = chosen_person(dashboard)
    dismiss_request(dashboard.store, who.id, ACTOR)
    return dashboard.go("participant", id=who.pseudonym, done="dismiss")
