"""Rows as lines of JSON, which mean the same to SQLite and to PostgreSQL."""

import base64
import json
from collections.abc import Collection, Iterable, Iterator
from datetime import date, time
from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

from fairmark.operations.schema import Migration

type Table = type[models.Model]
BATCH_ROWS = 500
BATCH_BYTES = 4 * 1024**2


def tables_after(migrations: Collection[Migration]) -> dict[str, Table]:
    """Every table as these migrations left it, which need not be as today's models are."""
    apps = MigrationLoader(None).project_state(list(migrations)).apps
    found = apps.get_models(include_auto_created=True)
    return {table._meta.db_table: table for table in found if table._meta.managed and not table._meta.proxy}


def fields_of(table: Table) -> list[models.Field[Any, Any]]:
    fields = [field for field in table._meta.local_concrete_fields if not field.generated]
    return sorted(fields, key=lambda field: str(field.column))


def columns_of(table: Table) -> list[str]:
    return [str(field.column) for field in fields_of(table)]


def files_named_in(tables: Iterable[Table]) -> set[str]:
    return {
        name
        for table in tables
        for field in fields_of(table)
        if isinstance(field, models.FileField)
        for name in table._base_manager.order_by().values_list(field.attname, flat=True).iterator()
        if name
    }


def lines_of(table: Table) -> Iterator[bytes]:
    fields, encode = fields_of(table), json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    has_large_rows = any(isinstance(field, models.BinaryField) for field in fields)
    rows = table._base_manager.order_by().values_list(*(field.attname for field in fields))
    for row in rows.iterator(chunk_size=1 if has_large_rows else BATCH_ROWS):
        yield f"{encode(row)}\n".encode()


def _as_text(value: object) -> str:
    """In the form that each field's `to_python` reads."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def rows_insert(table: Table, lines: Iterable[bytes]) -> None:
    """By SQL, since saving a model would give some of its fields new values."""
    fields, quote = fields_of(table), connection.ops.quote_name
    start = f"INSERT INTO {quote(table._meta.db_table)} ({', '.join(map(quote, columns_of(table)))}) VALUES "
    row = f"({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        database = cursor.db  # `connection` is a proxy, and slow to go through for every value
        for batch in _batches(lines, (connection.features.max_query_params or 10_000) // len(fields)):
            values = [
                field.get_db_prep_save(field.to_python(value), database)
                for line in batch
                for field, value in zip(fields, json.loads(line), strict=True)
            ]
            cursor.execute(start + ", ".join([row] * len(batch)), values)


def _batches(lines: Iterable[bytes], most: int) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if len(batch) >= most or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def last_id(table: Table) -> int | None:
    """The last id handed out. Its row may be gone, and a link that names it must never come to mean another."""
    if not (key := table._meta.auto_field):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            sequence = [connection.ops.quote_name(table._meta.db_table), key.column]
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", sequence)
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table._meta.db_table])
        counted = cursor.fetchone()[0]
    return max(counted or 0, table._base_manager.aggregate(top=models.Max("pk"))["top"] or 0)


def last_id_set(table: Table, value: int) -> None:
    name = table._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            sequence = [connection.ops.quote_name(name), table._meta.pk.column]
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [*sequence, value])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [name, value])
