from pathlib import Path
from typing import TYPE_CHECKING

import click

from unanchor.cli.console import out, study_argument

if TYPE_CHECKING:
    from unanchor.study.folder import StudyFolder
    from unanchor.study.snapshot import Snapshot


def _frozen_and_tried(folder: "StudyFolder") -> "Snapshot | None":
    from unanchor.errors import UnanchorError
    from unanchor.oversight.orderings import own_ordering_problems
    from unanchor.tasks.publishing import snapshot_to_serve

    if (snapshot := snapshot_to_serve(folder)) and (problems := own_ordering_problems(snapshot)):
        advice = "That is the frozen copy. Correct the file, then run `unanchor mend`."
        raise UnanchorError(*problems, advice)
    return snapshot


@click.command("check")
@study_argument
def command(folder: Path) -> None:
    """Report every problem in a study folder, or describe the study if there is none."""
    from unanchor.study.description import describe_answer, describe_condition, describe_set_aside
    from unanchor.study.preregistration import Terms, notes_on_changes
    from unanchor.tasks.build import check_folder
    from unanchor.tasks.registry import task_type

    study, snapshot = check_folder(folder, _frozen_and_tried)
    settings = study.settings
    shortest, longest = settings.items_per_participant
    each = f"{shortest} to {longest}" if shortest < longest else str(longest)
    known = [settings.is_positive(item.truth) for item in snapshot.items if item.truth is not None]
    positive = f"{len(known):,} with a truth" if known else "no truth"
    if known and None not in known:
        positive = f"{known.count(1):,} positive of {positive}"
    besides = f", besides {others}" if (others := describe_set_aside(settings)) else ""
    rows = {
        "Items": f"{len(snapshot.items):,} ({positive})",
        "Answer": describe_answer(settings),
        "Scorer": snapshot.provenance["scorer"]["summary"],
        "Conditions": ", ".join(settings.conditions),
        "Participants": f"{settings.participants:,}, making {each} decisions each{besides}",
        "Fingerprint": snapshot.fingerprint,
    }
    if describe_sharing := task_type(settings.task).describe_sharing:
        rows["Participants"] = (
            f"{settings.participants or 'Any number'}. {describe_sharing(settings)}"
        )
    out.print(f"{settings.title}: no problems found.", style="bold green")
    for label, text in rows.items():
        out.print(f"  {label:<13}{text}")
    for name, ordering in settings.orderings.items():
        if name.lower() in settings.condition:
            differences = [f"ordering {ordering}", *describe_condition(settings, name)]
            out.print(f"  Condition {name}: {'; '.join(differences)}")
    notes = list(snapshot.notes)
    if settings.participants % len(settings.conditions):
        notes.append("participants is not a multiple of the conditions, so one block is partial.")
    if (links := settings.recruitment.links) and not (folder / links).is_file():
        notes.append(f"recruitment.links names {links}, which is not there. `launch` needs it.")
    notes += notes_on_changes(
        folder, Terms.of(snapshot, settings.participants, settings.recruitment)
    )
    for note in notes:
        out.print(f"Note: {note}", style="yellow")
