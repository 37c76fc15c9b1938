"""The `unanchor` command. A command's module is imported only when that command runs."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from unanchor import __version__
from unanchor.errors import UnanchorError

# Each name is a module of this package that defines `command`.
COMMANDS = {
    "Build a study": {
        "demo": "Serve an example study and open it in the browser.",
        "new": "Write a study folder that runs as it is.",
        "check": "Report every problem in a study folder.",
        "train": "Fit the scorer, and the orderings to a pilot log.",
        "simulate": "Run the conditions on simulated raters.",
        "power": "Estimate how many participants are needed, and the cost.",
        "preregister": "Write the design and the analysis plan as a document.",
    },
    "Run it": {
        "serve": "Serve a study to participants, with its dashboard.",
        "launch": "Recruit through Prolific, MTurk or links.",
        "status": "Compare the service's records with the study's.",
        "pause": "Stop new arrivals for now.",
        "resume": "Let new arrivals in again.",
        "extend": "Add places.",
        "stop": "End recruitment; people already working can finish.",
        "mend": "Put a corrected ordering into a frozen study, on record.",
        "pay": "Approve work and pay bonuses.",
        "sandbox": "Serve a local stand-in for Prolific and MTurk.",
        "backup": "Copy a study consistently, even while it runs.",
        "restore": "Make a study folder from a backup.",
        "unfreeze": "Undo your own tries of the open link.",
        "claim": "Say whether a copied folder is the study moved, or a new one.",
        "erase": "Erase one person's data, or all recruiter ids.",
    },
    "Learn from it": {
        "export": "Write the decisions and participants as tables.",
        "analyze": "Measure accuracy and order effects in a study or any log.",
        "rank": "Estimate each item fairly from a few raters' answers.",
        "adjust": "Flag and adjust decisions that are likely to be wrong.",
        "select": "Choose and order evidence for a single decision.",
    },
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"unanchor.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(11), text) for name, text in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UnanchorError as error:
            problems = error.problems
        except BrokenPipeError:
            raise
        except OSError as error:
            problems = (f"{error.filename}: {error.strerror}" if error.filename else str(error),)
        from unanchor.cli.console import harmless

        for problem in map(harmless, problems):
            click.echo(f"{click.style('Error:', fg='red', bold=True)} {problem}", err=True)
        raise click.exceptions.Exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="unanchor")
def main() -> None:
    """Run, and learn from, studies of people who judge items one after another."""
    if isinstance(sys.stdout, TextIOWrapper):
        # On Windows a pipe gets a code page, which cannot hold every user's text.
        sys.stdout.reconfigure(errors="replace")
