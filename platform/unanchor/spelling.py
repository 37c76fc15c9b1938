"""Small helpers for messages: plurals, and suggestions for mistyped names."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def suggestion(typed: str, names: Iterable[str], most: int | None = None) -> str:
    """A sentence offering the nearest name, or listing up to `most` when none is near."""
    by_folded = {name.casefold(): name for name in names}
    near = get_close_matches(typed.casefold(), by_folded, n=1)
    if near:
        return f'Did you mean "{by_folded[near[0]]}"?'
    return f"Choose from: {', '.join(list(by_folded.values())[:most])}."


def count(number: int, one: str = "", many: str = "") -> str:
    """Such as "1 place" or "1,200 places"."""
    return f"{number:,} {one if number == 1 else many or (one and one + 's')}".rstrip()


def some_of(names: Sequence[str], most: int = 10) -> str:
    """Such as `"a", "b" and 3 more`."""
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(f'"{name}"' for name in names[:most]) + more
