"""What `train`, `simulate` and `power` share: the pilot, and which raters to simulate."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from itertools import count
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from unanchor.cli.console import err, warn
from unanchor.cli.log_options import LogReader
from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion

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


class Strength(NamedTuple):
    """What the raters' order effect is multiplied by."""

    overall: float
    by_condition: dict[str, float]

    def __str__(self) -> str:
        factors = [f"{self.overall:g}"] * (self.overall != 1)
        factors += [f"{factor:g} under {name}" for name, factor in self.by_condition.items()]
        return f", order effect times {', and '.join(factors)}" if factors else ""


def _read_strength(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Strength:
    parts = (text.rpartition("=") for text in given)
    factors = {
        name.strip(): Between(0, 10).convert(number, param, ctx) for name, _, number in parts
    }
    return Strength(factors.pop("", 1.0), factors)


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
        type=click.Choice(["contrast", "repeating", "mixed", "context", "drift", "none"]),
        help="Reference raters who reverse or repeat their answers, or do either; who contrast "
        "with the earlier items; who only drift; or who do none of these "
        "[default without a pilot: contrast, and context for ratings].",
    )
    strength = click.option(
        "--strength",
        multiple=True,
        callback=_read_strength,
        metavar="[CONDITION=]FACTOR",
        help="Multiply the raters' order effect by this, or only in that condition. Repeatable.",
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
    path: Path, raters: str | None, pilot: Path | None, allow_readers: bool = False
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
    declared = task_type(task := study.settings.task)
    if allow_readers and declared.own_outcome:
        return study, frozen_snapshot(study) or build_snapshot(study), pilot
    if not declared.uses_orderings:
        raise UnanchorError(
            f'{path}: simulated raters judge items in a row, and this study has task = "{task}".'
        )
    pilot = None if raters else pilot or configured_pilot(study)
    if pilot and study.settings.response.answer_kind.column == "decision":
        require_torch()
    return study, frozen_snapshot(study) or build_snapshot(study), pilot


def choose_crowd(
    snapshot: "Snapshot",
    raters: str | None,
    pilot: Path | None,
    strength: Strength,
    log_reader: LogReader,
) -> tuple["Crowd", str]:
    """The raters that the options ask for, and words for them."""
    from unanchor.study.settings.conditions import folded

    conditions = snapshot.settings.conditions
    factors = {folded(name): factor for name, factor in strength.by_condition.items()}
    for name in factors.keys() - conditions:
        advice = suggestion(name, conditions)
        raise UnanchorError(f'--strength: the study has no condition "{name}". {advice}')
    if pilot:
        crowd = _fitted_crowd(snapshot, pilot, log_reader)
        words = f"raters fitted to {pilot.resolve().name}"
    else:
        crowd, words = _reference_crowd(snapshot, raters, strength.overall)
    return replace(crowd.stronger(strength.overall), factors=factors), f"{words}{strength}"


def _reference_crowd(snapshot: "Snapshot", name: str | None, factor: float) -> tuple["Crowd", str]:
    from unanchor.simulation.reference import REFERENCE

    column = snapshot.settings.response.answer_kind.column
    name = name or ("context" if column == "rating" else "contrast")
    crowd = REFERENCE[name]
    if column == "choice" and (crowd.context_weight or crowd.drift.step):
        raise UnanchorError(f"--raters {name}: needs answers on a scale, and labels have none.")
    if crowd != crowd.stronger(0) and factor >= 1:
        warn(
            "Reference raters are anchored far more strongly than the real crowds that we know. "
            "Plan with --pilot LOG, or with a --strength below 1."
        )
    return crowd, f"reference raters ({name})"


def _fitted_crowd(snapshot: "Snapshot", pilot: Path, log_reader: LogReader) -> "Crowd":
    column = snapshot.settings.response.answer_kind.column
    if column == "choice":
        raise UnanchorError("Raters who give labels cannot be fitted to a pilot. Use --raters.")
    fit = _fit_to_ratings if column == "rating" else _fit_to_decisions
    crowd, found_effect = fit(snapshot, pilot, log_reader)
    if not found_effect:
        warn("The pilot shows no clear order effect, so the effect simulated here may be noise.")
    return crowd


def _fit_to_ratings(snapshot: "Snapshot", pilot: Path, reader: LogReader) -> tuple["Crowd", bool]:
    from unanchor.simulation.pilot_items import matches_by_accident
    from unanchor.simulation.rating_crowd import fit_rating_crowd

    if (log := reader.read(pilot)).answer != "rating":
        raise UnanchorError(f"{pilot}: the study asks for ratings. Name them with --rating.")
    if is_accident := matches_by_accident(snapshot, log.included().frame, log.answer):
        warn(f"{log.title}: its item ids are also the study's, but the items differ.")
    with err.status("Fitting raters to the pilot"):
        crowd = fit_rating_crowd(log, {} if is_accident else snapshot.scores)
    if crowd.score_fit is None and len(set(snapshot.scores.values())) > 1:
        warn(
            "The pilot's items are not the study's and have no --score, so the study's scores "
            "are taken to tell nothing, and no ordering can gain."
        )
    return crowd, crowd.found_effect


def _fit_to_decisions(snapshot: "Snapshot", pilot: Path, reader: LogReader) -> tuple["Crowd", bool]:
    from unanchor.training.held_out import compare_held_out
    from unanchor.training.rater_fit import fit_to_simulate, one_thread

    decisions = read_pilot(pilot, snapshot, reader)
    with err.status("Fitting raters to the pilot"), one_thread():
        fit = fit_to_simulate(decisions)
        held_out = compare_held_out(decisions, fit.form, lambda _done: None)
    return fit.crowd(decisions), held_out.found_effect


def unused_path(study: "StudyFolder", stem: str, suffix: str) -> Path:
    folder = study.path / "simulations"
    return next(
        folder / f"{stem}-{n}{suffix}" for n in count(1) if not any(folder.glob(f"{stem}-{n}.*"))
    )
