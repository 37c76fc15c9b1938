"""Which of an items file's columns each key of [items] and [scorer] means."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from unanchor.errors import UnanchorError
from unanchor.scoring.reviews import all_spellings, spellings
from unanchor.study.folder import SETTINGS_FILE
from unanchor.study.settings.items import ItemsSettings, ScorerSettings
from unanchor.tables.table import Table

USUAL_IDS = ("item", "id")


@dataclass(frozen=True)
class ItemColumns:
    shown: dict[str, str]
    id: str | None
    truth: str | None
    image: str | None
    image_description: str | None
    group: str | None
    explanation: str | None

    @property
    def scored(self) -> dict[str, str]:
        """What is shown, less the product's name: each review would count its rating again."""
        return {name: column for name, column in self.shown.items() if column != self.group}


def key_problem(root: Path, key: str, cause: str) -> str:
    return f"{root / SETTINGS_FILE}: {key}: {cause}"


def expected_columns(settings: ItemsSettings) -> list[str]:
    return all_spellings(
        [*settings.show, settings.id, settings.truth, settings.image, settings.group]
    )


class ColumnFinder:
    """Looks columns up, and collects what is wrong with the keys instead of stopping."""

    def __init__(self, root: Path, table: Table) -> None:
        self._root, self._table = root, table
        self.problems: list[str] = []

    def for_items(self, settings: ItemsSettings) -> ItemColumns:
        advice = " Leave id out to number the items by row."
        columns = ItemColumns(
            shown=self._find_all("items.show", self._shown(settings)),
            id=self._find("items.id", settings.id, advice) if settings.id else self._usual_id(),
            truth=self._find("items.truth", settings.truth),
            image=self._find("items.image", settings.image),
            image_description=self._find("items.image_description", settings.image_description),
            group=self._find("items.group", settings.group),
            explanation=self._find("items.explanation", settings.explanation),
        )
        if not settings.show and not settings.image:
            self._add("items.show", "name at least one column, or set items.image.")
        if len(set(columns.shown.values())) < len(columns.shown):
            self._add("items.show", "two of the names mean the same column.")
        if settings.positive_from is not None and not settings.truth:
            self._add("items.positive_from", "also set items.truth, the column it applies to.")
        if settings.image_description and not settings.image:
            self._add("items.image_description", "also set items.image.")
        for column in columns.shown.values():
            self._keep_truth_from("participants", "items.show", column, columns.truth)
        if column := columns.image_description or "":
            self._keep_truth_from("participants", "items.image_description", column, columns.truth)
        return columns

    def for_conditions(
        self, shows: Mapping[str, list[str]], columns: ItemColumns
    ) -> dict[str, str]:
        """By name, the columns that these `show` keys add to those of [items]."""
        extra: dict[str, str] = {}
        for key, names in shows.items():
            found = self._find_all(key, names)
            if not names and not columns.image:
                self._add(key, "name at least one column.")
            if len(set(found.values())) < len(found):
                self._add(key, "two of the names mean the same column.")
            # A copy of the truth is allowed here, since a condition may offer faultless advice.
            if columns.truth in found.values():
                self._add(
                    key, f'"{columns.truth}" holds the truth, which participants must not see.'
                )
            extra |= {name: found[name] for name in found if name not in columns.shown}
        return extra

    def for_scorer(self, settings: ScorerSettings, truth: str | None) -> dict[str, str]:
        """The column of ready scores, or the features, if either is named."""
        for key, name in (("train", settings.train), ("pilot", settings.pilot)):
            if name and not (self._root / name).is_file():
                self._add(f"scorer.{key}", f"{self._root / name} does not exist.")
        key = "scorer.column" if settings.column else "scorer.features"
        found = self._find_all(key, [settings.column] if settings.column else settings.features)
        for column in found.values():
            self._keep_truth_from("an ordering", key, column, truth)
        return found

    def _add(self, key: str, cause: str) -> None:
        self.problems.append(key_problem(self._root, key, cause))

    def _find(self, key: str, name: str | None, advice: str = "") -> str | None:
        try:
            return self._table.require(*spellings(name)) if name else None
        except UnanchorError as error:
            self._add(key, f"{error}{advice}")
            return None

    def _find_all(self, key: str, names: list[str] | None) -> dict[str, str]:
        return {name: column for name in names or [] if (column := self._find(key, name))}

    def _keep_truth_from(self, whom: str, key: str, column: str, truth: str | None) -> None:
        frame = self._table.frame
        if truth and (column == truth or (len(frame) > 1 and frame[column].equals(frame[truth]))):
            self._add(key, f'"{column}" holds the truth, which {whom} must not see.')

    def _shown(self, settings: ItemsSettings) -> list[str]:
        """Left to its default, `show` means whichever of the usual columns the file has."""
        if "show" in settings.model_fields_set:
            return settings.show
        there = [name for name in settings.show if self._table.find(*spellings(name))]
        return there if there or settings.image else settings.show[-1:]

    def _usual_id(self) -> str | None:
        for column in filter(None, map(self._table.find, USUAL_IDS)):
            if (cells := self._table.frame[column]).is_unique and (cells != "").all():
                return column
        return None
