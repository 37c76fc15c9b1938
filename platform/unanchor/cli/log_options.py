"""The options shared by every command that reads a decision log."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unanchor.cli.console import warn
from unanchor.errors import UnanchorError

if TYPE_CHECKING:
    from unanchor.analysis.log import DecisionLog

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _column(flag: str, text: str) -> click.Option:
    return click.Option([flag], metavar="COLUMN", help=text)


def _columns(flag: str, text: str) -> click.Option:
    return click.Option(
        [flag],
        metavar="A,B",
        multiple=True,
        help=text,
        callback=lambda _context, _option, lists: tuple(
            name.strip() for names in lists for name in names.split(",")
        ),
    )


def _number(flag: str, text: str) -> click.Option:
    return click.Option([flag], type=float, metavar="N", help=text)


COLUMN_OPTIONS = [
    _column("--participant", "Who decided."),
    _columns("--sequence", "What tells one sitting of a participant from another."),
    _column("--position", "The order of decisions: a number or a time."),
    _column("--item", "What was judged."),
    _column("--decision", "0/1, yes/no, true/false, accept/reject, or a rating."),
    _column("--rating", "In place of --decision: a number on a scale."),
    _column("--choice", "In place of --decision: one of several labels."),
    _column("--truth", "The right answer, where it is known."),
    _column("--score", "An order-blind score; higher means yes."),
    _column("--condition", "The arm of the study."),
    _number("--yes-from", "A rating is a yes from N upwards."),
    _number("--yes-above", "A rating is a yes above N."),
    _number("--truth-from", "The truth is a rating, and positive from N upwards."),
    click.Option(
        ["--pause", "pause_minutes"],
        type=click.FloatRange(min=0),
        default=30,
        show_default=True,
        metavar="MINUTES",
        help="A longer gap between times starts a new sequence; 0 for never.",
    ),
    click.Option(
        ["--task"],
        type=click.Choice(["sequence", "evidence", "panel"]),
        help="The task of an export that has lost some of its columns.",
    ),
]
ITEM_OPTIONS = [
    click.Option(["--items"], type=_FILE, help="A table of items, to look up or compute scores."),
    _column("--items-id", "Its id column, if not named as in the log."),
    _columns("--text", "Score items from these columns of text."),
    _columns("--features", "Score items from these columns of numbers and categories."),
    click.Option(["--corpus"], type=_FILE, help="Train the text scorer on these other texts."),
]
MODE_OPTION = click.Option(
    ["--mode"],
    type=click.Choice(["live", "trial", "sandbox"]),
    default="live",
    show_default=True,
    help="For a study folder: real participants, your own trial runs, or a rehearsal.",
)


@dataclass(frozen=True)
class LogReader:
    options: dict[str, Any]
    command: str

    def read(self, path: Path) -> "DecisionLog":
        """Read a log file or a study folder, and print what was dropped or assumed."""
        from unanchor.analysis.log import ItemTable, LogColumns, read_log

        given = self.options
        columns = LogColumns(**{str(o.name): given[str(o.name)] for o in COLUMN_OPTIONS})
        items = None
        if any(given[str(option.name)] for option in ITEM_OPTIONS):
            if not given["items"]:
                raise click.UsageError("Name the table of items with --items.")
            items = ItemTable(
                source=given["items"],
                id=given["items_id"],
                text=given["text"],
                features=given["features"],
                corpus=given["corpus"],
            )
        if path.is_dir():
            _refuse_export_folder(path)
            from unanchor.results.analysis import read_study_log
            from unanchor.store.audit import record_look

            log = read_study_log(path, given["mode"], columns, items)
            record_look(path, "command", self.command, given["mode"])
        elif given["mode"] != "live":
            raise click.UsageError("--mode is for a study folder, and this is a file.")
        else:
            log = read_log(path, columns, items)
        for note in log.notes:
            warn(note)
        return log


def _refuse_export_folder(folder: Path) -> None:
    from unanchor.study.folder import SETTINGS_FILE

    logs = sorted(folder.glob("decisions.*"))
    if logs and not (folder / SETTINGS_FILE).exists():
        raise UnanchorError(f"{folder} is no study folder. For an export, name its log: {logs[0]}")


def log_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which receives them as one `log_reader`."""
    options = [*COLUMN_OPTIONS, *ITEM_OPTIONS, MODE_OPTION]

    @wraps(function)
    def with_reader(**arguments: Any) -> None:
        given = {str(option.name): arguments.pop(str(option.name)) for option in options}
        command = click.get_current_context().info_name or "analyze"
        function(log_reader=LogReader(given, command), **arguments)

    # Click collects a function's options here, last first.
    vars(with_reader).setdefault("__click_params__", []).extend(reversed(options))
    return with_reader
