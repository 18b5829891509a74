"""Plain SQL for the few statements that every push, query and label runs.

The ORM takes ten times as long to build such a statement as the database takes to run it. Use the ORM elsewhere.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

M = TypeVar("M", bound=Model)


def rows(statement: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """Execute a statement, and return its rows if it has any."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # The driver's own cursor binds on the server, which then plans a repeated statement only once.
            cursor.cursor = connection.Database.Cursor(connection.connection)  # type: ignore[attr-defined]
        cursor.execute(statement, parameters)
        return list(cursor.fetchall()) if cursor.description else []


def select(model: type[M], where: str, *parameters: Any) -> list[M]:
    """The model's rows for a WHERE clause, which may go on with ORDER BY and the like."""
    head, names, converters = _reader(model)
    connection = connections[DEFAULT_DB_ALIAS]
    found = []
    for row in rows(f"{head} WHERE {where}", parameters):
        values = list(row)
        for position, column, convert in converters:
            values[position] = convert(values[position], column, connection)
        found.append(model.from_db(DEFAULT_DB_ALIAS, names, values))
    return found


def get(model: type[M], where: str, *parameters: Any) -> M:
    for found in select(model, where, *parameters):
        return found
    raise model.DoesNotExist  # type: ignore[attr-defined]


def insert(instance: M) -> M:
    """As `instance.save()` for a new row."""
    columns, values = _stored(instance, None)
    into = f"{instance._meta.db_table} ({', '.join(columns)})"
    ((instance.pk,),) = rows(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(values))}) RETURNING id", values)
    instance._state.adding = False
    return instance


def save(instance: Model, *names: str) -> None:
    """As `instance.save(update_fields=names)`."""
    columns, values = _stored(instance, names)
    assignments = ", ".join(f"{column} = %s" for column in columns)
    rows(f"UPDATE {instance._meta.db_table} SET {assignments} WHERE id = %s", [*values, instance.pk])


def _stored(instance: Model, names: tuple[str, ...] | None) -> tuple[list[str], list[Any]]:
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in instance._meta.fields if (field.name in names if names else not field.primary_key)]
    values = [field.get_db_prep_save(getattr(instance, field.attname), connection) for field in fields]
    return [f'"{field.column}"' for field in fields], values


@cache
def _reader(model: type[Model]) -> tuple[str, list[str], list[tuple[int, Any, Callable[..., Any]]]]:
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in model._meta.fields if field.concrete]
    columns = [field.get_col(model._meta.db_table) for field in fields]
    converters = [
        (position, column, convert)
        for position, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    listed = ", ".join(f'"{field.column}"' for field in fields)
    return f"SELECT {listed} FROM {model._meta.db_table}", [field.attname for field in fields], converters
