"""What the participant's pages ask of recruitment, on arrival and at the end."""

import hmac
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlencode

from unanchor.flow.arrival import Arrival, Refusal
from unanchor.recruitment.account import OTHER, WORK
from unanchor.recruitment.providers.arrival_check import ArrivalCheck, HandBack
from unanchor.recruitment.providers.link import arrival as link
from unanchor.recruitment.providers.registry import DEFAULT_PROVIDER, all_providers
from unanchor.recruitment.spending import link_can_afford
from unanchor.store.launches import read_launches
from unanchor.store.ledger import read_payments
from unanchor.store.participants import Participant
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store, Study
from unanchor.study.keep_out import hash_id

SERVICES = {name: each.service for name, each in all_providers().items() if each.service}
POSTS_ELSEWHERE = frozenset(name for name, each in SERVICES.items() if each.posts_elsewhere)


def _checks(store: Store) -> dict[Mode, ArrivalCheck]:
    with store.connect() as connection:
        launches = read_launches(connection)
    return {
        mode: SERVICES[launch.recruiter].arrival_check(store, launch)
        for mode, launch in launches.items()
    }


def _check(store: Store, who: Arrival | Participant) -> ArrivalCheck | None:
    return _checks(store).get(who.mode) if who.recruiter in SERVICES else None


def is_preview(query: Mapping[str, str]) -> bool:
    return "trial" not in query and any(service.is_preview(query) for service in SERVICES.values())


def is_plain_link(query: Mapping[str, str]) -> bool:
    """Whether it is the open link or a single-use one, for which no service has to be asked."""
    names_a_service = any(service.link_parameter in query for service in SERVICES.values())
    return not (names_a_service or "trial" in query or is_preview(query))


def arrive(store: Store, study: Study, query: Mapping[str, str]) -> Arrival:
    """Who the link says this is. People who resume come through here too."""
    if "trial" in query:
        condition = query.get("condition")
        conditions = store.snapshot(study.fingerprint).settings.conditions
        is_ours = hmac.compare_digest(query["trial"].encode(), study.trial_key.encode())
        if not is_ours or condition not in (None, *conditions):
            raise Refusal("bad_link", 403)
        return Arrival("trial", "trial", link.clean_id(query["participant"]), condition=condition)
    if not is_plain_link(query):
        for check in _checks(store).values():
            if arrival := check.arrive(query):
                return arrival
        # A study that was listed by hand comes with these parameters too, on the open link.
        if study.recruitment.id_parameter not in query:
            raise Refusal("bad_link", 403)
    arrival = link.arrive(study, query)
    has_budget = study.recruitment.budget is not None
    return replace(arrival, can_afford=link_can_afford) if has_budget else arrival


def own_link(store: Store, who: Participant) -> str | None:
    """For someone who came by the open link: one that also proves who they are."""
    if who.recruiter != DEFAULT_PROVIDER or who.submission_id:
        return None
    query = {store.study().recruitment.id_parameter: who.worker_id, "owner": who.owner_key}
    return f"join?{urlencode(query)}"


def admit(store: Store, study: Study, arrival: Arrival) -> Arrival:
    """Check a newcomer, before the consent page and again when it is posted."""
    is_open_link = arrival.recruiter == DEFAULT_PROVIDER and not arrival.submission_id
    if is_open_link and not study.has_open_link:
        raise Refusal("closed")
    if check := _check(store, arrival):
        arrival = check.admit(arrival)
    if arrival.mode == "live" and store.keeps_out(arrival.worker_id):
        raise Refusal("repeat")
    return arrival


def seat(store: Store, arrival: Arrival) -> Arrival:
    """Called when a newcomer has consented, just before they are given a place."""
    return check.seat(arrival) if (check := _check(store, arrival)) else arrival


def admitted(store: Store, participant: Participant) -> None:
    """Called once consent is stored; perhaps more than once."""
    if check := _check(store, participant):
        check.admitted(participant)


def hand_back(store: Store, participant: Participant) -> HandBack:
    """What the last page offers someone whose part has ended, in whichever way."""
    if not (check := _check(store, participant)):
        return link.hand_back(store.study(), participant)
    back = check.hand_back(participant)
    person = hash_id(store.study().id_key, participant.worker_id or "")
    with store.connect() as connection:
        payments = read_payments(connection, participant.mode, person)
    ways = {row.method for row in payments if row.settles_debt and row.purpose in (*WORK, OTHER)}
    if ways and "approval" not in ways:
        # Were they to submit now, the service's timer would pay the whole reward on top.
        return HandBack(back.code, note="paid_separately")
    return back
