"""Words that the notes and refusals about a log share."""

import shlex
from collections.abc import Iterable

from unanchor.tables.table import shorten


def rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def quoted(values: Iterable[object], most: int = 5) -> str:
    texts = [f'"{shorten(str(value), 40)}"' for value in values]
    return ", ".join(texts[:most]) + f" and {len(texts) - most:,} more" * (len(texts) > most)


def flag(name: str, value: str) -> str:
    """As it can be pasted into a shell."""
    return f"--{name} {shlex.quote(value)}"
