"""Small helpers for messages: plurals, and suggestions for mistyped names."""

from collections.abc import Iterable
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
