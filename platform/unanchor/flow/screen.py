"""What a participant is to see, and what their browser says with an answer."""

from collections.abc import Mapping
from typing import NamedTuple

from unanchor.flow.browser import Browser
from unanchor.flow.progress import Progress
from unanchor.responses.fields import whole_number
from unanchor.responses.kind import Mistake
from unanchor.store.browsers import is_one_browser
from unanchor.store.steps import Signals
from unanchor.tasks.interface import View


class Screen(NamedTuple):
    progress: Progress
    browser: Browser
    notice: str | None = None
    typed: Mapping[str, str] = {}
    mistakes: Mapping[str, Mistake] = {}
    """By field."""
    is_leaving: bool = False
    """They have just pressed to withdraw."""
    view: View | None = None
    """The page itself, for someone who is at a desk."""

    @property
    def may_show_last_answer(self) -> bool:
        """Anyone can type an id into the open link, so a stranger sees only their own."""
        return self.browser.is_owner or is_one_browser(self.progress.came_by, self.browser.mark)


def read_signals(form: Mapping[str, str], browser: Browser) -> Signals:
    signals = Signals(*(whole_number(form.get(name, "")) for name in Signals._fields))
    return signals._replace(browser=browser.mark)
