"""/join: entering, consenting and resuming."""

import re
import secrets
from collections.abc import Mapping

from werkzeug import Response
from werkzeug.utils import redirect

from unanchor.flow.attending import attend
from unanchor.flow.browser import Browser, holds_key
from unanchor.flow.enrolment import Arrival, Refusal, StudyChanged, check_room, enrol, rebind
from unanchor.flow.progress import Progress, load_progress
from unanchor.flow.screen import Screen
from unanchor.recruitment import arrivals
from unanchor.store.browsers import CONSENTING
from unanchor.store.participants import Participant, find_by_hash
from unanchor.store.schema import WORKING
from unanchor.store.study_store import Store
from unanchor.study.keep_out import hash_id
from unanchor.web.links import read_link
from unanchor.web.pages import Page, Pages

_OWNER_KEY = re.compile(r"[0-9a-f]{24}")


def join(store: Store, pages: Pages, link: str, form: Mapping[str, str]) -> Page | Response:
    """Serve the link, and the consent form that carries it back. Without a form, enrol nobody."""
    query = read_link(link)
    if "trial" in query and "participant" not in query:
        return redirect(f"join?{link}&participant={secrets.token_hex(4)}")
    study = store.study()
    content = pages.current(study.fingerprint)
    if not (arrival := arrivals.arrive(store, study, query)):
        return pages.preview(content)
    owner = form.get("owner", "")
    with store.connect() as connection:
        known = find_by_hash(connection, arrival.mode, hash_id(study.id_key, arrival.worker_id))

    if known and known.stage != "declined":
        # The service may vouch for someone who gave their place back and took another.
        if _is_new_submission(known, arrival) and arrivals.admit(store, study, arrival).verified:
            known = rebind(store, known, arrival)
        return _resume(store, pages, known, arrival, owner or query.get("owner", ""))

    arrival = arrivals.admit(store, study, arrival)
    if not _OWNER_KEY.fullmatch(owner):
        owner = secrets.token_hex(12)
    is_current = form.get("version") == content.snapshot.consent_version
    if not (is_current and form.get("consent") in ("yes", "no")):
        check_room(store, study, arrival)
        return pages.consent(content, arrival, link, owner)
    if consents := form["consent"] == "yes":
        arrival = arrivals.seat(store, arrival)
    try:
        who = enrol(store, content.snapshot, arrival, owner, consents=consents)
    except StudyChanged:
        return join(store, pages, link, {})
    if who.stage != "declined":
        arrivals.admitted(store, who)
    return _resume(store, pages, who, arrival, owner)


def _is_new_submission(known: Participant, arrival: Arrival) -> bool:
    return (
        known.recruiter == arrival.recruiter
        and known.submission_id != arrival.submission_id
        and known.stage in WORKING
    )


def _resume(store: Store, pages: Pages, who: Participant, arrival: Arrival, owner: str) -> Page:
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
