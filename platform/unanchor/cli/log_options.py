"""The options shared by every command that reads a decision log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unanchor.cli.console import err, is_study, warn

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


def _repeated(flag: str, metavar: str, text: str) -> click.Option:
    return click.Option([flag], metavar=metavar, multiple=True, help=text)


COLUMN_OPTIONS = [
    _column("--participant", "Who decided. Without one, each file is one person."),
    _columns("--sequence", "What tells one sitting of a participant from another."),
    _column("--position", "The order of decisions: a number or a time."),
    click.Option(["--file-order"], is_flag=True, help="In place of --position: the rows' order."),
    _column("--item", "What was judged."),
    _column("--decision", "0/1, yes/no, true/false or accept/reject."),
    _column("--rating", "In place of --decision: a number on a scale."),
    _column("--choice", "In place of --decision: one of several labels."),
    _column("--truth", "The right answer, where it is known."),
    _column("--score", "An order-blind score; higher means yes."),
    _column("--condition", "The arm of the study."),
]
VALUE_OPTIONS = [
    click.Option(
        ["--from", "tool"],
        type=click.Choice(["qualtrics", "otree", "label-studio"], case_sensitive=False),
        metavar="TOOL",
        help="A wide or nested export: qualtrics, otree or label-studio.",
    ),
    _repeated("--where", "COLUMN=VALUE", "Only these rows; also COLUMN!=VALUE. May be repeated."),
    _repeated("--yes", "LABEL", "A label that means yes. May be repeated."),
    _repeated("--no", "LABEL", "A label that means no. Rows with other labels are left out."),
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
        metavar="TASK",
        help="Of an export that has lost some columns: sequence, evidence or panel.",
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
GROUPS: dict[str, Sequence[click.Parameter]] = {
    "Columns of the log (dots reach into JSON, as in response.Q0)": COLUMN_OPTIONS,
    "Rows and values of the log": VALUE_OPTIONS,
    "Truth and scores from a table of items": ITEM_OPTIONS,
}
log_argument = click.argument(
    "paths",
    metavar="LOG_OR_DIR...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)


class LogCommand(click.Command):
    """Lists a command's own options first, and then those for the log under their headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shared = [option for group in GROUPS.values() for option in group]
        own = [p for p in self.get_params(ctx) if isinstance(p, click.Option) and p not in shared]
        for heading, options in {"Options": own, **GROUPS}.items():
            with formatter.section(heading):
                formatter.write_dl([line for o in options if (line := o.get_help_record(ctx))])


@dataclass(frozen=True)
class LogReader:
    options: dict[str, Any]
    command: str

    def read(self, *paths: Path, needs_order: bool = True) -> "DecisionLog":
        """Read files, a folder of them or a study folder, and print how they were read."""
        from unanchor.analysis.log import ItemTable, LogColumns, read_log

        given = self.options
        names = [str(option.name) for option in COLUMN_OPTIONS + VALUE_OPTIONS]
        columns = LogColumns(**{name: given[name] for name in names}, needs_order=needs_order)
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
        if any(map(is_study, paths)):
            from unanchor.results.analysis import read_study_log
            from unanchor.store.audit import record_look

            if len(paths) > 1:
                raise click.UsageError(
                    "A study folder is read alone. To join studies, export them."
                )
            log = read_study_log(paths[0], given["mode"], columns, items)
            record_look(paths[0], "command", self.command, given["mode"])
        elif given["mode"] != "live":
            raise click.UsageError("--mode is for a study folder, and this is a file.")
        else:
            log = read_log(paths, columns, items)
        err.print("\n  ".join([f"Read {log.path}:", *log.account()]))
        for note in log.notes:
            warn(note)
        return log


def log_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a `LogCommand`, which receives them as one `log_reader`."""
    options = [MODE_OPTION, *COLUMN_OPTIONS, *VALUE_OPTIONS, *ITEM_OPTIONS]

    @wraps(function)
    def with_reader(**arguments: Any) -> None:
        given = {str(option.name): arguments.pop(str(option.name)) for option in options}
        command = click.get_current_context().info_name or "analyze"
        function(log_reader=LogReader(given, command), **arguments)

    # Click collects a function's options here, last first.
    vars(with_reader).setdefault("__click_params__", []).extend(reversed(options))
    return with_reader
