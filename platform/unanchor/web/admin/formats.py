"""Numbers, times and names as the dashboard prints them."""

import re
from datetime import UTC, datetime

from markupsafe import Markup, escape

from unanchor.recruitment.money import from_cents
from unanchor.recruitment.money import show as money
from unanchor.spelling import count
from unanchor.store.outcomes import OUTCOMES

__all__ = ["OUTCOMES", "count", "duration", "from_cents", "moment", "money", "percent", "prose"]


def percent(part: float, whole: float) -> str:
    return f"{min(1, part / whole) if whole else 0:.0%}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def moment(timestamp: float) -> Markup:
    """In UTC; the page's script turns it into the reader's own time."""
    when = datetime.fromtimestamp(timestamp, UTC)
    return Markup('<time datetime="{}">{}</time>').format(
        when.isoformat(timespec="seconds"), f"{when.day} {when:%b %Y, %H:%M} UTC"
    )


def prose(message: str) -> Markup:
    """A message written for the terminal, with its `commands` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))
