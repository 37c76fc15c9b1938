"""A study's recruitment, as one command or one dashboard request works on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from unanchor.errors import UnanchorError
from unanchor.recruitment.pricing import DEFAULT_CURRENCY, Tariff
from unanchor.recruitment.providers.provider import Provider, Service
from unanchor.recruitment.providers.recruiter import Recruiter
from unanchor.recruitment.providers.registry import DEFAULT_PROVIDER, provider_named
from unanchor.store.database import Connection
from unanchor.store.launches import (
    REHEARSAL_AT,
    Launch,
    change_terms,
    read_launches,
    was_launched_live,
)
from unanchor.store.ledger import one_command_at_a_time
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store, open_store, read_study, record_action
from unanchor.store.workers import has_workers
from unanchor.study.folder import open_folder
from unanchor.study.settings.recruitment import RecruitmentSettings

ADJUSTABLE = ("budget", "bonus", "pay_unfinished")
"""The terms that follow study.toml after a launch. A service holds the others fixed."""

# Keys that never reach a service, and so may differ from what was launched.
LOCAL = {*ADJUSTABLE, "fee_percent", "service_site", "currency"}
LOCAL |= {"id_parameter", "completion_url", "completion_code", "links"}


def edited_terms(launch: Launch, terms: RecruitmentSettings) -> list[str]:
    """The keys in which `terms` differ from what the service was told."""
    keys = sorted(RecruitmentSettings.model_fields.keys() - LOCAL)
    return [key for key in keys if getattr(launch.terms, key) != getattr(terms, key)]


def current_mode(connection: Connection) -> Mode:
    """The rehearsal, until the researcher launches live. A visitor cannot change it."""
    if "sandbox" not in read_launches(connection) or was_launched_live(connection):
        return "live"
    if has_workers(connection, "live"):
        raise UnanchorError(
            "This study has a rehearsal, and someone has also come by its open link. Add "
            "--rehearsal or --live. If that was you, `unanchor unfreeze` undoes it."
        )
    return "sandbox"


def read_launch(connection: Connection, mode: Mode) -> Launch:
    """A live study that is on no service counts as launched on links."""
    study, launch = read_study(connection), read_launches(connection).get(mode)
    now = study.recruitment
    if launch:
        terms = launch.terms.model_copy(update={key: getattr(now, key) for key in ADJUSTABLE})
        if terms.budget is None:
            terms = terms.model_copy(update={"budget": launch.terms.budget})
        return replace(launch, terms=terms, target=max(launch.target, study.target))
    if mode == "sandbox":
        raise UnanchorError("There is no rehearsal. Start one with `unanchor launch --sandbox`.")
    return Launch(
        mode, DEFAULT_PROVIDER, None, "", "", now, Decimal(0), study.state, study.target, 0, 0
    )


def provider_of(launch: Launch) -> Provider:
    return provider_named(launch.recruiter)


def service_of(launch: Launch) -> Service | None:
    return provider_of(launch).service


def moves_real_money(launch: Launch) -> bool:
    return service_of(launch) is not None and not launch.sandbox


def tariff_of(launch: Launch) -> Tariff:
    if (service := service_of(launch)) and service.tariff:
        return service.tariff
    return Tariff(launch.terms.currency or DEFAULT_CURRENCY, launch.fee_rate)


def describe(launch: Launch) -> str:
    where = REHEARSAL_AT + launch.sandbox if launch.sandbox else ""
    return provider_of(launch).title + where


@dataclass(frozen=True)
class Campaign:
    store: Store
    path: Path
    actor: str = "command"
    mode: Mode | None = None
    """None for `current_mode`."""
    patience: float = 600
    """Seconds to wait for another command that is posting or paying."""

    def launch(self) -> Launch:
        with self.store.read() as connection:
            return read_launch(connection, self.mode or current_mode(connection))

    def recruiter(self, launch: Launch) -> Recruiter:
        return provider_of(launch).recruiter(self.store, launch)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """The lock for any change to the ledger or the service. It cannot be nested."""
        self.store.require_writable()
        self.store.identity.require_home()
        with one_command_at_a_time(self.store, self.patience):
            yield

    def take_up_settings(self) -> None:
        """Follow [recruitment] and a raised target, even if the frozen part has been edited."""
        if self.store.identity.is_shared:
            self.store.identity.require_home()
        settings = open_folder(self.path).settings
        with self.store.exclusive() as connection:
            study = read_study(connection)
            target = max(settings.participants, study.target if study.frozen_at else 0)
            change_terms(connection, settings.recruitment, target)

    def ignored_edits(self, launch: Launch) -> list[str]:
        """A note, if study.toml no longer says what the service was told."""
        edited = edited_terms(launch, self.store.study().recruitment)
        # `launch --public-url` differs from study.toml without any edit.
        if not (keys := ", ".join(key for key in edited if key != "public_url")):
            return []
        service = provider_of(launch).title
        return [f"The edit to {keys} has no effect: {service} keeps the launch's terms."]

    def record(self, connection: Connection, launch: Launch, action: str, detail: str = "") -> None:
        record_action(connection, self.actor, action, f"{describe(launch)}: {detail}".rstrip(": "))


@contextmanager
def open_campaign(
    path: Path, *, rehearsal: bool | None = None, tell: Callable[[str], None] = lambda note: None
) -> Iterator[Campaign]:
    """`tell` hears of it if the live study is chosen over a rehearsal by default."""
    with open_store(path) as store:
        store.identity.require_home()
        mode: Mode = "sandbox" if rehearsal else "live"
        if rehearsal is None:
            with store.read() as connection:
                mode = current_mode(connection)
                if mode == "live" and "sandbox" in read_launches(connection):
                    tell("This acts on the live study. For the rehearsal, add --rehearsal.")
        yield Campaign(store, path, mode=mode)
