from pathlib import Path

import click

from unanchor.cli.console import out, study_argument


@click.command("check")
@study_argument
def command(folder: Path) -> None:
    """Report every problem in a study folder, or describe the study if there is none."""
    from unanchor.store.study_store import frozen_snapshot
    from unanchor.tasks.build import check_folder

    study, snapshot = check_folder(folder, frozen_snapshot)
    settings = study.settings
    shortest, longest = settings.items_per_participant
    each = f"{shortest} to {longest}" if shortest < longest else str(longest)
    known = [item.truth for item in snapshot.items if item.truth is not None]
    positive = f"{sum(known):,} positive of {len(known):,} with a truth" if known else "no truth"
    rows = {
        "Items": f"{len(snapshot.items):,} ({positive})",
        "Scorer": snapshot.provenance["scorer"]["summary"],
        "Conditions": ", ".join(settings.conditions),
        "Participants": f"{settings.participants:,}, making {each} decisions each",
        "Fingerprint": snapshot.fingerprint,
    }
    out.print(f"{settings.title}: no problems found.", style="bold green")
    for label, text in rows.items():
        out.print(f"  {label:<13}{text}")
    notes = list(snapshot.notes)
    if settings.participants % len(settings.conditions):
        notes.append("participants is not a multiple of the conditions, so one block is partial.")
    if (links := settings.recruitment.links) and not (folder / links).is_file():
        notes.append(f"recruitment.links names {links}, which is not there. `launch` needs it.")
    for note in notes:
        out.print(f"Note: {note}", style="yellow")
