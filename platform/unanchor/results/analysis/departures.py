"""Where a study, as it ran, differs from its preregistration."""

from pathlib import Path

import pandas as pd

from unanchor import __version__
from unanchor.analysis.account import moment
from unanchor.spelling import count
from unanchor.study.preregistration import Preregistration, Terms, digest_of
from unanchor.tables.text import read_text


def version_in_force(versions: list[Preregistration], people: pd.DataFrame) -> Preregistration:
    """The last one written before anyone consented, or else the first."""
    in_time = [version for version in versions if not _consents_before(version, people)]
    return in_time[-1] if in_time else versions[0]


def departures_of_design(
    root: Path, versions: list[Preregistration], held: Preregistration, terms: Terms
) -> list[str]:
    found = []
    if changes := terms.changes_since(held.terms):
        found.append(f"The study is not as it was preregistered: {'; '.join(changes)}.")
    at = versions.index(held)
    for old, new in zip(versions[at:], versions[at + 1 :], strict=False):
        found.append(
            f"It was amended on {moment(new.written_at)}, after data collection began, so this "
            f"report keeps to the earlier plan. In the amendment, "
            f"{'; '.join(new.changes_since(old))}."
        )
    if not (document := root / held.document).is_file():
        found.append(f"{held.document} is missing from the study folder.")
    elif digest_of(read_text(document)) != held.digest:
        found.append(
            f"{held.document} was edited after it was written. This report keeps to the plan as "
            "it was recorded."
        )
    if held.unanchor != __version__:
        found.append(f"It names Unanchor {held.unanchor}, and this analysis is by {__version__}.")
    return found


def departures_of_conduct(
    held: Preregistration, people: pd.DataFrame, filled: int | None, early_looks: int
) -> list[str]:
    """`filled` is the number of places that were filled, or None while the study runs."""
    found, planned = [], held.terms.participants
    if before := _consents_before(held, people):
        found.append(f"It was written after {count(before, 'participant')} had consented.")
    if filled not in (None, planned):
        found.append(f"Recruitment ended with {filled:,} places filled, not {planned:,}.")
    if by_hand := int(people["exclusion_reason"].str.contains(r"(?:^|; )researcher:").sum()):
        found.append(f"A researcher excluded {count(by_hand, 'participant')}, by no rule.")
    if early_looks:
        found.append(
            f"The results were read {count(early_looks, 'time')} before the last answer came in."
        )
    return found


def _consents_before(version: Preregistration, people: pd.DataFrame) -> int:
    return int((people["consented_at"] < version.written_at).sum())
