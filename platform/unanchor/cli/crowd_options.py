"""What `train`, `simulate` and `power` share: the pilot, and which raters to simulate."""

from collections.abc import Callable
from importlib import import_module
from itertools import count
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unanchor.cli.console import err, warn
from unanchor.cli.log_options import LogReader
from unanchor.errors import UnanchorError

if TYPE_CHECKING:
    from unanchor.simulation.crowds import Crowd
    from unanchor.study.folder import StudyFolder
    from unanchor.study.snapshot import Snapshot
    from unanchor.training.sequences import Pilot


class Between(click.FloatRange):
    """Click's own range lets "nan" through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


pilot_option = click.option(
    "--pilot",
    metavar="LOG",
    type=click.Path(exists=True, path_type=Path),
    help="A decision log or study folder from your crowd [default: training.pilot].",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    default=0,
    help="The same seed gives the same result [default: 0].",
)


def crowd_options(function: Callable[..., None]) -> Callable[..., None]:
    raters = click.option(
        "--raters",
        type=click.Choice(["contrast", "repeating", "mixed", "none"]),
        help="Reference raters with this order effect [default without a pilot: contrast].",
    )
    strength = click.option(
        "--strength",
        type=Between(0, 10),
        default=1.0,
        metavar="FACTOR",
        help="Multiply the raters' order effect by this.",
    )
    return raters(pilot_option(strength(seed_option(function))))


def require_torch() -> None:
    """Say how to install it, if it is missing, before any slow work."""
    import_module("unanchor.training.pytorch")


def read_pilot(path: Path, snapshot: "Snapshot", log_reader: LogReader) -> "Pilot":
    from unanchor.training.pilot_scores import pilot_for

    pilot, notes = pilot_for(snapshot, log_reader.read(path))
    for note in notes:
        warn(note)
    return pilot


def open_for_simulation(
    path: Path, raters: str | None, pilot: Path | None
) -> tuple["StudyFolder", "Snapshot", Path | None]:
    """The study, and the pilot that its raters are to be fitted to, if any."""
    from unanchor.store.study_store import frozen_snapshot
    from unanchor.study.folder import open_folder
    from unanchor.tasks.build import build_snapshot
    from unanchor.tasks.registry import task_type
    from unanchor.training.study_models import configured_pilot

    if raters and pilot:
        raise click.UsageError("Give --raters or --pilot, not both.")
    study = open_folder(path)
    if not task_type(task := study.settings.task).uses_orderings:
        raise UnanchorError(
            f'{path}: simulated raters judge items in a row, and this study has task = "{task}".'
        )
    if pilot := None if raters else pilot or configured_pilot(study):
        require_torch()
    return study, frozen_snapshot(study) or build_snapshot(study), pilot


def choose_crowd(
    snapshot: "Snapshot",
    raters: str | None,
    pilot: Path | None,
    strength: float,
    log_reader: LogReader,
) -> tuple["Crowd", str]:
    """The raters that the options ask for, and words for them."""
    from unanchor.simulation.reference import REFERENCE

    scaled = f", order effect times {strength:g}" if strength != 1 else ""
    if not pilot:
        name = raters or "contrast"
        if name != "none" and strength >= 1:
            warn(
                "Reference raters are anchored far more strongly than the paper's real crowd. "
                "Plan with --pilot LOG, or with a --strength below 1."
            )
        return REFERENCE[name].stronger(strength), f"reference raters ({name}){scaled}"

    from unanchor.training.findings import NO_EFFECT
    from unanchor.training.held_out import compare_held_out
    from unanchor.training.rater_fit import fit_to_simulate, one_thread

    decisions = read_pilot(pilot, snapshot, log_reader)
    with err.status("Fitting raters to the pilot"), one_thread():
        fit = fit_to_simulate(decisions)
        held_out = compare_held_out(decisions, fit.form, lambda _done: None)
    if not held_out.found_effect:
        warn(f"{NO_EFFECT} The effect simulated here may be noise.")
    crowd = fit.crowd(decisions).stronger(strength)
    return crowd, f"raters fitted to {pilot.resolve().name}{scaled}"


def unused_path(study: "StudyFolder", stem: str, suffix: str) -> Path:
    folder = study.path / "simulations"
    return next(
        folder / f"{stem}-{n}{suffix}" for n in count(1) if not any(folder.glob(f"{stem}-{n}.*"))
    )
