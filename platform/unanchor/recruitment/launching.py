"""Launching and extending: a plan with its cost, and then exactly that plan."""

import contextlib
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from unanchor.errors import UnanchorError
from unanchor.recruitment import launch_checks
from unanchor.recruitment.campaign import (
    LOCAL,
    Campaign,
    edited_terms,
    provider_of,
    read_launch,
    service_of,
)
from unanchor.recruitment.control import NotOffered, refuse_unless_offered
from unanchor.recruitment.money import ZERO, show
from unanchor.recruitment.places_plan import PlacesPlan, price
from unanchor.recruitment.providers.calls import NotFound, ServiceError
from unanchor.recruitment.providers.registry import provider_named
from unanchor.recruitment.reconciling import is_in_doubt, reconcile
from unanchor.recruitment.spending import read_books
from unanchor.spelling import count
from unanchor.store.launches import (
    Launch,
    add_launch,
    change_launch,
    clear_rehearsal,
    read_launches,
)
from unanchor.store.schema import Mode
from unanchor.store.study_store import freeze, read_study
from unanchor.store.workers import read_workers
from unanchor.study.folder import open_folder
from unanchor.study.keep_out import hash_id
from unanchor.study.settings.recruitment import BaseAddress, RecruitmentSettings
from unanchor.tasks.publishing import publish
from unanchor.tasks.registry import desk_of


def plan_launch(
    campaign: Campaign, to: str, *, sandbox: str | None = None, public_url: str | None = None
) -> PlacesPlan:
    """Check and price a launch. Planned again afterwards, it buys nothing more."""
    with campaign.alone():
        return _plan_launch(campaign, to, _address("--sandbox", sandbox), public_url)


def plan_extension(campaign: Campaign, participants: int | None = None) -> PlacesPlan:
    """Price the places that a target still lacks. It is a total, so a repeat adds nothing."""
    with campaign.alone():
        campaign.take_up_settings()
        return _plan_extension(campaign, participants, may_add=True)


def launch(
    campaign: Campaign,
    to: str,
    digest: str,
    *,
    sandbox: str | None = None,
    public_url: str | None = None,
) -> PlacesPlan:
    with campaign.alone():
        plan = _plan_launch(campaign, to, _address("--sandbox", sandbox), public_url)
        return _carry_out(campaign, plan, digest, "launch")


def extend(campaign: Campaign, digest: str, participants: int | None = None) -> PlacesPlan:
    with campaign.alone():
        plan = _plan_extension(campaign, participants, may_add=True)
        return _carry_out(campaign, plan, digest, "extend")


def _address(option: str, url: str | None) -> str | None:
    try:
        return TypeAdapter(BaseAddress).validate_python(url) if url is not None else None
    except ValidationError:
        raise UnanchorError(f"{option}: write a full address, as http://127.0.0.1:8000.") from None


def _plan_launch(
    campaign: Campaign, to: str, sandbox: str | None, public_url: str | None
) -> PlacesPlan:
    is_link = not provider_named(to).service
    if sandbox and is_link:
        raise UnanchorError("Links need no sandbox: the trial link from `serve` rehearses them.")
    store, folder = campaign.store, open_folder(campaign.path)
    snapshot = publish(store, folder)
    if desk_of(snapshot) and not is_link:
        raise UnanchorError(
            f"{provider_named(to).title} pays one price for a fixed task, and with task = "
            f'"{snapshot.settings.task}" people work unequal amounts. Launch it --to link.'
        )
    mode: Mode = "sandbox" if sandbox else "live"
    campaign, terms = replace(campaign, mode=mode), folder.settings.recruitment
    if public_url:
        terms = terms.model_copy(update={"public_url": _address("--public-url", public_url)})
    with store.read() as connection:
        study, earlier = read_study(connection), read_launches(connection).get(mode)
        done = sum(each.is_usable for each in read_workers(connection, "live")) * (not sandbox)

    notes = []
    if earlier:
        changed = _differences(earlier, to, sandbox, terms)
        if changed and not sandbox:
            raise UnanchorError(
                f"This study is already on {provider_of(earlier).title}, where these cannot "
                f"change: {', '.join(changed)}. Undo that, or start another study with "
                f"`unanchor new NEW_DIR --from {campaign.path}`."
            )
        # A sandbox that has been restarted no longer knows the rehearsal.
        with contextlib.suppress(*([NotFound] if sandbox else [])):
            if not changed:
                return _plan_extension(campaign, None, may_add=False)
        notes.append("This replaces the earlier rehearsal, and deletes its answers and ledger.")

    target = study.target
    if terms.links and not folder.settings.participants:
        from unanchor.recruitment.lists import count_listed  # pandas

        target = max(target, count_listed(campaign.path / terms.links))
    places = max(0, target - done)
    # The same on every attempt, so that one which was killed is found again on the service.
    seed = (mode, to, sandbox, terms.model_dump_json(exclude=LOCAL), snapshot.fingerprint)
    key = hash_id(study.id_key + study.signing_key, repr((seed, earlier and earlier.key)))
    state = study.state if is_link else "open"
    notes += [f"Recruitment is {state}. `unanchor resume` opens it."] * (state != "open")
    payable = 0 if is_link else places
    first = Launch(mode, to, sandbox, key, "", terms, ZERO, state, target, places, payable)
    problems = launch_checks.setting_problems(first, snapshot)
    if not places and not is_link:
        problems.append(f"All {study.target} participants have finished. Raise `participants`.")
    if not sandbox and not study.frozen_at:
        notes.append("Launching freezes the study's items, texts, conditions and models.")
    plan = PlacesPlan(first, places, places, snapshot.fingerprint, notes, is_first=True)
    with store.read() as connection:
        accounts = [] if sandbox else read_books(connection, first).accounts
    return price(campaign, plan, accounts, problems, places)


