"""The parts of a study's pages that are the same for everyone, rendered once."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from html import escape
from typing import Any

from jinja2 import Environment
from markdown_it import MarkdownIt
from markupsafe import Markup

from unanchor.flow.screen import Screen
from unanchor.responses.kind import Mistake
from unanchor.study.snapshot import Snapshot, instructions_key
from unanchor.study.wording import fill
from unanchor.tasks.registry import runner_of
from unanchor.web.item_text import item_texts

_ITEMS_KEPT = 1000
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def hidden_fields(fields: Iterable[tuple[str, str]]) -> Markup:
    return Markup(
        "".join(
            [
                f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
                for name, value in fields
            ]
        )
    )


def _needs_widget_script(snapshot: Snapshot) -> bool:
    """Whether any page has a slider or a timed break. The first page loads what all will need."""
    design = snapshot.settings
    fields = [*snapshot.answer_fields, *(question.field for question in design.questionnaire)]
    return any(field.kind.widget == "slider" for field in fields) or any(
        design.condition_named(name).break_every for name in design.conditions
    )


class PageContent:
    """What the templates need from one snapshot, worked out once."""

    def __init__(self, snapshot: Snapshot, environment: Environment) -> None:
        self.snapshot = snapshot
        runner_of(snapshot)  # made now, so that no answer waits for it
        self._answer_form = environment.get_template("participant/answer.html")
        self._texts = {
            name: Markup(_MARKDOWN.render(text)) for name, text in snapshot.texts.items()
        }
        self.context = {
            "study": snapshot.settings,
            "words": snapshot.wording,
            "texts": self._texts,
            "fill": fill,
            "hidden_fields": hidden_fields,
        }
        fixed: Any = environment.get_template("participant/fixed.html").make_module(
            self.context | {"needs_widget_script": _needs_widget_script(snapshot)}
        )
        self.context |= {"head": fixed.head(), "connection": fixed.connection()}
        self.withdrawal = cache(fixed.withdrawal)
        self._blank_form = self._render_form({}, {})
        self._item = environment.get_template("participant/item.html")
        self.item = lru_cache(_ITEMS_KEPT)(self._render_item)

    def _render_item(self, item_id: str, condition: str) -> tuple[str, Markup]:
        """Its direction, and its texts as that condition shows them."""
        design, item = self.snapshot.settings, self.snapshot.items_by_id[item_id]
        direction, parts = item_texts(
            item, design.condition_named(condition).show, design.direction
        )
        return direction, Markup(self._item.render(self.context, parts=parts))

    def instructions(self, condition: str) -> Markup:
        return self._texts.get(instructions_key(condition), self._texts["instructions"])

    def answer_form(self, screen: Screen) -> Markup:
        if screen.typed or screen.mistakes:
            return self._render_form(screen.typed, screen.mistakes)
        return self._blank_form

    def _render_form(self, typed: Mapping[str, str], mistakes: Mapping[str, Mistake]) -> Markup:
        values = {"fields": self.snapshot.answer_fields, "typed": typed, "mistakes": mistakes}
        return Markup(self._answer_form.render(self.context, **values))
