"""The record of a study's preregistration and its amendments, kept beside study.toml."""

import hashlib
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError, field_validator

from unanchor.analysis.account import Plan
from unanchor.analysis.primary import OUTCOMES
from unanchor.errors import UnanchorError
from unanchor.study.folder import SETTINGS_FILE
from unanchor.study.settings.recruitment import RecruitmentSettings
from unanchor.study.snapshot import Snapshot

RECORD_FILE = "preregistration.json"
MOST_CHANGES_LISTED = 12
_WHO_TAKES_PART = {"reward", "bonus", "countries", "approval_above", "approved_at_least"}
_KEY = f"{SETTINGS_FILE}: "


class Terms(BaseModel):
    """The study as it is, or as it was meant to be."""

    fingerprint: str
    participants: int
    sources: dict[str, str]
    """As in the snapshot, with the keys of [recruitment] that bear on who takes part."""

    @classmethod
    def of(cls, snapshot: Snapshot, participants: int, offer: RecruitmentSettings) -> "Terms":
        keys = offer.model_dump(include=_WHO_TAKES_PART, exclude_defaults=True)
        # By value, so that "1.5" and "1.50" are the same reward.
        offered = {
            f"{_KEY}recruitment.{key}": str(value if isinstance(value, list) else _plain(value))
            for key, value in keys.items()
        }
        sources = snapshot.sources | offered
        return cls(fingerprint=snapshot.fingerprint, participants=participants, sources=sources)

    def changes_since(self, old: "Terms") -> list[str]:
        names = sorted(old.sources.keys() | self.sources.keys())
        changes = [
            _change(name, old.sources.get(name), self.sources.get(name))
            for name in names
            if old.sources.get(name) != self.sources.get(name)
        ]
        if (more := len(changes) - MOST_CHANGES_LISTED) > 1:
            changes[-more:] = [f"{more:,} more keys and files changed"]
        if self.participants != old.participants:
            changes.append(f"participants was {old.participants:,} and is {self.participants:,}")
        if self.fingerprint != old.fingerprint:
            changes.append(f"the fingerprint was {old.fingerprint} and is {self.fingerprint}")
        return changes


class Preregistration(BaseModel):
    """One version. An amendment is a further version, and never replaces an earlier one."""

    written_at: AwareDatetime
    unanchor: str
    plan: Plan
    terms: Terms
    document: str
    """Its file's name."""
    digest: str = ""
    """Of the document as it was written."""

    @field_validator("plan")
    @classmethod
    def _has_a_known_outcome(cls, plan: Plan) -> Plan:
        if plan.primary not in OUTCOMES:
            raise ValueError(f'there is no outcome "{plan.primary}"')
        return plan

    @field_validator("document")
    @classmethod
    def _lies_in_the_folder(cls, name: str) -> str:
        if Path(name).name != name or not name.endswith(".md"):
            raise ValueError("should be the name of a Markdown file")
        return name

    def changes_since(self, old: "Preregistration") -> list[str]:
        before, now = vars(old.plan), vars(self.plan)
        plan = [
            f"{key} was {_quoted(before[key])} and is {_quoted(now[key])}"
            for key in now
            if now[key] != before[key]
        ]
        return plan + self.terms.changes_since(old.terms)


_VERSIONS = TypeAdapter(list[Preregistration])


def read_preregistrations(root: Path) -> list[Preregistration]:
    """Oldest first; empty if the study has none."""
    path = root / RECORD_FILE
    if not path.exists():
        return []
    try:
        return _VERSIONS.validate_json(path.read_bytes())
    except ValidationError as invalid:
        cause = invalid.errors()[0]["msg"]
        raise UnanchorError(
            f"{path}: is damaged ({cause}). Put back the file that `unanchor preregister` wrote."
        ) from None


def notes_on_changes(root: Path, terms: Terms) -> list[str]:
    """A warning, while there is time, that the study is no longer as it was preregistered."""
    versions = read_preregistrations(root)
    if not versions or not (changes := terms.changes_since(versions[-1].terms)):
        return []
    return [
        f"Since {versions[-1].document} was written, {'; '.join(changes)}. Undo that, or run "
        f"`unanchor preregister {root} --amend`; otherwise the report names it as a departure."
    ]


def write_preregistrations(root: Path, versions: list[Preregistration]) -> None:
    draft = root / f".{RECORD_FILE}.part"
    draft.write_bytes(_VERSIONS.dump_json(versions, indent=2) + b"\n")
    draft.replace(root / RECORD_FILE)


def digest_of(document: str) -> str:
    """Blind to line endings and wrapping, which editors and version control change unasked."""
    return hashlib.sha256(" ".join(document.split()).encode()).hexdigest()


def _plain(number: object) -> str:
    return "none" if number is None else f"{float(str(number)):g}"


def _quoted(value: str | None) -> str:
    return "not set" if value is None else f"“{value}”"


def _change(name: str, old: str | None, new: str | None) -> str:
    if name.startswith(_KEY):
        return f"{name.removeprefix(_KEY)} was {old or 'not set'} and is {new or 'not set'}"
    return f"{name} was {'added' if old is None else 'removed' if new is None else 'changed'}"
