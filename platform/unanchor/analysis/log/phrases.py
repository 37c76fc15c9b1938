"""Words that the notes and refusals about a log share."""

import shlex
from collections.abc import Iterable

from unanchor.spelling import count
from unanchor.tables.table import shorten


def rows(number: int) -> str:
    return count(number, "row")


def quoted(values: Iterable[object], most: int = 5) -> str:
    texts = [f'"{shorten(str(value), 40)}"' for value in values]
    return ", ".join(texts[:most]) + f" and {len(texts) - most:,} more" * (len(texts) > most)


def flag(name: str, value: str) -> str:
    """As it can be pasted into a shell."""
    return f"--{name} {shlex.quote(value)}"
