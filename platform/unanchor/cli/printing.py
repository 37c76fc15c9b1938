"""Output shared by `analyze` and `adjust`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from unanchor.cli.console import is_study, out
from unanchor.errors import UnanchorError

if TYPE_CHECKING:
    from unanchor.analysis.wording import TextTable

WIDEST_TEXT = 100


def refuse_to_replace(path: Path, force: bool, *sources: Path) -> None:
    from unanchor.tables.read import ENDINGS, format_of

    for source in sources:
        if path.exists() and path.samefile(source):
            raise UnanchorError(
                f"{path} is the log itself, which is never replaced. Use another name."
            )
        is_inside = source.resolve() in path.resolve().parents and not is_study(source)
        if is_inside and format_of(path) in ENDINGS:
            raise UnanchorError(
                f"{path} would become part of the log {source}. Write it elsewhere."
            )
    if path.exists() and not force:
        raise UnanchorError(f"{path} already exists. Use another name, or --force to replace it.")


def _printable(text: str) -> str:
    """Names come from users' files, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _wrapped(text: str, first: str = "", later: str = "") -> str:
    if not out.is_terminal:
        return first + _printable(text)
    width = min(out.width, WIDEST_TEXT)
    return textwrap.fill(_printable(text), width, initial_indent=first, subsequent_indent=later)


def print_label(label: str | None) -> None:
    if label:
        out.print(f"{label}\n", style="bold yellow")


def print_sentences(sentences: list[str]) -> None:
    for sentence in sentences:
        out.print(_wrapped(sentence, "- ", "  "))


def print_table(table: "TextTable") -> None:
    """Padded by hand, because a table fitted to a narrow window would lose digits."""
    from rich.cells import cell_len

    lines = [list(map(_printable, line)) for line in (table.headings, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    out.print(f"\n{_printable(table.title)}", style="bold")
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [line[0] + gaps[0], *map(str.__add__, gaps[1:], line[1:])]
        out.print("  " + "  ".join(cells), style="underline" if line is lines[0] else None)
    if table.note:
        out.print(_wrapped(table.note, "  ", "  "), style="dim")
