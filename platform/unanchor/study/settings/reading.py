"""Reading study.toml, with every problem named by file and key."""

import tomllib
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion
from unanchor.study.settings import StudySettings
from unanchor.study.settings.conditions import Condition
from unanchor.study.wording import wording_problems
from unanchor.tables.text import read_text

Location = tuple[int | str, ...]

# These take the place of required keys that are wrong, so that checking can go on to the files.
_STAND_INS: dict[str, Any] = {
    "title": "-",
    "question": "-",
    "conditions": ["random"],
    "participants": 1,
    "items_per_participant": 1,
}


def read_settings(path: Path) -> tuple[StudySettings | None, list[str]]:
    """The problems in the file, and settings made of whatever in it is sound.

    With problems, the settings are good only for finding further problems.
    """
    try:
        # A frozen study must open whatever its code page, which building a snapshot checks.
        document = _lower_keys(tomllib.loads(read_text(path, checked=False)), path)
    except tomllib.TOMLDecodeError as error:
        return None, [f"{path}: not valid TOML: {error}"]

    problems = []
    settings: StudySettings | None
    try:
        settings = StudySettings.model_validate(document)
    except ValidationError as invalid:
        problems = [_describe(path, error) for error in invalid.errors()]
        settings = _without(document, [error["loc"] for error in invalid.errors()])
    if settings:
        problems += [f"{path}: {problem}" for problem in wording_problems(settings.wording)]
    return settings, problems


def _lower_keys(value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [_lower_keys(entry, path) for entry in value]
    if not isinstance(value, dict):
        return value
    table = {}
    for key, entry in value.items():
        if (lowered := key.strip().lower()) in table:
            raise UnanchorError(f"{path}: {lowered}: given twice, in different letter case.")
        table[lowered] = _lower_keys(entry, path)
    return table


def _without(document: dict[str, Any], locations: list[Location]) -> StudySettings | None:
    for key, *inner in locations:
        if key == "response":  # with another kind of answer, a sound truth would seem wrong
            return None
        section = document.get(str(key))
        if len(inner) > 1 and key == "condition" and isinstance(section, dict):
            section = section.get(inner.pop(0))
        if inner and isinstance(section, dict):
            section.pop(inner[0], None)
        else:
            document.pop(str(key), None)
    wrong = {str(key) for key, *_ in locations}
    stand_ins = {key: value for key, value in _STAND_INS.items() if key in wrong}
    try:
        return StudySettings.model_validate(stand_ins | document)
    except ValidationError:
        return None


def _describe(path: Path, error: ErrorDetails) -> str:
    location = error["loc"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location)
    if error["type"] == "extra_forbidden":
        cause = f"unknown key. {_offer_key(location)}"
    elif error["type"] == "missing":
        cause = "this key is required."
    elif error["type"] == "value_error":
        cause = f"{error['msg'].removeprefix('Value error, ').rstrip('.')}."
    elif error["type"] in ("model_type", "dict_type"):
        cause = "should be a table of keys, under a [heading]."
    else:
        cause = f"{error['msg'].removeprefix('Input ')}, not {error['input']!r:.60}."
    return f"{path}: {key[1:]}: {cause}"


def _offer_key(location: Location) -> str:
    *tables, typed = (part for part in location if isinstance(part, str))
    model: type[BaseModel] = StudySettings
    for table in tables[:1] if tables[:1] == ["condition"] else tables:  # then comes its name
        annotation: Any = model.model_fields[table].annotation
        model = (annotation, *get_args(annotation))[-1]
    if tables and typed in StudySettings.model_fields:
        return "It belongs at the top of the file, above the first [heading]."
    for table, field in StudySettings.model_fields.items():
        if typed in getattr(field.annotation, "model_fields", ()):
            return f"It belongs under [{table}]."
    if typed in Condition.model_fields:
        return "It belongs under [condition.NAME]."
    return suggestion(typed, model.model_fields)
