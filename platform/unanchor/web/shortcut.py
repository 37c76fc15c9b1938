"""Ordinary answers in the middle of the task, taken on the event loop and committed in groups.

They are nearly all requests, and Flask's objects and threads would cost more than the answer.
Anything unusual is left to the /task route, which starts again from what the database holds.
"""

from collections.abc import Mapping

from unanchor.flow.answers import Advance, Given, commit_advances, plan_advance
from unanchor.flow.choosing import runs_own_code
from unanchor.flow.group_commit import GroupCommit
from unanchor.flow.progress import Progress, find_progress
from unanchor.flow.screen import Screen
from unanchor.flow.steps import browser_of, may_be_answer, read_answer
from unanchor.store.database import DatabaseUnavailable
from unanchor.store.study_store import Store
from unanchor.web.gateway import Lane
from unanchor.web.pages import Page, Pages
from unanchor.web.participant import explain, read_form

_REMEMBERED = 5000
_WAITING_FOR_OWN_CODE = 256


class AnswerShortcut:
    def __init__(self, store: Store, pages: Pages) -> None:
        self._store, self._pages = store, pages
        self._commits = GroupCommit(self._commit)
        self._loading, self._own_code = Lane(), Lane(_WAITING_FOR_OWN_CODE)
        self._recent: dict[str, Progress] = {}
        """Where this process last left each token's owner, which saves reading it.

        It may be out of date, yet is safe to answer from: stored steps never change, and nothing
        is written unless that very step is still open.
        """

    async def __call__(self, body: bytes) -> Page | None:
        form = read_form(body)
        try:
            screen = await self._take(form) if may_be_answer(form) else None
            return screen and self._pages.step(screen)
        except Exception as error:
            return explain(self._pages, error, "/task", form)

    async def _take(self, form: Mapping[str, str]) -> Screen | None:
        token = form.get("token", "")
        progress = self._recent.pop(token, None)
        if not progress or progress.step_name != form["step"]:
            progress = await self._loading.run(self._load, token)
        if progress.step_name != form["step"] or progress.is_last or not progress.step:
            return None
        snapshot = self._pages.content(progress.who.fingerprint).snapshot
        browser = browser_of(progress.who, form)
        if not isinstance(given := read_answer(snapshot, progress, browser, form), Given):
            return None
        if runs_own_code(snapshot, progress.who):
            advance = await self._own_code.run(plan_advance, self._store, snapshot, given)
        else:
            advance = plan_advance(self._store, snapshot, given)
        if not await self._commits.submit(advance):
            return None
        self._recent[token] = advance.following
        if len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return Screen(advance.following, browser)

    def _load(self, token: str) -> Progress:
        progress = find_progress(self._store, token)
        self._pages.content(progress.who.fingerprint)  # slow the first time, so not on the loop
        return progress

    def _commit(self, advances: list[Advance]) -> list[bool]:
        try:
            return commit_advances(self._store, advances, wait=False)
        except DatabaseUnavailable:
            raise
        except Exception:
            # One person's row may be at fault. Each is sent again alone, and any error logged then.
            return [False] * len(advances)
