"""Plain SQL for the few statements that every push, query and label runs.

The ORM takes ten times as long to build such a statement as the database takes to run it. Use the ORM elsewhere.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)


def rows(statement: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """Execute a statement, and return its rows if it has any. Every % in it must begin a %s."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    connection.close_if_health_check_failed()
    connection.validate_no_broken_transaction()
    if connection.connection is None:
        connection.ensure_connection()
    with connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            cursor = connection.connection.execute(statement.replace("%s", "?"), parameters)
        else:
            # Unlike Django's, the driver's own cursor binds on the server, which then plans a statement only once.
            cursor = connection.Database.Cursor(connection.connection).execute(statement, parameters)
        found: list[tuple[Any, ...]] = cursor.fetchall() if cursor.description else []
    return found


def among(ids: Iterable[int]) -> str:
    """A condition on the id."""
    return f"id IN ({', '.join(f'{pk:d}' for pk in ids) or 'NULL'})"


def select(model: type[M], where: str, *parameters: Any) -> list[M]:
    """The model's rows for a WHERE clause, which may go on with ORDER BY and the like."""
    head, names, converters = _reader(model)
    connection = connections[DEFAULT_DB_ALIAS]
    found = []
    for row in rows(f"{head} WHERE {where}", parameters):
        # As when one is unpickled: the constructor and its signals would cost more than the query.
        instance = model.__new__(model)
        values = vars(instance)
        values.update(zip(names, row, strict=True), _state=ModelState())
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
        for name, column, convert in converters:
            values[name] = convert(values[name], column, connection)
        found.append(instance)
    return found


def get(model: type[M], where: str, *parameters: Any) -> M:
    for found in select(model, where, *parameters):
        return found
    raise model.DoesNotExist  # type: ignore[attr-defined]


def insert(instance: M) -> M:
    """As `instance.save()` for a new row."""
    columns, values = _stored(instance, ())
    into = f"{instance._meta.db_table} ({', '.join(columns)})"
    ((instance.pk,),) = rows(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(values))}) RETURNING id", values)
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


def save(instance: Model, *names: str) -> None:
    """As `instance.save(update_fields=names)`."""
    columns, values = _stored(instance, names)
    assignments = " = %s, ".join(columns)
    rows(f"UPDATE {instance._meta.db_table} SET {assignments} = %s WHERE id = %s", [*values, instance.pk])


def _stored(instance: Model, names: tuple[str, ...]) -> tuple[list[str], list[Any]]:
    connection = connections[DEFAULT_DB_ALIAS]
    columns, fields = _columns(type(instance), names)
    return columns, [field.get_db_prep_save(getattr(instance, field.attname), connection) for field in fields]


@cache
def _columns(model: type[Model], names: tuple[str, ...]) -> "tuple[list[str], list[Field[Any, Any]]]":
    """The named ones; without names, all but the key."""
    fields = [field for field in model._meta.fields if (field.name in names if names else not field.primary_key)]
    return [f'"{field.column}"' for field in fields], fields


@cache
def _reader(model: type[Model]) -> tuple[str, list[str], list[tuple[str, Any, Callable[..., Any]]]]:
    connection, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    columns = {field.attname: field.get_col(table) for field in model._meta.fields}
    converters = [
        (name, column, convert)
        for name, column in columns.items()
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    listed = ", ".join(f'"{field.column}"' for field in model._meta.fields)
    return f"SELECT {listed} FROM {table}", list(columns), converters
