"""What has been posted to a recruitment service: one launch for each mode, and its HITs."""

from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import (
    Connection,
    delete,
    exists,
    insert,
    select,
    update,
)

from unanchor.store import schema
from unanchor.store.schema import Mode, State, batches, launches, metadata
from unanchor.store.terms import keep_outgoing_terms
from unanchor.study.settings.recruitment import RecruitmentSettings

REHEARSAL_AT = ", a rehearsal at "


@dataclass(frozen=True)
class Launch:
    mode: Mode
    recruiter: str
    sandbox: str | None
    """The address of the stand-in, in a rehearsal."""
    key: str
    """A secret from which request tokens and completion codes are derived."""
    reference: str
    """Prolific's id for the study, or MTurk's for the qualification that marks its workers."""
    terms: RecruitmentSettings
    """The settings as participants were offered them."""
    fee_rate: Decimal
    state: State
    target: int
    places: int
    """How many the researcher has agreed to post."""
    payable: int
    """How many places have cost a reward, or still may."""
    is_offered: bool = True
    """False while it is open, yet the service was last seen not to offer the places."""
    audited_at: float | None = None
    """When everyone's bonuses were last read from the service."""

    @property
    def shown_state(self) -> str:
        return self.state if self.is_offered else "not on offer"


class Batch(NamedTuple):
    token: str
    mode: Mode
    places: int
    hit_id: str | None


_ALL = select(launches)


def read_launches(connection: Connection) -> dict[Mode, Launch]:
    found = {}
    for row in connection.execute(_ALL):
        parsed: dict[str, Any] = {
            "terms": RecruitmentSettings.model_validate(row.terms),
            "fee_rate": Decimal(row.fee_rate),
        }
        found[row.mode] = Launch(**row._asdict() | parsed)
    return found


def was_launched_live(connection: Connection) -> bool:
    """A launch on links leaves no row of its own, so this reads the audit trail."""
    entry = schema.audit.c
    is_live = (entry.action == "launch") & ~entry.detail.contains(REHEARSAL_AT)
    return bool(connection.scalar(select(exists().where(is_live))))


def add_launch(connection: Connection, launch: Launch) -> None:
    plain = {"terms": launch.terms.model_dump(mode="json"), "fee_rate": str(launch.fee_rate)}
    connection.execute(insert(launches), asdict(launch) | plain)


def change_launch(connection: Connection, mode: Mode, **values: Any) -> None:
    """A live study's own state and target move with its launch, if it has one."""
    connection.execute(update(launches).where(launches.c.mode == mode), values)
    shared = {name: value for name, value in values.items() if name in ("state", "target")}
    if mode == "live" and shared:
        connection.execute(update(schema.study), shared)


def change_terms(connection: Connection, terms: RecruitmentSettings, target: int) -> None:
    keep_outgoing_terms(connection, terms)
    values = {"recruitment": terms.model_dump(mode="json"), "target": target}
    connection.execute(update(schema.study), values)


def read_batches(connection: Connection, mode: Mode) -> list[Batch]:
    rows = connection.execute(select(batches).where(batches.c.mode == mode).order_by("token"))
    return [Batch(*row) for row in rows]


def find_batch(connection: Connection, hit_id: str, token: str = "") -> Batch | None:
    """By its HIT; or by its token, if the command that posted it died before noting the HIT."""
    unnoted = batches.c.hit_id.is_(None) & (batches.c.token == token)
    row = connection.execute(select(batches).where((batches.c.hit_id == hit_id) | unnoted)).first()
    return Batch(*row) if row else None


def add_batch(connection: Connection, batch: Batch) -> None:
    connection.execute(insert(batches), batch._asdict())


def note_hit(connection: Connection, token: str, hit_id: str) -> None:
    connection.execute(update(batches).where(batches.c.token == token), {"hit_id": hit_id})


def clear_rehearsal(connection: Connection) -> None:
    """Delete everything of the sandbox mode, whichever tables hold it."""
    people = select(schema.participants.c.id).where(schema.participants.c.mode == "sandbox")
    for table in reversed(metadata.sorted_tables):
        if "mode" in table.c:
            connection.execute(delete(table).where(table.c.mode == "sandbox"))
        elif "participant_id" in table.c:
            connection.execute(delete(table).where(table.c.participant_id.in_(people)))
