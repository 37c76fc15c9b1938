"""From a study folder to a snapshot, collecting every problem on the way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from unanchor import __version__
from unanchor.errors import UnanchorError
from unanchor.study.folder import (
    TEXTS,
    StudyFolder,
    is_template,
    read_markdown,
    read_page_text,
    settings_path,
)
from unanchor.study.items import load_study_items
from unanchor.study.keep_out import read_keep_out
from unanchor.study.scores import score_items
from unanchor.study.settings.reading import read_settings
from unanchor.study.snapshot import Snapshot, instructions_key
from unanchor.study.wording import WORDING
from unanchor.tables.text import read_text
from unanchor.tasks.conditions import find_orders
from unanchor.tasks.registry import TASK_TYPES, task_type


@contextmanager
def _collect(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except UnanchorError as error:
        problems.extend(error.problems)


def check_folder(
    path: Path, find_frozen: Callable[[StudyFolder], Snapshot | None] = lambda _folder: None
) -> tuple[StudyFolder, Snapshot]:
    """Build a study, looking past mistakes in study.toml to those in the other files."""
    settings, problems = read_settings(settings_path(path))
    if settings:
        folder = StudyFolder(path, settings)
        with _collect(problems):
            snapshot = (None if problems else find_frozen(folder)) or build_snapshot(folder)
    if problems:
        raise UnanchorError(*problems)
    return folder, snapshot


def build_snapshot(folder: StudyFolder) -> Snapshot:
    root, settings = folder.path, folder.settings
    try:
        task = task_type(settings.task)
    except UnanchorError as error:
        raise UnanchorError(folder.in_settings(f"task: {error}")) from None
    problems: list[str] = []
    given = settings.model_fields_set
    by_key = [f"{key}: this key is required." for key in task.required_keys if key not in given]
    design = task.with_defaults(settings.design)

    with _collect(problems):
        read_text(settings_path(root))  # Refuses a code page that would show garbled.
    texts = {}
    for name in TEXTS:
        with _collect(problems):
            texts[name] = read_page_text(root, name)
    with _collect(problems):
        read_keep_out(root)
    for name in settings.conditions:
        if file := settings.condition_named(name).instructions:
            try:
                texts[instructions_key(name)] = read_markdown(root / file)
            except UnanchorError as error:
                by_key.append(f"condition.{name}.instructions: {error}")
    orders, wrong = find_orders(settings, task)
    by_key += wrong
    with _collect(problems):
        known = settings.model_copy(update=dict(design) | {"conditions": list(orders)})
        models = task.model_files(replace(folder, settings=known))
    with _collect(problems):
        item_set = load_study_items(root, settings)
        by_key += task.design_problems(settings, item_set.items)
        scores = score_items(
            root,
            settings.items_with_threshold,
            settings.scorer,
            item_set,
            cache_dir=folder.state_dir,
            yes_from=settings.response.yes_from,
        )
        if scores.details["kind"] == "none":
            by_key += [
                f'conditions: "{name}" needs scores. {scores.notes[-1]}'
                for name, order in orders.items()
                if order.needs_scores
            ]
    if problems or by_key:
        raise UnanchorError(*map(folder.in_settings, by_key), *problems)

    notes = [*item_set.notes, *scores.notes, *models.notes]
    others = {key for name in TASK_TYPES for key in task_type(name).own_keys} - task.own_keys
    if unused := sorted(others & given):
        notes.append(f'With task = "{settings.task}", nothing reads {", ".join(unused)}.')
    if is_template("consent", texts["consent"]):
        notes.append("The consent text is still the template. Write your own in consent.md.")
    items = item_set.items
    images = [item.image for item in items if item.image]
    sources = folder.sources(also=images)
    return Snapshot.of(
        settings=design,
        texts=texts,
        wording=WORDING | settings.wording,
        items=items,
        scores={item.id: score for item, score in zip(items, scores.log_odds, strict=True)},
        models=models.files,
        images={path: sources[path] for path in images},
        provenance={
            "version": __version__,
            "scorer": scores.details | {"summary": scores.summary},
            "models": models.details,
        },
        notes=notes,
        sources=sources,
    )
