"""Pausing, resuming and stopping. Each affects only new arrivals, and can be repeated."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import Campaign, describe, provider_of, service_of
from unanchor.recruitment.money import show
from unanchor.recruitment.providers.calls import ServiceError, asking_after
from unanchor.recruitment.reconciling import is_in_doubt, reconcile
from unanchor.recruitment.spending import Spend
from unanchor.recruitment.standing import Standing
from unanchor.store.launches import Launch, change_launch
from unanchor.store.schema import State


class NotOffered(UnanchorError):
    """The places were agreed to and written down, but the service does not offer them."""

    def __init__(self, causes: Sequence[str], command: str) -> None:
        self.causes = causes
        super().__init__(*causes, f"Run `unanchor {command}`: it posts only what is still missing.")


def pause(campaign: Campaign) -> str:
    return f"Paused {_close(campaign, 'pause', 'paused')}. People already working can finish."


def stop(campaign: Campaign) -> str:
    return f"Stopped {_close(campaign, 'stop', 'stopped')}. People already working can finish."


def resume(campaign: Campaign) -> str:
    with campaign.alone():
        campaign.take_up_settings()
        launch = campaign.launch()
        if service_of(launch) and launch.state != "stopped":
            _refuse_over_budget(reconcile(campaign, is_in_doubt).books.spend)
        _move(campaign, launch, "resume", "open")
        standing = reconcile(campaign, is_in_doubt)
    launch, records = standing.launch, standing.records
    if launch.state != "open":
        return " ".join(standing.notes)
    refuse_unless_offered(standing)
    is_full = service_of(launch) and not records.free
    return f"Resumed recruitment through {describe(launch)}." + (
        " Every place is taken, so none is on offer now." if is_full else ""
    )


def refuse_unless_offered(standing: Standing) -> None:
    if not standing.launch.is_offered:
        service = provider_of(standing.launch).title
        raise NotOffered([f"{service} is not offering the places."], "extend")


def _refuse_over_budget(spend: Spend) -> None:
    if spend.budget is not None and spend.committed > spend.budget:
        raise UnanchorError(
            f"recruitment.budget: the posted places, with what people are owed, can cost "
            f"{show(spend.committed, spend.currency)}, which is over the budget."
        )


def _close(campaign: Campaign, action: str, state: State) -> str:
    with campaign.alone():
        launch = campaign.launch()
        _move(campaign, launch, action, state)
        # This frees the budget of the empty places. If it fails, `status` does the same.
        with contextlib.suppress(ServiceError):
            reconcile(campaign, is_in_doubt)
    return f"recruitment through {describe(launch)}"


def _move(campaign: Campaign, launch: Launch, action: str, state: State) -> None:
    if launch.state == "stopped" and state != "stopped" and service_of(launch):
        # Its free places no longer count against the budget, so reopening needs a new quote.
        raise UnanchorError("Recruitment has been stopped. `unanchor extend` reopens it.")
    # The service goes first: if it fails, our record still says what is true.
    with asking_after(launch.sandbox):
        campaign.recruiter(replace(launch, state=state)).set_state(state)
    with campaign.store.exclusive() as connection:
        change_launch(connection, launch.mode, state=state, is_offered=True)
        campaign.record(connection, launch, action)
