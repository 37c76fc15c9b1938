"""Rendering the participant's pages. None names a score, a condition or an item's id, and only
feedback tells the truth.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from jinja2 import Environment

from unanchor.flow.arrival import Arrival
from unanchor.flow.browser import seal_of
from unanchor.flow.replies import questions_at
from unanchor.flow.screen import Screen
from unanchor.flow.steps import wait_at
from unanchor.recruitment import arrivals
from unanchor.store.browsers import CONSENTING
from unanchor.store.schema import WORKING
from unanchor.store.study_store import Store
from unanchor.tasks.registry import task_of
from unanchor.web.page_content import PageContent, hidden_fields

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


class Page(NamedTuple):
    """A reply, in a shape that both Flask and the gateway can send."""

    body: bytes
    status: int
    headers: list[tuple[str, str]]


def _task_page(content: PageContent, screen: Screen) -> tuple[str, dict[str, Any]]:
    snapshot, progress, who = content.snapshot, screen.progress, screen.progress.who
    design = snapshot.settings
    if view := screen.view:
        template, item, values = view.screen
        progress = progress._replace(step=view.step, shown_at=view.shown_at)
    else:
        assert progress.step
        template, item, values = task_of(snapshot).screen(
            who.condition, who.listed, progress.done, progress.step
        )
    context = {
        "number": progress.position,
        "answered": len(progress.done),
        "total": who.steps,
        "item": item,
        "hides_answers": not screen.may_show_last_answer,
        "answer_form": content.answer_form(screen),
        **values,
    }
    if item:
        context["direction"], context["item_html"] = content.item(item.id, who.condition)
        context["image"] = item.image and snapshot.image_keys[item.image]
    if progress.step and (left := (wait := wait_at(design, progress)).left(progress)):
        context |= {"wait_ms": round(left * 1000), "wait_text": wait.explain(snapshot)}
    return template, context


class Pages:
    def __init__(self, environment: Environment, store: Store) -> None:
        # These pages use none of Flask's globals, which would be copied for each of them.
        self._environment = environment = environment.overlay()
        environment.globals = {}
        self._store = store
        self._contents: dict[str, PageContent] = {}
        # Kept at hand so that a message can be worded while the database is down.
        self._latest = self.content(store.study().fingerprint)
        # Compiled now, or a launch's first arrivals would each compile them at once.
        for name in environment.list_templates(filter_func=lambda name: "participant/" in name):
            environment.get_template(name)

    def content(self, fingerprint: str) -> PageContent:
        if fingerprint not in self._contents:
            snapshot = self._store.snapshot(fingerprint)
            self._contents[fingerprint] = PageContent(snapshot, self._environment)
        return self._contents[fingerprint]

    def current(self, fingerprint: str) -> PageContent:
        self._latest = self.content(fingerprint)
        return self._latest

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
        version = content.snapshot.consent_version
        fields = {"link": link, "version": version, "owner": owner, "browser": str(CONSENTING)}
        hidden = hidden_fields(fields.items())
        return self._render(
            "consent", content, arrival.recruiter, hidden=hidden, seal=seal_of(owner)
        )

    def step(self, screen: Screen) -> Page:
        """The page for wherever this participant stands."""
        progress, browser = screen.progress, screen.browser
        who = progress.who
        content = self.content(who.fingerprint)
        settings = content.snapshot.settings
        fields = {
            "token": who.token,
            "step": screen.view.step_name if screen.view else progress.step_name,
            "owner": who.owner_key if browser.is_owner else "",
            "browser": str(browser.mark),
        }
        context: dict[str, Any] = {
            "hidden": hidden_fields(fields.items()),
            "seal": seal_of(who.owner_key),
            "notice": screen.notice,
        }
        template: str = who.stage
        if screen.view:
            template, values = _task_page(content, screen)
            context |= values | {
                "own_link": browser.is_owner and arrivals.own_link(self._store, who)
            }
            if screen.view.is_over and who.stage == "finished":
                context |= self._last_page(screen)
        elif screen.is_leaving or who.stage not in WORKING:
            template = "end"
            context |= self._last_page(screen)
        elif progress.step:
            template, values = _task_page(content, screen)
            context |= values
        elif who.stage in ("quiz", "questionnaire"):
            template = "questions"
            context |= {
                "section": who.stage,
                "instructions": content.instructions(who.condition),
                "fields": [question.field for question in questions_at(settings, who.stage)],
                "tries": who.quiz_attempts,
                "typed": screen.typed,
                "mistakes": screen.mistakes,
            }
        else:
            context["instructions"] = content.instructions(who.condition)
        context["withdrawal"] = content.withdrawal(browser.is_owner, context.get("has_finished"))
        return self._render(template, content, who.recruiter, **context)

    def _last_page(self, screen: Screen) -> dict[str, Any]:
        who = screen.progress.who
        message: str | None
        if who.retracted:
            message = "withdrawn"
        elif screen.is_leaving and who.stage != "declined":
            message = "withdrawal_requested"
        else:
            message = {"finished": None, "withdrawn": "withdrawn_kept"}.get(who.stage, who.stage)
        return {
            "message": message,
            "reference": who.pseudonym,
            "has_finished": who.stage == "finished",
            "can_withdraw": message not in ("withdrawn", "withdrawal_requested", "declined"),
            "back": None if who.stage in WORKING else arrivals.hand_back(self._store, who),
        }
