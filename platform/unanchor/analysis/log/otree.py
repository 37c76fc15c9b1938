"""oTree's wide file: a row per participant, with columns such as `app.3.player.choice`."""

import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from unanchor.analysis.log.columns import ROLES, LogColumns
from unanchor.tables.read import Table

_FIELD = re.compile(r"(\w+)\.([0-9]+)\.((?:player|group|subsession)\.\w+)")
# A field as a user may name it: with or without its app, its round and its model.
_TYPED = re.compile(r"(?:(\w+)\.(?:[0-9*N]+\.)?)?((?:player|group|subsession)\.\w+)")


def is_wide(table: Table) -> bool:
    return any(int(m[2]) > 1 for name in table.frame.columns if (m := _FIELD.fullmatch(name)))


def lengthen(table: Table, columns: LogColumns) -> tuple[Table, LogColumns]:
    """One row per round, under the names that the file of a single app has."""
    rounds: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    for name in table.frame.columns:
        if match := _FIELD.fullmatch(name):
            rounds[match[1], int(match[2])][match[3]] = name
    if not rounds:
        return table, columns
    fields = {name for own in rounds.values() for name in own}
    app = None
    for role in ROLES:
        typed = getattr(columns, role) or ""
        match = _TYPED.fullmatch(typed) or _TYPED.fullmatch(f"player.{typed}")
        # A field of one round, such as a treatment drawn in an earlier app, holds for all rounds.
        if match and match[2] in fields and (role == columns.answer or typed not in table.frame):
            app = match[1] if role == columns.answer else app
            columns = columns.naming({role: match[2]})
    answer = getattr(columns, columns.answer)
    asked = {key: own for key, own in rounds.items() if answer in own and app in (None, key[0])}
    asked = asked or rounds
    added = pd.concat(
        table.frame[list(own.values())]
        .set_axis(list(own), axis="columns")
        .assign(**{"app": name, "subsession.round_number": str(number)})
        for (name, number), own in asked.items()
    )
    kept = [n for n in table.frame.columns if not _FIELD.fullmatch(n) or n in columns.named]
    if added["app"].nunique() > 1:
        columns = replace(columns, sequence=columns.sequence or ("app",))
    return table.lengthened(added.index, kept, added), columns
