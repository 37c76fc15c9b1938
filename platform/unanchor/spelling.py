"""Suggestions for mistyped names."""

from collections.abc import Iterable
from difflib import get_close_matches


def suggestion(typed: str, names: Iterable[str], most: int | None = None) -> str:
    """A sentence offering the nearest name, or listing up to `most` when none is near."""
    by_folded = {name.casefold(): name for name in names}
    near = get_close_matches(typed.casefold(), by_folded, n=1)
    if near:
        return f'Did you mean "{by_folded[near[0]]}"?'
    return f"Choose from: {', '.join(list(by_folded.values())[:most])}."
