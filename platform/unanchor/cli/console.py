"""Where commands write: results to standard output, progress and warnings to standard error."""

import re
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.text import Text

# Control characters other than tab and line end, and those that reverse the direction of text.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Users' text may hold escape codes, which must not reach the terminal."""
    return _STEERING.sub(" ", text)


class _HarmlessConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(harmless(text), **options)


# Markup is off so that brackets in users' text print as typed.
out = _HarmlessConsole(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = _HarmlessConsole(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

study_argument = click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


def is_study(path: Path) -> bool:
    if not path.is_dir():
        return False
    from unanchor.study.folder import SETTINGS_FILE

    return (path / SETTINGS_FILE).exists()


def warn(message: str) -> None:
    err.print(f"Note: {message}", style="yellow")
