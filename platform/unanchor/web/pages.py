"""Rendering the participant's pages. Nothing here is given truth, score, condition or item id."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from jinja2 import Environment
from markdown_it import MarkdownIt
from markupsafe import Markup

from unanchor.flow.enrolment import Arrival
from unanchor.flow.steps import Screen
from unanchor.recruitment import arrivals
from unanchor.store.study_store import Store
from unanchor.study.forms import quiz_questions
from unanchor.study.settings.questions import MAX_TEXT_ANSWER
from unanchor.study.snapshot import Snapshot
from unanchor.study.wording import fill
from unanchor.tasks.registry import task_of

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")

# No frame-ancestors: recruiters show these pages in a frame, and they hold no cookie to abuse.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'"
)
PRIVATE = {"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    **PRIVATE,
    # A sandboxed frame can have no origin at all; the token alone carries identity.
    "Access-Control-Allow-Origin": "*",
}
_OWN_FORMS = [*_HEADERS.items(), ("Content-Security-Policy", _POLICY)]
_ANY_FORMS = [*_HEADERS.items(), ("Content-Security-Policy", f"{_POLICY} https: http:")]


@dataclass(slots=True)
class Page:
    """A reply, as a WSGI application."""

    body: bytes
    status: int
    headers: list[tuple[str, str]]

    def __call__(self, _environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        length = ("Content-Length", str(len(self.body)))
        start_response(f"{self.status} {HTTPStatus(self.status).phrase}", [*self.headers, length])
        return [self.body]  # Granian sends a list in one piece, and streams anything else


class PageContent:
    """What the templates need from one snapshot, worked out once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.quiz = quiz_questions(snapshot.settings.quiz)
        self.context = {
            "study": snapshot.settings,
            "words": snapshot.wording,
            "texts": {
                name: Markup(_MARKDOWN.render(text)) for name, text in snapshot.texts.items()
            },
            "fill": fill,
        }

    @cached_property
    def image_paths(self) -> dict[str, str]:
        return {key: path for path, key in self.snapshot.image_keys.items()}


class Pages:
    def __init__(self, environment: Environment, store: Store) -> None:
        self._environment = environment
        self._store = store
        self._contents: dict[str, PageContent] = {}
        # Kept at hand so that a message can be worded while the database is down.
        self._latest = self.content(store.study().fingerprint)
        # Made now, or a launch's first arrivals would each make them at once.
        task_of(self._latest.snapshot)
        for name in environment.list_templates(filter_func=lambda name: "participant/" in name):
            environment.get_template(name)

    def content(self, fingerprint: str) -> PageContent:
        if fingerprint not in self._contents:
            self._contents[fingerprint] = PageContent(self._store.snapshot(fingerprint))
        return self._contents[fingerprint]

    def current(self, fingerprint: str) -> PageContent:
        self._latest = self.content(fingerprint)
        return self._latest

    def loaded(self) -> list[PageContent]:
        return list(self._contents.values())

    def _render(
        self,
        template: str,
        content: PageContent,
        recruiter: str = "",
        status: int = 200,
        **context: Any,
    ) -> Page:
        page = self._environment.get_template(f"participant/{template}.html")
        html = page.render(content.context, is_trial=recruiter == "trial", **context)
        headers = _ANY_FORMS if recruiter in arrivals.POSTS_ELSEWHERE else _OWN_FORMS
        return Page(html.encode(), status, headers)

    def message(self, key: str, status: int = 200) -> Page:
        return self._render("message", self._latest, status=status, key=key)

    def unavailable(self, posted: Iterable[tuple[str, str]]) -> Page:
        """Holds what was posted, so that it can be sent again without JavaScript."""
        return self._render("unavailable", self._latest, status=503, posted=list(posted))

    def preview(self, content: PageContent) -> Page:
        return self._render("preview", content)

    def consent(self, content: PageContent, arrival: Arrival, link: str, owner: str) -> Page:
        hidden = {"link": link, "version": content.snapshot.consent_version, "owner": owner}
        return self._render("consent", content, arrival.recruiter, hidden=hidden)

    def step(self, screen: Screen) -> Page:
        """The page for wherever this participant stands."""
        progress, owner = screen.progress, screen.owner
        who = progress.who
        content = self.content(who.fingerprint)
        settings = content.snapshot.settings
        context: dict[str, Any] = {
            "hidden": {"token": who.token, "step": progress.step_name, "owner": owner},
            "notice": screen.notice,
        }
        template: str = who.stage
        if progress.step:
            template, item, values = task_of(content.snapshot).screen(progress.step)
            wait = progress.shown_at + settings.min_reading_seconds - time.time()
            context |= {
                **values,
                "item": item,
                "image": item and item.image and content.snapshot.image_keys[item.image],
                "number": progress.position,
                "total": who.steps,
                "wait_ms": max(0, round(wait * 1000)) if item else 0,
            }
        elif who.stage in ("quiz", "questionnaire"):
            template = "questions"
            context |= {
                "section": who.stage,
                "questions": content.quiz if who.stage == "quiz" else settings.questionnaire,
                "tries": who.quiz_attempts,
                "typed": screen.typed,
                "mistakes": screen.mistakes,
                "max_text": MAX_TEXT_ANSWER,
            }
        elif who.stage != "instructions":
            template = "end"
            context |= {
                "outcome": who.stage,
                "retracted": who.retracted or bool(who.erased_at),
                "is_owner": owner == who.owner_key,
                "reference": who.pseudonym,
                "back": arrivals.hand_back(self._store, who),
            }
        return self._render(template, content, who.recruiter, **context)
