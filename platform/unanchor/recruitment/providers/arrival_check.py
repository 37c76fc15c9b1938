"""What the participant's pages ask of a service."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from unanchor.flow.arrival import Arrival
from unanchor.store.launches import Launch
from unanchor.store.participants import Participant
from unanchor.store.study_store import Store


@dataclass(frozen=True)
class HandBack:
    code: str | None
    url: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """If there are any, the browser posts them to `url` rather than following it."""
    note: str | None = None
    """A key of the study's wording, for what the participant has to do on the service."""


class ArrivalCheck(Protocol):
    def __init__(self, store: Store, launch: Launch) -> None: ...

    def arrive(self, query: Mapping[str, str]) -> Arrival | None:
        """Who the link says this is. None if the link is not one of this launch."""

    def admit(self, arrival: Arrival) -> Arrival:
        """Check a newcomer. It writes nothing."""

    def seat(self, arrival: Arrival) -> Arrival:
        """Bring our places into step with the service's, just before a newcomer takes one."""

    def admitted(self, participant: Participant) -> None: ...

    def hand_back(self, participant: Participant) -> HandBack: ...
