"""A made-up study to put under load, and the checks of what it stored."""

import csv
import os
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import tomlkit
from sqlalchemy import URL, select

from unanchor.experiments.harness.people import Answers
from unanchor.experiments.harness.servers import Postgres, Server
from unanchor.store.database import URL_VARIABLE, parse_url
from unanchor.store.homes import DATABASE_FILE
from unanchor.store.schema import participants, presentations
from unanchor.store.study_store import Store, open_store
from unanchor.study.settings import MAX_PARTICIPANTS

CONDITIONS = ("random", "heuristic", "dqn", "ac")
LIST_LENGTH = 50
ITEM_BYTES = 1000
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_WORDS = [first + second for first in _SYLLABLES for second in _SYLLABLES]


def make_items(count: int = 500) -> list[dict[str, Any]]:
    """Nonsense texts. Each names its id in its summary, so a driver knows what it was shown."""
    rng = random.Random(0)
    items = []
    for number in range(count):
        truth = int(rng.random() < 0.4)
        # Each class leans towards its own words, which gives a scorer something to learn.
        words = rng.choices(_WORDS + _WORDS[truth * 100 :][:100], k=ITEM_BYTES // 5)
        score = round(rng.gauss(3 * truth - 1.5, 1.7), 3)
        shown = {"summary": f"Item i{number}", "text": " ".join(words)}
        items.append({"item": f"i{number}", **shown, "truth": truth, "score": score})
    return items


@dataclass(frozen=True)
class Site:
    """A study folder and its database."""

    folder: Path
    postgres_url: str | None = None

    @property
    def env(self) -> dict[str, str]:
        return {URL_VARIABLE: self.postgres_url or ""}

    @property
    def url(self) -> URL:
        if self.postgres_url:
            return parse_url(self.postgres_url)
        return URL.create("sqlite", database=str(self.folder / DATABASE_FILE))

    def open(self) -> Store:
        """As a command would open it."""
        with patch.dict(os.environ, self.env):
            return open_store(self.folder, create=True)

    def serve(self, *arguments: object, **options: Any) -> Server:
        return Server("serve", self.folder, *arguments, env=self.env, **options)

    def stored(self) -> Answers:
        shown = presentations.c
        query = (
            select(participants.c.worker_id, shown.position, shown.item, shown.decision)
            .join_from(participants, presentations)
            .where(shown.decision.is_not(None), participants.c.worker_id.startswith("worker-"))
        )
        with Store(self.url) as store, store.read() as connection:
            rows = connection.execute(query).all()
        return {(name, position): (item, decision) for name, position, item, decision in rows}

    def condition_counts(self) -> Counter[str]:
        with Store(self.url) as store, store.read() as connection:
            return Counter(connection.scalars(select(participants.c.condition)))

    def problems(self, acknowledged: Answers) -> list[str]:
        """What is wrong after a load in which every request was answered and nobody left."""
        stored = self.stored()
        with Store(self.url) as store, store.read() as connection:
            people = connection.execute(select(participants)).all()
        counts = Counter(who.condition for who in people)
        lists = {(who.block, tuple(who.listed)) for who in people}
        seen = {(name, item) for (name, _), (item, _) in stored.items()}
        found = {
            "answers lost or changed": len(acknowledged.items() - stored.items()),
            "answers stored but never given": len(stored.keys() - acknowledged.keys()),
            "items answered twice by one person": len(stored) - len(seen),
            "places held twice": len(people) - len({who.place for who in people}),
            "extra lists within blocks": len(lists) - len({who.block for who in people}),
            "people too many in a condition": max(
                0, max(counts.values()) - min(counts.values()) - 1
            ),
        }
        return [f"{count} {what}" for what, count in found.items() if count]


def make_site(
    folder: Path,
    postgres: Postgres | None = None,
    *,
    conditions: Sequence[str] = CONDITIONS,
    items: int = 500,
    columns: Mapping[str, str] | None = None,
    **keys: Any,
) -> Site:
    """Write a study with default settings. `columns` is [items]; `keys` are further keys."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = make_items(items)
    with (folder / "items.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    settings = {
        "title": "Made-up texts",
        "question": "Would you like to read more?",
        "conditions": list(conditions),
        "participants": MAX_PARTICIPANTS,
        "items_per_participant": LIST_LENGTH,
        "items": columns or {"file": "items.csv", "id": "item", "truth": "truth"},
        "scorer": {"column": "score"},
    }
    (folder / "study.toml").write_text(tomlkit.dumps(settings | keys))
    return Site(folder, postgres.new_database() if postgres else None)
