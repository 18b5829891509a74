"""Opening the database for a command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from models_engine.errors import InputError

MIGRATION_LOCK = -2
"""A PostgreSQL advisory lock. Those of streams are positive."""


@contextmanager
def opened() -> Iterator[None]:
    """Migrate if need be, and turn a database that cannot be used into one clear message."""
    with explained():
        migrate()
        yield


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise InputError(f"The database cannot be used: {' '.join(str(error).splitlines()[:1])}") from error
    except DatabaseError as error:
        if connection.vendor != "sqlite" or type(error) is not DatabaseError:  # Only damage has no narrower class.
            raise
        file = connection.settings_dict["NAME"]
        advice = "Move it and its -wal file away, then load a backup with `shm restore`."
        raise InputError(f"The database {file} is damaged ({error}). {advice}") from error


def migrate() -> None:
    """An embedded database that holds an older schema is backed up first."""
    with _alone():
        executor = MigrationExecutor(connection)
        applied = executor.loader.applied_migrations
        if applied.keys() - executor.loader.graph.nodes.keys():
            raise InputError("A newer version of SHM Labeler has used this database. Upgrade, or restore a backup.")
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if connection.vendor == "sqlite" and any(app == "labeling" for app, _ in applied):
            from shm_app.backups.saving import save

            path = settings.DATA_DIR / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.backup"
            print(f"The database needs an upgrade. Backing it up to {path} first.", file=sys.stderr)
            save(path)
        call_command("migrate", verbosity=0)


@contextmanager
def _alone() -> Iterator[None]:
    """Of several processes that start at once, one migrates and the others wait for it."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
