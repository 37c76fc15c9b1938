"""Writing a new study folder from a shipped template."""

import shutil
from pathlib import Path

from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion
from unanchor.study.folder import DEFAULT_EXAMPLE, EXAMPLES, SETTINGS_FILE, TEXTS

_GIT_IGNORE = """\
# Participants' data and the study's secrets
study.db*
invitations.csv
keep-out.json
pilot-decisions.csv
.unanchor/
"""
_BUILT_ON = {"warning": "rating"}
"""A template gets that one's files too, where it has none of its own."""


def make_empty_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UnanchorError(f"{path}: already exists and is not empty. Choose another folder.")
    path.mkdir(parents=True, exist_ok=True)
    (path / ".gitignore").write_text(_GIT_IGNORE)


def write_example(path: Path, example: str = DEFAULT_EXAMPLE) -> None:
    names = sorted(file.parent.name for file in EXAMPLES.glob(f"*/{SETTINGS_FILE}"))
    if example not in names:
        raise UnanchorError(f'There is no template "{example}". {suggestion(example, names)}')
    make_empty_folder(path)
    files = [EXAMPLES / DEFAULT_EXAMPLE / f"{name}.md" for name in TEXTS]
    for name in filter(None, (_BUILT_ON.get(example), example)):
        files += (EXAMPLES / name).glob("[!._]*.*")
    for file in files:
        shutil.copyfile(file, path / file.name)
