"""Whole tables out of and into either database, in parts of bounded size."""

from collections.abc import Iterator
from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models import Max, Model
from django.db.models.functions import Cast, Length

from shm_app.backups.archive import Part

PART_ROWS, PART_BYTES = 5000, 8 << 20

PLAIN = (models.IntegerField, models.FloatField, models.CharField, models.TextField, models.BinaryField)
"""Fields whose values MessagePack and both database drivers take as they are."""

Table = type[Model]


def as_of(migrations: list[tuple[str, str]]) -> dict[str, Table]:
    """Every model as those migrations leave it, by the name of its table."""
    apps = MigrationLoader(None).project_state(migrations).apps
    return {
        model._meta.db_table: model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy
    }


def fields(table: Table) -> dict[str, "models.Field[Any, Any]"]:
    """By column."""
    return {str(field.column): field for field in table._meta.local_fields if field.column and not field.generated}


def read(table: Table) -> Iterator[Part]:
    stored = fields(table).values()
    sizes = {
        f"longest_{field.name}": Max(
            Length(field.name if isinstance(field, PLAIN) else Cast(field.name, models.TextField()))
        )
        for field in stored
        if isinstance(field, models.BinaryField | models.TextField | models.JSONField)
    }
    widest = sum(filter(None, table._base_manager.aggregate(**sizes).values()))
    count = max(1, min(PART_ROWS, PART_BYTES // (widest + 1)))
    key = [field.primary_key for field in stored].index(True)
    # By the column itself: ordering by a key that is a relation would use the other model's ordering.
    column = table._meta.pk.attname
    ordered = table._base_manager.order_by(column).values_list(*(field.attname for field in stored))
    rows = list(ordered[:count])
    while rows:
        yield Part(table._meta.db_table, rows)
        rows = list(ordered.filter(**{f"{column}__gt": rows[-1][key]})[:count])


def insert(table: Table, columns: list[str], rows: list[tuple[Any, ...]]) -> None:
    by_column, quote = fields(table), connection.ops.quote_name
    values = zip(*rows, strict=True)
    prepared = zip(
        *(_prepared(by_column[name], column) for name, column in zip(columns, values, strict=True)), strict=True
    )
    into = f"{quote(table._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})", [*prepared])
        else:
            with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in prepared:
                    copy.write_row(row)


def _prepared(field: "models.Field[Any, Any]", values: tuple[Any, ...]) -> tuple[Any, ...]:
    if isinstance(field.target_field if isinstance(field, models.ForeignKey) else field, PLAIN):
        return values
    return tuple(
        None if value is None and field.null else field.get_db_prep_value(field.to_python(value), connection)
        for value in values
    )


def last_ids(tables: dict[str, Table]) -> dict[str, int]:
    counted = {name: table for name, table in tables.items() if table._meta.auto_field}
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
            return {name: last for name, last in cursor.fetchall() if name in counted and last}
        found = {}
        for name, table in counted.items():
            sequence = [name, table._meta.pk.column]
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", sequence)
            found[name] = cursor.fetchone()[0]
        return {name: last for name, last in found.items() if last}


def set_last_id(table: Table, last: int) -> None:
    """Record ids derive from stream ids, and the history names deleted things by id, so none may come twice."""
    name = table._meta.db_table
    last = max(last, table._base_manager.aggregate(last=Max("pk"))["last"] or 0)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [name, last])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [name, table._meta.pk.column, last])
