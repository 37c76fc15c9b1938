"""The codebook: a table that explains the columns of the other tables."""

from collections.abc import Iterable

import pandas as pd

from unanchor.tables.column import Column


def codebook(tables: Iterable[tuple[str, list[Column]]]) -> pd.DataFrame:
    rows = [(table, *column) for table, columns in tables for column in columns]
    return pd.DataFrame(rows, columns=["table", "column", "type", "meaning"])