def _differences(
    earlier: Launch, to: str, sandbox: str | None, terms: RecruitmentSettings
) -> list[str]:
    if (earlier.recruiter, earlier.sandbox) != (to, sandbox):
        return ["the recruiter"]
    return edited_terms(earlier, terms)


def _plan_extension(campaign: Campaign, participants: int | None, *, may_add: bool) -> PlacesPlan:
    """Without `may_add`, as for a repeated launch, it only finishes what was agreed before."""
    standing, study = reconcile(campaign, is_in_doubt), campaign.store.study()
    now, records, notes = standing.launch, standing.records, list(standing.notes)
    notes += campaign.ignored_edits(now)
    target, service = participants or now.target, service_of(now)
    if target < now.target:
        raise UnanchorError(f"The target is {now.target} and can only rise. Give the new total.")
    if not service and not study.frozen_at:
        raise UnanchorError("Nobody has been invited yet: set `participants` in study.toml.")
    is_closed = now.state != "open" or not now.is_offered
    reopens = may_add and is_closed and standing.complete < target
    added = standing.shortfall(target) if service else target - now.target
    if now.state != "open" and not reopens:
        added = 0
        notes.append(f"Recruitment is {now.state}.")
    elif added and not may_add:
        notes.append(f"The target needs {count(added, 'more paid place')}: see `unanchor extend`.")
        added = 0
    elif reopens and service and service.reopens_by_new_place and not standing.unposted:
        added = max(added, records.is_stopped)
    if reopens and now.state != "open":
        notes.append(f"This reopens recruitment, which is {now.state}.")
    places, state = max(now.places, records.posted) + added, "open" if reopens else now.state
    after = replace(now, target=target, places=places, state=state)
    if service:
        after = replace(after, payable=standing.payable(after))
    offered = added + (records.free + standing.unposted if reopens else 0)
    plan = PlacesPlan(after, added, offered, study.fingerprint, notes, reopens=reopens)
    # The service already holds the funds for places that were only paused.
    unfunded = offered if now.state == "stopped" else added
    return price(campaign, plan, standing.accounts, [], unfunded, is_posting=not now.is_offered)


def _carry_out(campaign: Campaign, plan: PlacesPlan, digest: str, action: str) -> PlacesPlan:
    """Write down the places before posting them, so that a second run finishes the same job."""
    if plan.needs_confirming and plan.digest != digest:
        raise UnanchorError("The study or its places changed after that plan was shown. Try again.")
    store, after = campaign.store, plan.launch
    if plan.is_first:
        after = replace(after, reference=campaign.recruiter(after).prepare())
        _close_rehearsal(campaign, after)
    with store.exclusive() as connection:
        if read_study(connection).fingerprint != plan.fingerprint:
            raise UnanchorError("The study was edited just now. Try again.")
        if plan.is_first and after.sandbox:
            clear_rehearsal(connection)
        if plan.is_first and service_of(after):
            add_launch(connection, after)
        if not after.sandbox:
            freeze(connection)
        changes = {key: getattr(after, key) for key in ("state", "target", "places", "payable")}
        # Until the service is seen to offer them, no page may say that the study is open.
        is_offered = after.state != "open" or (after.is_offered and not plan.needs_confirming)
        change_launch(connection, after.mode, is_offered=is_offered, **changes)
        if plan.needs_confirming:
            detail = f"{plan.offered} places, at most {show(plan.cost.total, plan.cost.currency)}"
            campaign.record(connection, after, action, detail)
    if after.state == "open" and service_of(after):
        recruiter = campaign.recruiter(after)
        try:
            recruiter.post()
            if plan.reopens:
                recruiter.set_state("open")
            standing = reconcile(replace(campaign, mode=after.mode), is_in_doubt)
        except ServiceError as error:
            raise NotOffered(error.problems, action) from None
        refuse_unless_offered(standing)
        after = standing.launch
    return replace(plan, launch=after)


def _close_rehearsal(campaign: Campaign, coming: Launch) -> None:
    """Take a replaced rehearsal off the sandbox that the new one will appear in."""
    if coming.sandbox:
        with contextlib.suppress(UnanchorError):
            with campaign.store.read() as connection:
                earlier = read_launch(connection, "sandbox")
            if earlier.sandbox == coming.sandbox:
                campaign.recruiter(earlier).set_state("stopped")
