"""`unanchor train`"""

from pathlib import Path

import click

from unanchor.cli.console import out, study_argument, warn
from unanchor.cli.crowd_options import pilot_option, read_pilot, require_torch, seed_option
from unanchor.cli.log_options import LogCommand, LogReader, log_options
from unanchor.cli.progress import progress_bars


@click.command(cls=LogCommand)
@study_argument
@pilot_option
@seed_option
@log_options
def command(folder: Path, pilot: Path | None, seed: int, log_reader: LogReader) -> None:
    """Fit the scorer. With a pilot, also fit the rater model and the learned conditions.

    The column options describe the pilot log.
    """
    from unanchor.ordering.registry import LEARNED, model_files
    from unanchor.store.study_store import refuse_if_frozen
    from unanchor.study.folder import open_folder
    from unanchor.study.model_files import save_models
    from unanchor.tasks.registry import task_type
    from unanchor.training import study_models

    study = open_folder(folder)
    task = task_type(study.settings.task)
    refuse_if_frozen(study)
    pilot = pilot or study_models.configured_pilot(study)
    if pilot and not task.fit_to_pilot:
        require_torch()
    snapshot = study_models.snapshot_to_train_on(study)
    out.print(f"Scorer: {snapshot.provenance['scorer']['summary']}")
    if not pilot:
        out.print("No pilot was given, so nothing else was trained.")
        for note in model_files(study.settings.orderings.values(), folder).notes:
            warn(note)
        return
    if task.fit_to_pilot:
        out.print("\n".join(task.fit_to_pilot(study, snapshot, log_reader.read(pilot))))
        return

    from unanchor.training.findings import describe_crowd
    from unanchor.training.orderings import train_orderings

    crowd, settings = read_pilot(pilot, snapshot, log_reader), study.settings
    with progress_bars() as progress:
        trained = train_orderings(
            crowd,
            study_models.example_lists(snapshot, seed),
            [name for name in dict.fromkeys(settings.orderings.values()) if name in LEARNED],
            objective=settings.training.objective,
            seed=seed,
            effort=settings.training.effort,
            progress=progress,
        )
    out.print("\n".join(describe_crowd(trained)))
    if not trained.orderings:
        out.print(f"Nothing was saved, because no condition is one of {', '.join(LEARNED)}.")
        return
    refuse_if_frozen(study)  # Someone may have consented in the meantime.
    kept = save_models(study.models_dir, trained.files(pilot=pilot.resolve().name))
    out.print(f"Saved {', '.join(trained.orderings)} to {study.models_dir}.")
    if kept:
        out.print(f"The earlier weights are in {kept}.")
    if trained.held_out.found_effect:
        out.print(f"See what they would gain: unanchor simulate {folder} --pilot {pilot}")
    if settings.training.objective == "accuracy":
        warn("Training for accuracy can steer people towards the scorer's view.")
