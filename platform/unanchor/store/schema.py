"""The tables. Times are seconds since the epoch, on the server's clock."""

from typing import Any, Literal, get_args

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    column,
    text,
    true,
)

Mode = Literal["live", "sandbox", "trial"]
State = Literal["open", "paused", "stopped"]
Stage = Literal[
    "instructions",
    "quiz",
    "task",
    "questionnaire",
    "finished",
    "declined",
    "screened_out",
    "withdrawn",
]
PaymentStatus = Literal[
    "sending", "uncertain", "sent", "offered", "paid", "failed", "rejected", "waived"
]
"""sending is written before the call. sent: the service took the order, but does not show it yet.

offered: a compensation HIT waits to be claimed.
"""
WORKING: tuple[Stage, ...] = ("instructions", "quiz", "task", "questionnaire")
StepKind = Literal[
    "judge", "gold", "practice", "read", "decide", "feedback", "break", "correct", "spare"
]
"""judge, gold and practice: see an item and answer. read: see an item and go on. decide: answer
about a group. feedback: learn the right answer to the item just judged. break: wait. correct: see
an item again and change one's answer. spare: a judge step whose answer does not count."""
Ending = Literal["put_off", "conflict", "stopped", "lapsed"]
"""How a reviewer came to leave a file unanswered."""
Rest = Literal["stopped", "done"]
ANSWERING: tuple[StepKind, ...] = ("judge", "gold", "practice", "decide")
READING: tuple[StepKind, ...] = ("judge", "gold", "practice", "read")
"""The steps that show an item for the first time."""
PAUSES: tuple[StepKind, ...] = ("feedback", "break")
"""They count in nobody's progress or pay."""

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def required(name: str, *arguments: Any, **options: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False, **options)


snapshots = Table(
    "snapshots",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    required("content", LargeBinary),
    required("created_at", Double),
)

images = Table(
    "images",
    metadata,
    Column("key", Text, primary_key=True),  # as in Snapshot.image_keys
    required("media_type", Text),
    required("content", LargeBinary),
)

# Corrected classes for the frozen snapshot, which keeps the originals.
replacements = Table(
    "replacements",
    metadata,
    Column("id", Integer, primary_key=True),
    required("ordering", Text),
    required("source", LargeBinary),
    required("reason", Text),
    required("at", Double),
)

study = Table(
    "study",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    required("uid", Text),  # public: tells this study from any other at an address
    required("folder_name", Text),
    Column("homes", JSON),  # the folders that may act for it, as opposed to copies
    required("secret", Text),  # opens the dashboard
    required("trial_key", Text),  # replaced together with the secret
    Column("signing_key", Text),  # never replaced, and never handed out
    required("id_key", Text),  # keys participants.worker_hash
    required("fingerprint", ForeignKey("snapshots.fingerprint")),
    Column("frozen_at", Double),
    required("target", Integer),
    required("state", Text),
    required("recruitment", JSON),
    required("keep_out", LargeBinary),
    required("created_at", Double),
    CheckConstraint("id = 1", name="one_row"),
)

participants = Table(
    "participants",
    metadata,
    Column("id", Integer, primary_key=True),
    required("mode", Text),
    required("recruiter", Text),
    Column("worker_id", Text),  # empty once erased, and for a refusal on a plain link
    required("worker_hash", Text),
    Column("submission_id", Text),  # MTurk reuses these, so they are not unique
    Column("batch_id", Text),
    required("pseudonym", Text, unique=True),
    required("token", Text, unique=True),
    required("owner_key", Text),  # held only by the browser that consented
    required("completion_code", Text),
    required("fingerprint", ForeignKey("snapshots.fingerprint")),
    required("stage", Text),
    Column("condition", Text),
    Column("place", Integer),  # kept after the place has passed to someone else
    Column("block", Integer),
    required("listed", JSON),
    required("steps", Integer),  # apart from pauses, so that conditions with one list agree
    required("pauses", Integer, server_default="0"),
    required("seed", BigInteger),
    required("quiz_attempts", Integer, default=0),
    required("consent_version", Text),
    required("consented_at", Double),  # or declined
    Column("ended_at", Double),
    Column("withdrawn_at", Double),  # withdrawing on the last page leaves the stage as it is
    Column("withdrawal_requested_at", Double),  # from a browser without the owner's key
    required("retracted", Boolean, default=False),  # their answers must not be used
    Column("excluded_at", Double),
    Column("exclusion_reason", Text),
    Column("erased_at", Double),
    UniqueConstraint("mode", "worker_hash"),
    Index(None, "place"),
)

