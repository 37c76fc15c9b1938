"""For the tasks whose conditions name orderings: their files, and their choice of an item."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from unanchor.errors import UnanchorError
from unanchor.ordering import registry
from unanchor.ordering.interface import History, Ordering, step_rng
from unanchor.ordering.unresponsive import RandomOrder
from unanchor.store.schema import FALLBACK
from unanchor.study.folder import StudyFolder
from unanchor.study.settings import Design
from unanchor.tasks.interface import Done, Step

_FAULT_LENGTH = 300


def model_files(folder: StudyFolder) -> registry.ModelFiles:
    """The weights and source files that a study's orderings need."""
    root, settings = folder.path, folder.settings
    names = list(dict.fromkeys(settings.orderings.values()))
    problems = [
        f"conditions: {cause}"
        for name in names
        for cause in registry.condition_problems(name, root, settings.items_per_participant[1])
    ]
    if not problems:
        models = registry.model_files(names, root)
        problems = settings.training.problems(models.details)
    if problems:
        raise UnanchorError(*map(folder.in_settings, problems))
    return models


class Chooser:
    def __init__(self, design: Design, scores: Mapping[str, float], ordering: Ordering) -> None:
        self._as_decision = lru_cache(1024)(design.response.as_decision)
        self._scores = scores
        self._ordering = ordering

    def choose(
        self, judged: Sequence[Done], remaining: Sequence[str], seed: int, position: int
    ) -> Step:
        """If the ordering fails, the item is drawn at random and the step says why."""
        given = self._history(judged), [self._scores[item] for item in remaining]
        try:
            choice = self._ordering.choose(*given, step_rng(seed, position))
            return Step("judge", remaining[choice.item], choice.probability, self._ordering.version)
        except Exception as error:
            # Refusing the answer instead would let through only those that the ordering can take.
            choice = RandomOrder().choose(*given, step_rng(seed, position))
            return Step(
                "judge", remaining[choice.item], choice.probability, FALLBACK, _describe(error)
            )

    def _history(self, judged: Sequence[Done]) -> History:
        """Where ratings become yes and no. Labels become 0, for orderings that ignore answers."""
        return History(
            [self._scores[step.item] for step in judged],
            [0 if step.answer is None else self._as_decision(step.answer) or 0 for step in judged],
        )


def _describe(error: Exception) -> str:
    """Short and printable, since a text that the database refused would take an answer with it."""
    text = str(error) if isinstance(error, UnanchorError) else repr(error)
    return "".join(each if each.isprintable() else " " for each in text[:_FAULT_LENGTH])
