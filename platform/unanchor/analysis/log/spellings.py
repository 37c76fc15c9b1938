"""Ids and conditions that differ only in letter case or a stray mark."""

import pandas as pd

from unanchor.analysis.log.columns import ONE_CONDITION
from unanchor.analysis.log.phrases import quoted
from unanchor.errors import UnanchorError
from unanchor.tables.read import Table

MOST_CONDITIONS = 50
# A spelling that is rarer than this, beside the commonest, is a slip.
RARE = 0.25
_INVISIBLE = "\x1b\\[[0-9;]*m|[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]"
_STRAY = "[ _.,;:!?*#/\\\\'\"`´‘’“”]+"


def folded(names: "pd.Series[str]", *, marks: bool = True) -> "pd.Series[str]":
    """Without letter case and what cannot be seen; with `marks`, also without stray marks."""
    keys = names.str.normalize("NFKC").str.lower().str.replace(_INVISIBLE, "", regex=True)
    keys = keys.str.replace(r"\s+", " ", regex=True).str.strip()
    if not marks:
        return keys
    bare = keys.str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)
    bare = bare.str.replace(f"^{_STRAY}|{_STRAY}$", "", regex=True)
    bare = bare.str.replace(r"(\D)[ _-]+(\w)", r"\1\2", regex=True)
    bare = bare.str.replace(r"^(.*\D[0-9]+)-$", r"\1", regex=True)
    return bare.mask(bare == "", keys)


def variants(names: "pd.Series[str]", *, marks: bool = True) -> dict[str, str]:
    """Each rarer spelling, with the commonest one."""
    spellings = pd.Series(names.value_counts().index, dtype="str")
    commonest = spellings.groupby(folded(spellings, marks=marks)).transform("first")
    differs = spellings != commonest
    return dict(zip(spellings[differs], commonest[differs], strict=True))


def merged_ids(
    ids: "pd.Series[str]", slots: pd.DataFrame, what: str, notes: list[str]
) -> "pd.Series[str]":
    """Spellings stay apart if they mostly fill the same `slots`, which one id would fill once."""
    if not (usual := variants(ids)):
        return ids
    merged = ids.map(usual).fillna(ids)
    filled = slots.assign(id=merged, spelling=ids).drop_duplicates()
    clashes = filled.duplicated([*slots, "id"], keep=False).groupby(filled["spelling"]).mean()
    apart = {rare for rare, common in usual.items() if max(clashes[rare], clashes[common]) > 0.5}
    for names, verdict in ((usual.keys() - apart, "are merged"), (apart, "overlap, so stay apart")):
        if names:
            example = min(names)
            notes.append(
                f"{what} whose ids differ only in case or a mark {verdict} ({len(names):,} in "
                f"all), among them {quoted([example])} and {quoted([usual[example]])}."
            )
    return ids.where(ids.isin(apart), merged)


def read_conditions(table: Table, column: str | None, notes: list[str]) -> "pd.Series[str] | str":
    if column is None or (table.frame[column] == "").all():
        return ONE_CONDITION
    cells = table.words(column)
    usual = variants(cells, marks=False)
    arms = cells.map(usual).fillna(cells) if usual else cells
    counts = arms.value_counts()
    if len(counts) > MOST_CONDITIONS:
        raise UnanchorError(
            f'{table.path}: column "{column}" holds {len(counts):,} conditions, and the limit is '
            f"{MOST_CONDITIONS}. Name another with --condition, or none with --condition ''."
        )
    marked = variants(arms)
    for rare, common in marked.items():
        if counts[rare] > RARE * counts[common]:
            raise UnanchorError(
                f'{table.path}: are {quoted([common])} and {quoted([rare])} in "{column}" one '
                "condition? If so, spell them alike. If not, let them differ by a letter or digit."
            )
    for rare, common in (usual | marked).items():
        notes.append(f"The condition {quoted([rare])} is read as {quoted([common])}.")
    return arms.replace(marked | {"": "(blank)"})