places = Table(
    "places",
    metadata,
    # The two indexes begin differently, or PostgreSQL, planning for an empty table, picks either.
    Column("number", Integer, primary_key=True),  # from 0; those below the target are wanted
    Column("mode", Text, primary_key=True),
    Column("fingerprint", ForeignKey("snapshots.fingerprint"), primary_key=True),
    required("block", Integer),
    required("condition", Text),
    required("listed", JSON),
    Column("holder", ForeignKey("participants.id"), unique=True),
    Column("held_since", Double),  # 0 while free; empty once the holder has finished
    Index(None, "held_since", "number"),
)

FALLBACK = "fallback"
"""The version of a step that was drawn at random, because its ordering failed."""
_HAS_FAULT = text("fault IS NOT NULL")

presentations = Table(
    "presentations",
    metadata,
    Column("participant_id", ForeignKey("participants.id"), primary_key=True),
    Column("position", Integer, primary_key=True),  # from 1
    required("kind", Text),
    required("item", Text),
    required("version", Text),
    required("probability", Double),
    required("shown_at", Double),
    Column("answered_at", Double),
    # An answer is in one of these three, by its kind.
    Column("decision", Integer),
    Column("rating", Double),
    Column("choice", Text),
    Column("confidence", Integer),
    Column("comment", Text),
    # From the browser, so empty without JavaScript.
    Column("response_ms", Integer),
    Column("away_ms", Integer),
    Column("copied", Integer),
    Column("driven", Integer),
    Column("restarted", Integer),
    Column("browser", Integer),  # 0 for the one that consented; any other has a random number
    Column("fault", Text),  # why the ordering failed, where the version is FALLBACK
    Column("sitting", Integer),  # from 1, in a panel
    Column("ending", Text),
    Index(None, "fault", sqlite_where=_HAS_FAULT, postgresql_where=_HAS_FAULT),
    sqlite_with_rowid=False,
)

# A participant of a panel has a row once they reach the files.
reviewers = Table(
    "reviewers",
    metadata,
    Column("participant_id", ForeignKey("participants.id"), primary_key=True, autoincrement=False),
    required("revision", BigInteger),
    required("seen_at", Double),
    required("sitting", Integer),  # the one that their next file belongs to
    Column("rest", Text),
    Column("called_at", Double),  # when the chair last gave them more to do
    Column("handed_on_at", Double),
)

further_reviews = Table(
    "further_reviews",
    metadata,
    Column("mode", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    required("wanted", Integer),  # in all
)

responses = Table(
    "responses",
    metadata,
    Column("participant_id", ForeignKey("participants.id"), primary_key=True),
    Column("section", Text, primary_key=True),  # quiz or questionnaire
    Column("attempt", Integer, primary_key=True),
    Column("name", Text, primary_key=True),  # quiz questions are q1, q2, ...
    required("value", Text),
    Column("passed", Boolean),  # for quiz questions and attention checks
    required("pasted", Boolean),
    Column("browser", Integer),
    required("answered_at", Double),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    required("at", Double),
    required("actor", Text),
    required("action", Text),
    required("detail", Text),
    Index(None, "action", "at"),
)

launches = Table(
    "launches",
    metadata,
    Column("mode", Text, primary_key=True),
    required("recruiter", Text),
    Column("sandbox", Text),
    required("key", Text),
    required("reference", Text),
    required("terms", JSON),
    required("fee_rate", Text),
    required("state", Text),
    required("target", Integer),
    required("places", Integer),
    required("payable", Integer),
    required("is_offered", Boolean, server_default=true()),
    Column("audited_at", Double),
)

batches = Table(
    "batches",
    metadata,
    Column("token", Text, primary_key=True),
    required("mode", ForeignKey("launches.mode")),
    required("places", Integer),
    Column("hit_id", Text, unique=True),  # empty until MTurk is known to have made the HIT
)

payments = Table(
    "payments",
    metadata,
    Column("mode", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("purpose", Text, primary_key=True),
    required("method", Text),
    required("status", Text),
    required("cents", BigInteger),
    required("fee_cents", BigInteger),
    required("currency", Text),
    Column("reference", Text),  # a compensation HIT
    required("at", Double),
    Column("number", Integer, primary_key=True, server_default="1"),  # within the purpose
    required("earned_cents", BigInteger, server_default="0"),
    CheckConstraint("cents >= 0 AND fee_cents >= 0", name="no_refunds"),
    CheckConstraint(column("status").in_(get_args(PaymentStatus)), name="known_status"),
)

# What the service last said of each person, so that accounts can be read without asking it.
submissions = Table(
    "submissions",
    metadata,
    Column("mode", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    required("status", Text),
)

past_terms = Table(
    "past_terms",
    metadata,
    Column("until", Double, primary_key=True),
    required("terms", JSON),
)
