"""Writing any number of rows in one statement.

Every statement, and every row of an `executemany`, makes the thread queue again for the
interpreter's lock while it holds the database's. These are written as text, because SQLAlchemy
would compile a statement of many rows anew every time.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import JSON, Connection, CursorResult, Table

Values = Mapping[str, Any]
"""One row, by column."""


class Upsert:
    """Adds the rows whose key is new. A row that is there already takes only `changing`.

    The key is the primary one unless it is given. Any of `columns` that a row lacks is empty.
    """

    def __init__(
        self,
        table: Table,
        columns: Iterable[str],
        *,
        changing: Iterable[str],
        key: Iterable[str] = (),
        returning: Sequence[str] = (),
    ) -> None:
        self._columns = list(columns)
        self._json = [name for name in self._columns if isinstance(table.c[name].type, JSON)]
        names = ", ".join(self._columns)
        key = key or table.primary_key.columns.keys()
        changes = ", ".join(f"{name} = excluded.{name}" for name in changing)
        self._start = f"INSERT INTO {table.name} ({names})"
        self._end = f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}"
        if returning:
            self._end += f" RETURNING {', '.join(returning)}"
        self._one_row = f"({', '.join('?' * len(self._columns))})"
        self._from_json = f"SELECT {names} FROM json_populate_recordset(NULL::{table.name}, %s)"

    def run(
        self,
        connection: Connection,
        rows: Sequence[Values],
        only_if: str = "true",
        *parameters: object,
    ) -> CursorResult[*tuple[Any, ...]]:
        """`only_if` is a condition in SQL, on which all rows are written or none."""
        source, values = self._from_json, list[object]()
        if connection.dialect.name == "sqlite":
            for name in self._json:
                rows = [{**row, name: json.dumps(row[name])} for row in rows]
            source = f"SELECT * FROM (VALUES {', '.join([self._one_row] * len(rows))})"
            for row in rows:
                values += map(row.get, self._columns)
        else:
            values.append(json.dumps(rows))
        statement = f"{self._start} {source} WHERE {only_if} {self._end}"
        return connection.exec_driver_sql(statement, (*values, *parameters))
