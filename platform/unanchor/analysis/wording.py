"""How numbers and tables are written, in the terminal and in the report alike."""

from collections.abc import Sequence
from typing import NamedTuple

from unanchor.analysis.models.estimate import Estimate

MISSING = "–"


class TextTable(NamedTuple):
    """A table whose first column names its rows."""

    title: str
    headings: Sequence[str]
    rows: list[Sequence[str]]
    note: str = ""


def number(value: float | None, style: str = ".3f", scale: float = 1) -> str:
    return MISSING if value is None else format(value * scale, "z".join(_at_sign(style)))


def _at_sign(style: str) -> tuple[str, str]:
    """Split a format after its sign, where "z" goes to keep -0.0 from being printed."""
    return ("+", style[1:]) if style.startswith("+") else ("", style)


def interval(estimate: Estimate, style: str = ".3f", scale: float = 1) -> str:
    if estimate.low is None:
        return MISSING
    return f"{number(estimate.low, style, scale)} to {number(estimate.high, style, scale)}"


def with_interval(estimate: Estimate, style: str = ".3f", scale: float = 1) -> str:
    middle = number(estimate.estimate, style, scale)
    return middle if estimate.low is None else f"{middle} ({interval(estimate, style, scale)})"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)
