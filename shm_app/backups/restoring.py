"""Loading a backup, in one transaction: if anything fails, the database stays as it was."""

from collections import Counter
from typing import IO

from django.db import DataError, IntegrityError, OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from models_engine.errors import InputError
from shm_app.backups import archive, tables

IN_USE = "The database is in use. Stop the server and its workers, then restore."
SIGNS_OF_USE = {"labeling_user", "labeling_structure"}
"""All else that people store belongs to a user or a structure."""


def restore(file: IO[bytes], *, replace: bool) -> Counter[str]:
    """Leaves the database at the backup's migrations, and gives the number of rows in each table."""
    header, parts = archive.read(file)
    known = MigrationLoader(None).graph.nodes
    found = tables.as_of(header.migrations) if known.keys() >= set(header.migrations) else None
    if found is None or any(
        name not in found or set(columns) != tables.fields(found[name]).keys()
        for name, columns in header.columns.items()
    ):
        raise InputError("This backup is from a newer version of SHM Labeler. Upgrade, then restore.")
    _claim()
    counts: Counter[str] = Counter()
    try:
        with connection.constraint_checks_disabled(), transaction.atomic():
            _clear(replace)
            _create(header.migrations)
            for part in parts:
                tables.insert(found[part.table], header.columns[part.table], part.rows)
                counts[part.table] += len(part.rows)
            connection.check_constraints()
            for name, last in header.last_ids.items():
                tables.set_last_id(found[name], last)
    except InputError:
        raise
    except (DataError, IntegrityError, KeyError, TypeError, ValueError) as error:
        for _ in parts:  # The likeliest cause is damage, which the checksum at the end will name.
            pass
        raise InputError(f"This backup does not fit the database, so nothing was changed: {error}") from error
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    return counts


def _claim() -> None:
    """A running server would go on with learners and ids from before the restore."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            others = "datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
            cursor.execute(f"SELECT 1 FROM pg_stat_activity WHERE {others}")
            if cursor.fetchone():
                raise InputError(IN_USE)
            return
        try:
            # This only succeeds while no other connection is open, and keeps them out until this one closes.
            for statement in ("PRAGMA busy_timeout=0", "PRAGMA locking_mode=EXCLUSIVE", "BEGIN EXCLUSIVE", "COMMIT"):
                cursor.execute(statement)
        except OperationalError as error:
            raise InputError(IN_USE) from error


def _clear(replace: bool) -> None:
    """Drop this app's tables. Those of anything else in the same database stay."""
    apps = ("labeling_", "studies_", "auth_", "axes_", "django_")
    ours = [name for name in connection.introspection.table_names() if name.startswith(apps)]
    with connection.cursor() as cursor:
        for name in SIGNS_OF_USE.intersection(() if replace else ours):
            cursor.execute(f"SELECT 1 FROM {name} LIMIT 1")
            if cursor.fetchall():
                raise InputError("This database holds data. To delete it all and load the backup, add --replace.")
        for name in ours:
            cursor.execute(connection.SchemaEditorClass.sql_delete_table % {"table": connection.ops.quote_name(name)})


def _create(migrations: list[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    whole = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate([], [step for step in whole if (step[0].app_label, step[0].name) in migrations])
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:  # A migration that adds a key has it checked at once from then on.
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
