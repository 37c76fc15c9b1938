"""Scripted participants, who make a browser's requests and remember what they were told."""

import asyncio
import random
import re
import ssl
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urlencode, urljoin

from unanchor.experiments.harness.client import Connection, Reply
from unanchor.simulation.page import Page

Answers = dict[tuple[str, int], tuple[str, int]]
"""Item and decision, by participant and position."""

_ASSET = re.compile(r'<(?:script|link|img)\b[^>]*\b(?:src|href)="(?!data:)([^"]+)"')
_ITEM = re.compile(r"Item (i\d+)")
_SIGNALS = "response_ms=2500&away_ms=0&copied=0&driven=0"


@dataclass
class Tally:
    acknowledged: Answers = field(default_factory=dict)
    arrived: int = 0
    """People who have reached their first item."""
    finished: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    """Requests that had to be sent again, by status or by exception."""


class Person:
    """Subclasses speak one platform's protocol."""

    def __init__(
        self, name: str, port: int, tally: Tally, tls: ssl.SSLContext | None = None
    ) -> None:
        self.name, self.tally = name, tally
        self.connection = Connection(port, tls)
        self.position = 1
        self.item: str | None = None
        """What is on their screen; None before the first item and after the last."""
        self.received = 0

    async def open(self) -> str:
        """Follow the link, and return the first page."""
        raise NotImplementedError

    async def begin(self) -> str:
        """Consent and read the instructions, and return the reply that holds the first item."""
        raise NotImplementedError

    async def submit(self, decision: int) -> str:
        """Send a decision, and return the reply that holds the next item, if any."""
        raise NotImplementedError

    async def fetch(self, path: str, form: str | None = None) -> Reply:
        """Like the page's script, send again until the study answers."""
        pause = 0.05
        while True:
            try:
                reply = await self.connection.send(path, form)
            except (OSError, EOFError) as error:
                self.tally.failures[type(error).__name__] += 1
            else:
                if reply.status < 500:
                    assert reply.status == 200, f"{path}: {reply}"
                    self.received += len(reply.head) + len(reply.body)
                    return reply
                self.tally.failures[str(reply.status)] += 1
            await asyncio.sleep(pause * (0.5 + random.random()))
            pause = min(pause * 2, 0.4)

    async def text(self, path: str, form: str | None = None) -> str:
        return (await self.fetch(path, form)).body.decode()

    async def load_assets(self, page: str) -> None:
        for address in _ASSET.findall(page):
            await self.fetch(urljoin("/", address))

    def _look_at(self, reply: str) -> None:
        self.item = found[1] if (found := _ITEM.search(reply)) else None

    async def start(self) -> None:
        self._look_at(reply := await self.begin())
        assert self.item, f"{self.name} was shown no item: {reply}"
        self.tally.arrived += 1

    async def answer(self) -> None:
        assert self.item
        decision = random.getrandbits(1)
        reply = await self.submit(decision)
        self.tally.acknowledged[self.name, self.position] = (self.item, decision)
        self.position += 1
        self._look_at(reply)
        self.tally.finished += not self.item


class Participant(Person):
    """Takes part in an Unanchor study by posting each page's form, as its script does."""

    _hidden: dict[str, str]

    def _read(self, page: str) -> str:
        self._hidden = Page(page).hidden
        return page

    async def _press(self, path: str, button: str) -> str:
        return self._read(await self.text(path, f"{urlencode(self._hidden)}&{button}&{_SIGNALS}"))

    async def open(self) -> str:
        return self._read(await self.text(f"/join?participant={self.name}"))

    async def begin(self) -> str:
        await self._press("/join", "consent=yes")
        return await self._press("/task", "next=yes")

    async def submit(self, decision: int) -> str:
        page = await self._press("/task", "answer=yes" if decision else "answer=no")
        # Answering whatever came next would paper over a lost answer by giving it again.
        is_next = self._hidden.get("step") == str(self.position + 1)
        assert is_next or 'id="completion-code"' in page, f"{self.name} lost their place: {page}"
        return page
