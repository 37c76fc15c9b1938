"""Ordinary arrivals and answers, taken on the event loop and stored in groups.

They are nearly all requests, and Flask's objects and threads would cost more than the work.
Anything unusual is left to Flask's routes, which start again from what the database holds. Both
ways call the same functions.
"""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial

from unanchor.flow.answers import Given, save_answer, save_answers
from unanchor.flow.browser import Browser
from unanchor.flow.choosing import runs_own_code
from unanchor.flow.enrolment import StudyChanged, enrol
from unanchor.flow.progress import Progress, find_progress, read_on
from unanchor.flow.screen import Screen
from unanchor.flow.stages import leave_instructions
from unanchor.flow.steps import browser_of, may_be_ordinary, read_answer
from unanchor.recruitment.arrivals import is_plain_link
from unanchor.store.participants import Participant
from unanchor.store.study_store import Store
from unanchor.tasks.registry import desk_of
from unanchor.web.gateway import Lane, Shortcut
from unanchor.web.grouping import Grouper
from unanchor.web.joining import Visit, receive, recognise, resume
from unanchor.web.links import read_link
from unanchor.web.pages import Page, Pages
from unanchor.web.participant import explain, read_form

_REMEMBERED = 5000
_WAITING_FOR_OWN_CODE = 256
# The rest of a crowd waits its turn, where it costs those who are answering nothing.
_ADMITTED_AT_ONCE = 8


def shortcuts(store: Store, pages: Pages) -> dict[tuple[str, str], Shortcut]:
    # SQLite has one writer, and two queues of newcomers for it would starve the answers.
    newcomers_turn = asyncio.Lock() if store.is_sqlite else None
    steps = StepShortcut(store, pages, newcomers_turn)
    door = JoinShortcut(store, pages, newcomers_turn, steps.remember)
    return {
        ("GET", "/"): door.enter,
        ("GET", "/join"): door.enter,
        ("POST", "/join"): door.consent,
        ("POST", "/task"): steps.take,
    }


class JoinShortcut:
    """Newcomers who come by a plain link."""

    def __init__(
        self,
        store: Store,
        pages: Pages,
        turn: asyncio.Lock | None,
        remember: Callable[[Progress], None],
    ) -> None:
        self._store, self._pages, self._remember = store, pages, remember
        self._lookups = Grouper(partial(recognise, store, pages), _ADMITTED_AT_ONCE)
        self._enrolments = Grouper(partial(enrol, store), _ADMITTED_AT_ONCE, turn)

    async def enter(self, query: bytes) -> Page | None:
        return await self._serve(query.decode(errors="replace"), {})

    async def consent(self, body: bytes) -> Page | None:
        form = read_form(body)
        return await self._serve(form.get("link", ""), form)

    async def _serve(self, link: str, form: Mapping[str, str]) -> Page | None:
        try:
            visit = Visit(link, read_link(link), form)
            return await self._join(visit) if is_plain_link(visit.query) else None
        except StudyChanged:
            return None
        except Exception as error:
            return explain(self._pages, error, "/join", form)

    async def _join(self, visit: Visit) -> Page | None:
        visitor = await self._lookups.submit(visit)
        if visitor.enrolled:
            return None
        if isinstance(application := receive(self._store, self._pages, visitor), Page):
            return application
        if not application.consents:
            return None
        who = await self._enrolments.submit(application)
        if who.stage != "instructions":
            return None
        self._remember(Progress(who))
        return resume(self._store, self._pages, who, application.arrival, application.owner_key)


class StepShortcut:
    """Leaving the instructions, and answering, in a task that has a list."""

    def __init__(self, store: Store, pages: Pages, newcomers_turn: asyncio.Lock | None) -> None:
        self._store, self._pages = store, pages
        self._loads, self._catching_up = Grouper(self._load), Grouper(self._catch_up)
        self._starts = Grouper(
            partial(leave_instructions, store, wait=False), _ADMITTED_AT_ONCE, newcomers_turn
        )
        self._answers = Grouper(partial(save_answers, store, wait=False))
        self._finishing, self._own_code = Lane(), Lane(_WAITING_FOR_OWN_CODE)
        self._recent: dict[str, Progress] = {}
        """Where this process last left each token's owner, which saves reading it.

        It may be out of date, yet is safe to answer from: stored steps never change, and nothing
        is written unless that very step is still open under that token.
        """

    def remember(self, progress: Progress) -> None:
        self._recent[progress.who.token] = progress
        if len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]

    async def take(self, body: bytes) -> Page | None:
        form = read_form(body)
        try:
            return await self._take(form) if may_be_ordinary(form) else None
        except Exception as error:
            return explain(self._pages, error, "/task", form)

    async def _take(self, form: Mapping[str, str]) -> Page | None:
        progress = await self._find(form.get("token", ""), form["step"])
        who = progress.who
        snapshot = self._pages.content(who.fingerprint).snapshot
        if progress.step_name != form["step"] or desk_of(snapshot):
            return None
        browser = browser_of(who, form)
        given = read_answer(snapshot, progress, browser, form) if progress.step else None
        if isinstance(given, Screen):
            return None
        if runs_own_code(snapshot, who):
            return await self._own_code.run(self._take_alone, who, given, browser)
        if given and progress.is_last:
            return await self._finishing.run(self._take_alone, who, given, browser)
        following = await (self._answers.submit(given) if given else self._starts.submit(who))
        if not following:
            return None
        self.remember(following)
        return self._pages.step(Screen(following, browser))

    async def _find(self, token: str, step: str) -> Progress:
        progress = self._recent.pop(token, None)
        if progress and progress.step and progress.step_name != step:
            # Behind a proxy, the workers take turns with one person's answers.
            progress = await self._catching_up.submit(progress)
        if progress and progress.step_name == step:
            return progress
        return await self._loads.submit(token)

    def _take_alone(self, who: Participant, given: Given | None, browser: Browser) -> Page | None:
        """In a thread, since it may wait for an ordering, and a last page reads the database."""
        if given:
            following = save_answer(self._store, given)
        else:
            [following] = leave_instructions(self._store, [who], wait=True)
        return following and self._pages.step(Screen(following, browser))

    def _catch_up(self, people: list[Progress]) -> list[Progress | None]:
        with self._store.connect() as connection:
            return [read_on(connection, earlier) for earlier in people]

    def _load(self, tokens: list[str]) -> list[Progress]:
        found = [find_progress(self._store, token) for token in tokens]
        for progress in found:
            self._pages.content(progress.who.fingerprint)  # slow the first time, so not on the loop
        return found
