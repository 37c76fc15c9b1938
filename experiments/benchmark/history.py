"""Filling a study with finished participants, far faster than serving them would."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, insert

from unanchor.experiments.harness.site import Site
from unanchor.flow.assignment import draw_block
from unanchor.store import schema
from unanchor.store.study_store import freeze
from unanchor.study.folder import open_folder
from unanchor.study.keep_out import hash_id
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.publishing import publish

_COLUMNS = (
    "participant_id, position, kind, item, version, probability, shown_at, answered_at, decision, "
    "response_ms"
)
_SECONDS_PER_ITEM = 6


def fill(site: Site, people: int) -> None:
    """Publish the study and store so many finishers; a multiple of the number of conditions."""
    with site.open() as store:
        snapshot = publish(store, open_folder(site.folder))
        id_key = store.study().id_key
        rows = list(_finishers(snapshot, id_key, people))
        with store.exclusive() as connection:
            freeze(connection)
            add = insert(schema.participants).returning(
                schema.participants.c.id, sort_by_parameter_order=True
            )
            ids = connection.scalars(add, rows).all()
            places = [
                {key: row[key] for key in ("mode", "fingerprint", "block", "condition", "listed")}
                | {"number": row["place"], "holder": holder}
                for row, holder in zip(rows, ids, strict=True)
            ]
            connection.execute(insert(schema.places), places)
            _load(connection, _answers(snapshot, rows, ids))
        if site.postgres_url:
            # Catch up now on the housekeeping that a million answers would have spread over days.
            with store.connect() as own:
                own.exec_driver_sql("VACUUM ANALYZE")
                own.exec_driver_sql("CHECKPOINT")


def _finishers(snapshot: Snapshot, id_key: str, people: int) -> Iterator[dict[str, Any]]:
    per_block, start = len(snapshot.settings.conditions), time.time() - 7200
    for number in range(people // per_block):
        block = draw_block(snapshot, number)
        for place, condition in enumerate(block.conditions, start=number * per_block):
            key, arrived = hash_id(id_key, f"earlier-{place}"), start + 3600 * place / people
            yield {
                "mode": "live",
                "recruiter": "link",
                "worker_id": f"earlier-{place}",
                "worker_hash": key,
                "pseudonym": f"p{key[:12]}",
                "token": key[:24],
                "owner_key": key[-24:],
                "completion_code": "EARLIERS",
                "fingerprint": snapshot.fingerprint,
                "stage": "finished",
                "condition": condition,
                "place": place,
                "block": number,
                "listed": block.listed,
                "steps": len(block.listed),
                "seed": place,
                "consent_version": snapshot.consent_version,
                "consented_at": arrived,
                "ended_at": arrived + _SECONDS_PER_ITEM * len(block.listed),
            }


def _answers(
    snapshot: Snapshot, people: Sequence[dict[str, Any]], ids: Sequence[int]
) -> Iterator[tuple[object, ...]]:
    """Noisy raters who lean towards their previous decision."""
    rng = np.random.default_rng(0)
    for who, number in zip(people, ids, strict=True):
        count, pull, now = len(who["listed"]), 0.0, who["consented_at"]
        draws = zip(
            rng.permutation(who["listed"]).tolist(),
            rng.logistic(size=count).tolist(),
            rng.integers(3000, 9000, count).tolist(),
            strict=True,
        )
        for position, (item, noise, ms) in enumerate(draws, start=1):
            decision = int(snapshot.scores[item] + pull + noise > 0)
            shown = (number, position, "judge", item, "1", 1 / (count - position + 1), now)
            pull, now = 0.6 * decision - 0.3, now + ms / 1000
            yield (*shown, now, decision, ms)


def _load(connection: Connection, rows: Iterable[tuple[object, ...]]) -> None:
    cursor: Any = connection.connection.cursor()
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" for _ in _COLUMNS.split())
        cursor.executemany(f"INSERT INTO presentations ({_COLUMNS}) VALUES ({marks})", rows)
        return
    with cursor.copy(f"COPY presentations ({_COLUMNS}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
