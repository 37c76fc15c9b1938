"""Pausing, resuming and stopping. Each affects only new arrivals, and can be repeated."""

from dataclasses import replace

from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import Campaign, describe, service_of
from unanchor.recruitment.money import show
from unanchor.recruitment.providers.calls import asking_after
from unanchor.recruitment.spending import spend
from unanchor.store.launches import change_launch
from unanchor.store.schema import State


def pause(campaign: Campaign) -> str:
    return f"Paused {_move(campaign, 'pause', 'paused')}. People already working can finish."


def resume(campaign: Campaign) -> str:
    return f"Resumed {_move(campaign, 'resume', 'open')}."


def stop(campaign: Campaign) -> str:
    return f"Stopped {_move(campaign, 'stop', 'stopped')}. People already working can finish."


def _move(campaign: Campaign, action: str, state: State) -> str:
    with campaign.alone():
        if state == "open":
            campaign.take_up_settings()
        launch = campaign.launch()
        if launch.state == "stopped" and state != "stopped" and service_of(launch):
            # Its free places no longer count against the budget, so reopening needs a new quote.
            raise UnanchorError("Recruitment has been stopped. `unanchor extend` reopens it.")
        with campaign.store.read() as connection:
            spent = spend(connection, launch.mode)
        if state == "open" and spent.budget is not None and spent.committed > spent.budget:
            raise UnanchorError(
                f"recruitment.budget: the posted places can cost "
                f"{show(spent.committed, spent.currency)}, which is over the budget."
            )
        # The service goes first: if it fails, our record still says what is true.
        with asking_after(launch.sandbox):
            campaign.recruiter(replace(launch, state=state)).set_state(state)
        with campaign.store.exclusive() as connection:
            change_launch(connection, launch.mode, state=state)
            campaign.record(connection, launch, action)
    return f"recruitment through {describe(launch)}"
