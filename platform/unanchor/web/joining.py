"""/join: entering, consenting and resuming."""

import re
import secrets
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from werkzeug import Response
from werkzeug.utils import redirect

from unanchor.flow.arrival import Arrival, Refusal
from unanchor.flow.attending import attend
from unanchor.flow.browser import Browser, holds_key
from unanchor.flow.enrolment import Application, StudyChanged, check_room, enrol, is_full, rebind
from unanchor.flow.progress import Progress, load_progress
from unanchor.flow.screen import Screen
from unanchor.recruitment import arrivals
from unanchor.store.browsers import CONSENTING
from unanchor.store.participants import Participant, find_enrolled
from unanchor.store.schema import WORKING
from unanchor.store.study_store import Store, Study
from unanchor.study.keep_out import hash_id
from unanchor.web.links import read_link
from unanchor.web.page_content import PageContent
from unanchor.web.pages import Page, Pages

_OWNER_KEY = re.compile(r"[0-9a-f]{24}")


class Visit(NamedTuple):
    """A link, and the consent form if that is what carried it back."""

    link: str
    query: Mapping[str, str]
    form: Mapping[str, str]

    def has_answered(self, content: PageContent) -> bool:
        is_current = self.form.get("version") == content.snapshot.consent_version
        return is_current and self.form.get("consent") in ("yes", "no")


class Visitor(NamedTuple):
    """What the database says about a visit."""

    visit: Visit
    study: Study
    content: PageContent
    arrival: Arrival
    worker_hash: str
    enrolled: Participant | None
    """None for a newcomer, and for someone who declined."""
    is_full: bool
    """Read only for a newcomer who is to see the consent page."""


def join(store: Store, pages: Pages, link: str, form: Mapping[str, str]) -> Page | Response:
    """Serve the link, and the consent form that carries it back. Without a form, enrol nobody."""
    query = read_link(link)
    if "trial" in query and "participant" not in query:
        return redirect(f"join?{link}&participant={secrets.token_hex(4)}")
    if arrivals.is_preview(query):
        return pages.preview(pages.current(store.study().fingerprint))
    [visitor] = recognise(store, pages, [Visit(link, query, form)])
    if known := visitor.enrolled:
        arrival = visitor.arrival
        # The service may vouch for someone who gave their place back and took another.
        is_new = _is_new_submission(known, arrival)
        if is_new and arrivals.admit(store, visitor.study, arrival).verified:
            known = rebind(store, known, arrival)
        return resume(store, pages, known, arrival, form.get("owner") or query.get("owner", ""))
    if isinstance(application := receive(store, pages, visitor), Page):
        return application
    try:
        [who] = enrol(store, [application])
    except StudyChanged:
        return join(store, pages, link, {})
    if who.stage != "declined":
        arrivals.admitted(store, who)
    return resume(store, pages, who, application.arrival, application.owner_key)


def recognise(store: Store, pages: Pages, visits: Sequence[Visit]) -> list[Visitor]:
    """In a few statements, however many visits there are."""
    study = store.study()
    content = pages.current(study.fingerprint)
    found = [arrivals.arrive(store, study, visit.query) for visit in visits]
    keys = [(arrival.mode, hash_id(study.id_key, arrival.worker_id)) for arrival in found]
    visitors, full = [], {}
    with store.connect() as connection:
        known = {
            mode: find_enrolled(connection, mode, [key for _, key in keys])
            for mode in {arrival.mode for arrival in found}
        }
        for visit, arrival, (mode, key) in zip(visits, found, keys, strict=True):
            who = known[mode].get(key)
            way_in = mode, arrival.can_afford
            if not (who or way_in in full or visit.has_answered(content)):
                full[way_in] = is_full(connection, study, content.snapshot, arrival)
            visitors.append(
                Visitor(visit, study, content, arrival, key, who, full.get(way_in, False))
            )
    return visitors


def receive(store: Store, pages: Pages, newcomer: Visitor) -> Page | Application:
    """The consent page, or their answer to it. It waits only for a service that sent them."""
    visit, study, content = newcomer.visit, newcomer.study, newcomer.content
    arrival = arrivals.admit(store, study, newcomer.arrival)
    if not _OWNER_KEY.fullmatch(owner := visit.form.get("owner", "")):
        owner = secrets.token_hex(12)
    if not visit.has_answered(content):
        check_room(study, arrival, is_full=newcomer.is_full)
        return pages.consent(content, arrival, visit.link, owner)
    if consents := visit.form["consent"] == "yes":
        arrival = arrivals.seat(store, arrival)
    return Application(content.snapshot, arrival, consents, newcomer.worker_hash, owner)


def _is_new_submission(known: Participant, arrival: Arrival) -> bool:
    return (
        known.recruiter == arrival.recruiter
        and known.submission_id != arrival.submission_id
        and known.stage in WORKING
    )


def resume(store: Store, pages: Pages, who: Participant, arrival: Arrival, owner: str) -> Page:
    """The page for wherever they stand. At the instructions, that needs no SQL."""
    # Someone whose id was erased could no longer be paid.
    is_erased = who.erased_at or (who.worker_id is None and who.stage != "declined")
    is_theirs = (who.recruiter, who.submission_id) == (arrival.recruiter, arrival.submission_id)
    if is_erased or not is_theirs:
        raise Refusal("repeat")
    progress = load_progress(store, who.token) if who.stage == "task" else Progress(who)
    assert progress
    if holds_key(who, owner):
        browser = Browser(is_owner=True, mark=CONSENTING)
    else:
        # Anyone can type an id into the open link, so that alone does not make them the owner.
        browser = Browser.new(is_owner=bool(arrival.submission_id) or arrival.mode == "trial")
    return pages.step(attend(store, Screen(progress, browser), {}))
