"""A study's own ordering class, written "my_file.py:MyClass" among the conditions."""

import hashlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import index
from pathlib import Path
from types import ModuleType

import numpy as np

from unanchor.errors import UnanchorError
from unanchor.ordering.interface import Choice, History
from unanchor.spelling import suggestion


def is_custom(name: str) -> bool:
    return ":" in name or name.endswith(".py")


def source_file(name: str, root: Path) -> Path:
    file, _, class_name = name.rpartition(":")
    if not file.endswith(".py") or not class_name.isidentifier():
        raise UnanchorError(f'"{name}": write your own ordering as "my_file.py:MyClass".')
    path = root / file
    if not path.resolve().is_relative_to(root.resolve()):
        raise UnanchorError(f'"{name}": the file must be inside the study folder.')
    if not path.is_file():
        raise UnanchorError(f'"{name}": there is no file {path}.')
    return path


def file_of(name: str) -> str:
    return name.rpartition(":")[0]


def version_of(name: str, source: bytes) -> str:
    return f"{name.rpartition(':')[2]}-{hashlib.sha256(source).hexdigest()[:12]}"


class CustomOrdering:
    """Runs the class from its source, in this process, and checks every choice."""

    def __init__(self, name: str, source: bytes) -> None:
        self.name = name
        self._file, _, class_name = name.rpartition(":")
        self.version = version_of(name, source)
        module = ModuleType(f"unanchor_custom_{self.version.replace('-', '_')}")
        sys.modules[module.__name__] = module  # Dataclasses look their module up by name.
        with self._explaining_errors():
            exec(compile(source, self._file, "exec"), vars(module))
        classes = [key for key, value in vars(module).items() if hasattr(value, "choose")]
        if class_name not in classes:
            hint = suggestion(class_name, classes) if classes else ""
            raise UnanchorError(
                f'"{name}": {self._file} has no class {class_name} with a method '
                f"choose(history, remaining, rng). {hint}".strip()
            )
        with self._explaining_errors():
            self._rule = getattr(module, class_name)()

    def choose(
        self, history: History, remaining: Sequence[float], rng: np.random.Generator
    ) -> Choice:
        # Copies, so that a class that sorts or pops its arguments cannot disturb the caller.
        history = History(list(history.scores), list(history.decisions))
        with self._explaining_errors():
            result = self._rule.choose(history, list(remaining), rng)
        try:
            item, probability = result
            choice = Choice(index(item), float(probability))
        except (TypeError, ValueError):
            raise UnanchorError(
                f'"{self.name}": choose must return (index, probability), not {result!r}.'
            ) from None
        if not 0 <= choice.item < len(remaining):
            raise UnanchorError(
                f'"{self.name}": chose index {choice.item} among {len(remaining)} remaining items.'
            )
        if not 0 < choice.probability <= 1:
            raise UnanchorError(
                f'"{self.name}": a probability must be above 0 and at most 1, not {probability}.'
            )
        return choice

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == self._file]
            place = f"{self._file}, line {lines[-1]}: " if lines else ""
            raise UnanchorError(f'"{self.name}": {place}{type(error).__name__}: {error}') from error
