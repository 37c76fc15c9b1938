"""The weights and source files that a study's orderings need."""

from unanchor.errors import UnanchorError
from unanchor.ordering import registry
from unanchor.study.folder import StudyFolder


def model_files(folder: StudyFolder) -> registry.ModelFiles:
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
