"""Opening the database for a command."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from models_engine.errors import InputError


@contextmanager
def opened() -> Iterator[None]:
    """Migrate if need be, and turn a database that cannot be reached into one clear message."""
    try:
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)
        yield
    except OperationalError as error:
        raise InputError(f"The database cannot be used: {error}") from error
