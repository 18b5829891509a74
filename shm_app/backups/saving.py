"""Writing a backup. It takes no lock, so sensors and engineers carry on meanwhile."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from models_engine.errors import InputError
from shm_app.backups import archive, tables

SNAPSHOT = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


def save(path: Path) -> Counter[str]:
    """The file appears whole or not at all, for its owner's eyes alone. Only an earlier backup is overwritten."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} does not name a file in a folder that exists.")
    if path.exists():
        with path.open("rb") as earlier:
            if not path.is_file() or (path.stat().st_size and not archive.is_backup(earlier)):
                raise InputError(f"{path} exists and is not a backup. Choose another name.")
    handle, partial = tempfile.mkstemp(".partial", path.name, path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            counts = write(file)
            file.flush()
            os.fsync(handle)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
    return counts


def write(file: IO[bytes]) -> Counter[str]:
    """Gives the number of rows in each table."""
    counts: Counter[str] = Counter()

    def parts() -> Iterator[archive.Part]:
        for table in found.values():
            for part in tables.read(table):
                counts[part.table] += len(part.rows)
                yield part

    with connection.cursor() as cursor:
        cursor.execute(SNAPSHOT[connection.vendor])  # Django's own transactions would take SQLite's write lock.
        try:
            migrations = sorted(MigrationRecorder(connection).applied_migrations())
            found = tables.as_of(migrations)
            columns = {name: list(tables.fields(table)) for name, table in found.items()}
            archive.write(file, archive.Header(migrations, columns, tables.last_ids(found)), parts())
        finally:
            cursor.execute("ROLLBACK")
    return counts
