"""Copying a study's database, between SQLite and PostgreSQL in any direction."""

from pathlib import Path

from sqlalchemy import JSON, URL, Connection, MetaData, Table, func, insert, select

from unanchor.errors import UnanchorError
from unanchor.store.database import Database

_BATCH_ROWS = 5000


def sqlite_url(file: Path) -> URL:
    return URL.create("sqlite", database=str(file))


def copy_to_file(source: Database, file: Path) -> None:
    """Write the database, as it is at one moment, to a new SQLite file. No writer has to wait."""
    file.touch(mode=0o600, exist_ok=False)
    target = Database(sqlite_url(file))
    try:
        if source.is_sqlite:
            _run_outside_transaction(source, "VACUUM INTO ?", str(file))
            # The copy loses the mode that lets readers and the writer work at once.
            _run_outside_transaction(target, "PRAGMA journal_mode = WAL")
            _run_outside_transaction(target, "PRAGMA user_version = 0")  # it needs no log
        else:
            copy_rows(source, target)
    finally:
        target.close()


def _run_outside_transaction(sqlite: Database, statement: str, *values: str) -> None:
    with sqlite.connect() as connection:
        connection.exec_driver_sql(statement, values)


def _tables(connection: Connection) -> list[Table]:
    """Read from the database itself, so that no table can be forgotten."""
    metadata = MetaData()
    metadata.reflect(connection, only=lambda name, _metadata: name != "alembic_version")
    for table in metadata.tables.values():
        for column in table.columns:
            if isinstance(column.type, JSON):
                column.type.none_as_null = bool(column.nullable)
    return metadata.sorted_tables


def copy_rows(source: Database, target: Database) -> None:
    """Fill an empty database in one transaction. The source must be of this release's format."""
    target.migrate()
    with source.read() as reading, target.exclusive() as writing:
        copies = {table.name: table for table in _tables(writing)}
        # A shared PostgreSQL schema may hold tables that are not ours.
        originals = [table for table in _tables(reading) if table.name in copies]
        if any(writing.execute(select(copies[t.name]).limit(1)).first() for t in originals):
            raise UnanchorError(f"{target.name}: already holds a study. Use an empty database.")
        for original in originals:
            copy = copies[original.name]
            query = select(original).order_by(*original.primary_key)
            rows = reading.execute(query.execution_options(yield_per=_BATCH_ROWS)).mappings()
            for batch in rows.partitions():
                writing.execute(insert(copy), [dict(row) for row in batch])
            if not target.is_sqlite and (key := copy.autoincrement_column) is not None:
                # PostgreSQL would otherwise hand out the copied ids again.
                sequence = func.pg_get_serial_sequence(copy.name, key.name)
                writing.execute(select(func.setval(sequence, func.max(key))))
