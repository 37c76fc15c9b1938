"""Telling the researcher that an ordering failed, and replacing it in a frozen study."""

import time
from datetime import UTC, datetime

from unanchor.errors import UnanchorError
from unanchor.spelling import count
from unanchor.store.database import Connection
from unanchor.store.orderings import add_replacement, read_faults, read_replacements
from unanchor.store.schema import FALLBACK, Mode
from unanchor.store.study_store import Store, record_action
from unanchor.study.folder import StudyFolder
from unanchor.study.snapshot import Replacement, Snapshot

MAX_REASON = 500


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


def ordering_notes(connection: Connection, mode: Mode) -> list[str]:
    """Every way in which items were not chosen as the study first laid down."""
    notes = [
        f"In the condition {faults.condition}, the ordering failed "
        f"{count(faults.choices, 'time')} for {count(faults.people, 'person', 'people')}"
        f", last on {_moment(faults.last_at)}. No answer was lost. Each time the next item was "
        f'drawn at random, and its ordering_version is "{FALLBACK}". '
        f"The last cause: {faults.last_cause}"
        for faults in read_faults(connection, mode)
    ]
    return notes + [
        f"The ordering {each.ordering} was replaced on {_moment(each.at)}, after the study froze. "
        f"The ordering_version column tells the versions apart. The reason given: {each.reason}"
        for each in read_replacements(connection)
    ]


def ordering_warnings(connection: Connection, mode: Mode) -> list[str]:
    """As `ordering_notes`, and what to do about faults that came after the last replacement."""
    mended_at = max((each.at for each in read_replacements(connection)), default=0)
    is_broken = any(faults.last_at > mended_at for faults in read_faults(connection, mode))
    advice = "Correct the ordering's file. In a frozen study, `unanchor mend` then puts it in."
    return ordering_notes(connection, mode) + [advice] * is_broken


def own_ordering_problems(snapshot: Snapshot) -> list[str]:
    """Try a snapshot's own copy of each class, whatever has become of the file."""
    from unanchor.ordering.registry import custom_problems

    design = snapshot.settings
    return [
        problem
        for name in dict.fromkeys(design.orderings.values())
        for problem in custom_problems(name, snapshot.models, design.items_per_participant[1])
    ]


def replace_orderings(store: Store, folder: StudyFolder, reason: str, actor: str) -> list[str]:
    """Put the folder's edited classes into its frozen study. Returns what was recorded."""
    from unanchor.ordering.custom import is_custom, source_file, version_of

    if not 0 < len(reason := reason.strip()) <= MAX_REASON or not reason.isprintable():
        raise UnanchorError(f"--reason: give one line of up to {MAX_REASON} characters.")
    store.identity.require_home()
    if not store.study().frozen_at:
        raise UnanchorError(
            f"{folder.path}: is not frozen, so edits take effect when it is served again."
        )
    frozen, now = store.snapshot(), time.time()
    edited = [
        Replacement(name, source, reason, now)
        for name in filter(is_custom, dict.fromkeys(frozen.settings.orderings.values()))
        if (source := source_file(name, folder.path).read_bytes()) != frozen.models[name]
    ]
    if not edited:
        raise UnanchorError(f"{folder.path}: no ordering of your own differs from its frozen copy.")
    if problems := own_ordering_problems(frozen.with_replacements(edited)):
        raise UnanchorError(*problems, "Nothing was replaced.")
    changes = [
        f"{name}: {version_of(name, frozen.models[name])} is now {version_of(name, source)}"
        for name, source, *_ in edited
    ]
    with store.exclusive() as connection:
        if read_replacements(connection, len(frozen.replacements)):
            raise UnanchorError(f"{folder.path}: an ordering was replaced just now. Try again.")
        for replacement, change in zip(edited, changes, strict=True):
            add_replacement(connection, replacement._replace(at=time.time()))
            record_action(connection, actor, "replace ordering", f"{change}. {reason}")
    return changes
