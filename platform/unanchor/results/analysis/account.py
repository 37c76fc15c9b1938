"""How a study was designed and run, and how that compares with its preregistration."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from unanchor.analysis.account import StudyAccount
from unanchor.errors import UnanchorError
from unanchor.oversight.orderings import ordering_notes
from unanchor.recruitment.description import describe_offer
from unanchor.recruitment.providers.registry import PROVIDER_NAMES, provider_named
from unanchor.results.analysis.departures import (
    departures_of_conduct,
    departures_of_design,
    version_in_force,
)
from unanchor.results.log import Results
from unanchor.spelling import count
from unanchor.store.audit import count_early_looks, was_preregistered
from unanchor.store.launches import read_launches
from unanchor.store.outcomes import OUTCOMES
from unanchor.study.preregistration import RECORD_FILE, Terms, read_preregistrations
from unanchor.tasks.description import describe_design, describe_exclusions
from unanchor.tasks.how_far import how_far
from unanchor.tasks.planning import in_random_order, usual_reference


def account_of(root: Path, results: Results, people: pd.DataFrame) -> StudyAccount:
    connection, study, mode = results.connection, results.study, results.mode
    snapshot, is_live = results.snapshots[-1], mode == "live"
    launch = read_launches(connection).get(mode)
    offer = launch.terms if launch else study.recruitment
    filled, progress, running = how_far(connection, study, snapshot, mode)

    recruitment = _arrivals(results, people)
    if is_live:
        screens = bool(launch and provider_named(launch.recruiter).service)
        if study.target:
            recruitment += [f"The study asked for {count(study.target, 'finished participant')}."]
        recruitment += describe_offer(offer, screens=screens)
    account = StudyAccount(
        read_at=datetime.now(UTC),
        design=describe_design(snapshot),
        recruitment=[*recruitment, describe_exclusions(snapshot.settings)],
        outcomes={str(outcome): label for outcome, label in OUTCOMES.items()},
        reference=usual_reference(snapshot.settings),
        in_random_order=in_random_order(snapshot.settings),
        unfinished=progress if running else None,
    )
    try:
        versions = read_preregistrations(root)
    except UnanchorError as error:
        return replace(
            account, departures=[str(error).replace(str(root / RECORD_FILE), RECORD_FILE)]
        )
    if not versions:
        lost = f"The study was preregistered, but {RECORD_FILE} is not in its folder."
        return replace(account, departures=[lost] * was_preregistered(connection))

    # Trial runs and rehearsals are no data collection, so they meet the newest version.
    held = version_in_force(versions, people) if is_live else versions[-1]
    terms = Terms.of(snapshot, study.target, offer)
    found = departures_of_design(root, versions, held, terms)
    found += ordering_notes(connection, mode)
    if is_live:
        looks = count_early_looks(connection)
        found += departures_of_conduct(held, people, None if running else filled, looks)
    return replace(
        account,
        reference=held.plan.reference,
        plan=held.plan,
        preregistered_at=held.written_at,
        departures=found,
    )


def _arrivals(results: Results, people: pd.DataFrame) -> list[str]:
    consented = people["consented_at"].dropna()
    if consented.empty:
        return []
    first, last = (f"{time:%Y-%m-%d}" for time in (consented.min(), consented.max()))
    when = f"on {first}" if first == last else f"from {first} to {last}"
    routes = " and ".join(map(_route, people["recruiter"].unique()))
    declined = list(results.outcomes.values()).count("declined")
    return [
        f"{count(len(people), 'participant')} consented {when}, having come through {routes}"
        + (f"; {declined:,} more declined." if declined else ".")
    ]


def _route(recruiter: str) -> str:
    return provider_named(recruiter).title if recruiter in PROVIDER_NAMES else "the trial link"
