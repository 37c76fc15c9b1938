"""A study folder: study.toml and the files beside it."""

import hashlib
from ast import literal_eval
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from unanchor.errors import UnanchorError
from unanchor.study.settings import Design, StudySettings
from unanchor.study.settings.reading import read_settings
from unanchor.tables.text import read_text

SETTINGS_FILE = "study.toml"
TEXTS = ("consent", "instructions", "debrief")
EXAMPLES = Path(str(files("unanchor.experiments"))) / "studies"
DEFAULT_EXAMPLE = "books"


def settings_path(root: Path) -> Path:
    path = root / SETTINGS_FILE
    if not path.is_file():
        raise UnanchorError(f"{root}: holds no {SETTINGS_FILE}. Make a study with `unanchor new`.")
    return path


def template_text(name: str) -> str:
    return read_text(EXAMPLES / DEFAULT_EXAMPLE / f"{name}.md")


def is_template(name: str, text: str) -> bool:
    return "This is a template." in text or text.split() == template_text(name).split()


def read_markdown(path: Path) -> str:
    if not (text := read_text(path)).strip():
        raise UnanchorError(f"{path}: is empty.")
    return text


def read_page_text(root: Path, name: str) -> str:
    """The Markdown of the consent, instructions or debrief; the template if there is no file."""
    # Windows and macOS would find Consent.md, so it must not be passed over elsewhere.
    for path in sorted(root.glob("*.[mM][dD]")):
        if path.stem.lower() == name:
            return read_markdown(path)
    return template_text(name)


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    settings: StudySettings

    @property
    def state_dir(self) -> Path:
        """Caches, which can be deleted at any time."""
        return self.path / ".unanchor"

    @property
    def models_dir(self) -> Path:
        return self.path / "models"

    def in_settings(self, problem: str) -> str:
        """A problem that begins with its key, with the file named before it."""
        return f"{self.path / SETTINGS_FILE}: {problem}"

    def sources(self, also: Iterable[str] = ()) -> dict[str, str]:
        """A digest of each key and file that the researcher supplied for the design.

        Defaults and shipped weights are left out, so an upgrade does not look like an edit.
        """
        settings = self.settings
        digests = {}
        given = settings.model_dump(mode="json", include={*Design.model_fields}, exclude_unset=True)
        for key, value in given.items():
            for inner, entry in value.items() if isinstance(value, dict) else [("", value)]:
                digests[f"{SETTINGS_FILE}: {key}.{inner}".rstrip(".")] = repr(entry)
        found = [*self.models_dir.glob("[!.]*"), *self.path.glob("*.[mM][dD]")]
        names = {
            settings.items.file,
            settings.scorer.train or "",
            settings.scorer.pilot or "",
            *(name.rpartition(":")[0] for name in settings.orderings.values()),
            *(condition.instructions or "" for condition in settings.condition.values()),
            *(
                path.relative_to(self.path).as_posix()
                for path in found
                if path.parent == self.models_dir or path.stem.lower() in TEXTS
            ),
            *also,
        }
        for name in names:
            if (self.path / name).is_file():
                with (self.path / name).open("rb") as file:
                    digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
        return digests

    def edits_since(self, sources: dict[str, str]) -> list[str]:
        """The keys and files that differ from `sources`. A file that is gone is no edit."""
        keys = {name for name in sources if name.startswith(f"{SETTINGS_FILE}: ")}
        now = self.sources(also=sources.keys() - keys)
        changed = [name for name in now.keys() | keys if now.get(name) != sources.get(name)]
        # Releases may write a table's keys in different orders.
        return sorted(
            name
            for name in changed
            if name not in keys & now.keys()
            or literal_eval(now[name]) != literal_eval(sources[name])
        )


def open_folder(path: Path) -> StudyFolder:
    settings, problems = read_settings(settings_path(path))
    if problems or not settings:
        raise UnanchorError(*problems)
    return StudyFolder(path, settings)
