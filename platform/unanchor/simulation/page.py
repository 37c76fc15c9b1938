"""One of our own pages, as a program that fills in its form sees it.

The templates quote and escape every attribute, so patterns read them reliably. A full HTML parser
would slow the load benchmarks, whose participants share the server's cores.
"""

import re
from functools import cached_property
from html import unescape

_FORM = re.compile(r"<form\b.*?</form>", re.DOTALL)
_ARTICLE = re.compile(r"<article\b.*?</article>", re.DOTALL)
_TAG = re.compile(r"<[^>]*>")
_HIDDEN = re.compile(r'<input type="hidden" name="([^"]*)" value="([^"]*)"')
_CONTROL = re.compile(r'<(?:button|select|textarea|input(?! type="hidden"))\b[^>]* name="([^"]*)"')


def _first(pattern: str, html: str) -> str | None:
    return unescape(found[1]) if (found := re.search(pattern, html)) else None


class Page:
    """Whatever is said of a form is of the first one."""

    def __init__(self, html: str) -> None:
        self.html = html
        self._form = found[0] if (found := _FORM.search(html)) else ""
        self.hidden = {name: unescape(value) for name, value in _HIDDEN.findall(self._form)}

    @property
    def step(self) -> str | None:
        return self.hidden.get("step")

    @property
    def target(self) -> str | None:
        """The form's address, relative to the page's."""
        return _first(r'^<form\b[^>]* action="([^"]*)"', self._form)

    @property
    def wait_seconds(self) -> float:
        """How long the form must be left before it can be sent."""
        return int(_first(r'^<form\b[^>]* data-wait="(\d+)"', self._form) or 0) / 1000

    @property
    def controls(self) -> list[str]:
        """The names of the form's buttons and visible fields."""
        return _CONTROL.findall(self._form)

    @cached_property
    def _article(self) -> str:
        return found[0] if (found := _ARTICLE.search(self.html)) else ""

    @property
    def item(self) -> list[str]:
        """The texts of the item that is shown."""
        return [unescape(text) for text in _TAG.split(self._article) if text.strip()]

    @property
    def image(self) -> str | None:
        return _first(r'<img\b[^>]* src="([^"]*)"', self._article)

    @property
    def code(self) -> str | None:
        return _first(r'id="completion-code"[^>]*>([^<]*)', self.html)

    @property
    def reason(self) -> str | None:
        """Why the person cannot go on."""
        return _first(r' data-reason="([^"]*)"', self.html)

    @property
    def is_trial(self) -> bool:
        return 'class="trial"' in self.html

    @property
    def is_last(self) -> bool:
        return 'id="completion-code"' in self.html or 'id="hand-back"' in self.html
