"""Writing a study's preregistration: a document to deposit, and the record behind it."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from unanchor import __version__
from unanchor.analysis.account import SAMPLES, Plan
from unanchor.analysis.primary import OUTCOMES, describe_test
from unanchor.errors import UnanchorError
from unanchor.export.documents import render
from unanchor.recruitment.description import describe_offer
from unanchor.store import audit
from unanchor.store.log_rows import consented_ids
from unanchor.store.study_store import NotStarted, frozen_snapshot, open_store
from unanchor.study.folder import StudyFolder
from unanchor.study.preregistration import (
    RECORD_FILE,
    Preregistration,
    Terms,
    digest_of,
    read_preregistrations,
    write_preregistrations,
)
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.build import check_folder
from unanchor.tasks.description import describe_design, describe_exclusions
from unanchor.tasks.planning import make_plan


class Written(NamedTuple):
    version: Preregistration
    is_new: bool
    changes: list[str]
    """Since the version before."""
    consented: int
    """How many real participants there were already."""


def preregister(root: Path, *, amend: bool = False, **choices: Any) -> Written:
    """`choices` are fields of `Plan`. Those left out stay as in the last version, if any."""
    folder, snapshot = check_folder(root, frozen_snapshot)
    versions = read_preregistrations(root)
    consented, target = _progress(folder)
    draft = Preregistration(
        written_at=datetime.now(UTC),
        unanchor=__version__,
        plan=_plan(snapshot, (vars(versions[-1].plan) if versions else {}) | choices),
        terms=Terms.of(snapshot, target, folder.settings.recruitment),
        document=f"preregistration-{len(versions) + 1}.md" if versions else "preregistration.md",
    )
    changes = draft.changes_since(versions[-1]) if versions else []
    if versions and not changes:
        if not (path := root / versions[-1].document).exists():
            raise UnanchorError(
                f"{path}: is missing. Put it back; or, to start afresh, delete {RECORD_FILE} too."
            )
        return Written(versions[-1], False, [], consented)
    if versions and not amend:
        raise UnanchorError(
            f"{root} is preregistered already, and since then {'; '.join(changes)}. Undo that, or "
            "add --amend to write a further version beside the first."
        )
    if (path := root / draft.document).exists():
        raise UnanchorError(f"{path}: already exists, and is never replaced. Move it elsewhere.")

    text = _document(folder, snapshot, draft, changes, consented)
    draft.digest = digest_of(text)
    try:
        path.write_text(text, encoding="utf-8")
        write_preregistrations(root, [*versions, draft])
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    audit.record_preregistration(root, draft.document)
    return Written(draft, True, changes, consented)


def _plan(snapshot: Snapshot, given: dict[str, Any]) -> Plan:
    plan = make_plan(snapshot, given.get("primary"), given.get("condition"), given.get("reference"))
    return replace(
        plan,
        sample=given.get("sample", plan.sample),
        hypothesis=" ".join((given.get("hypothesis") or "").split()) or None,
    )


def _progress(folder: StudyFolder) -> tuple[int, int]:
    """How many real participants have consented, and how many are wanted."""
    wanted = folder.settings.participants
    with suppress(NotStarted), open_store(folder.path) as store, store.read() as connection:
        study = store.study()
        target = max(wanted, study.target) if study.frozen_at else wanted
        return len(consented_ids(connection, "live")), target
    return 0, wanted


def _document(
    folder: StudyFolder,
    snapshot: Snapshot,
    version: Preregistration,
    changes: list[str],
    consented: int,
) -> str:
    design, plan = snapshot.settings, version.plan
    rules = design.quality.model_dump(exclude={"exclude"}) if design.quality.exclude else {}
    return render(
        "preregistration.md",
        title=design.title,
        version=version,
        changes=changes,
        consented=consented,
        design=describe_design(snapshot),
        outcome=OUTCOMES[plan.primary],
        test=describe_test(plan, len(design.conditions)),
        sample=SAMPLES[plan.sample],
        exclusions=describe_exclusions(design),
        thresholds=rules,
        arms=len(design.conditions),
        offer=describe_offer(folder.settings.recruitment, screens=True),
        scorer=snapshot.provenance["scorer"]["summary"],
        models=snapshot.provenance["models"],
    )
