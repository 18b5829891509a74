"""SQLite's write-ahead log, which keeps its size and its newest commits for as long as any connection is open."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from django.db import connection

WORTH_BYTES, QUIET_SECONDS = 2**20, 1
"""A commit is quicker in a log that need not grow, so a busy or small one is left alone."""


def empty() -> None:
    """Move it into the database's own file. While a backup or another process uses it, move what can be moved."""
    if _size_and_age()[0]:
        # With no patience, since every writer would wait along.
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def empty_if_idle() -> None:
    size, age = _size_and_age()
    if size > WORTH_BYTES and age > QUIET_SECONDS:
        empty()


def _size_and_age() -> tuple[int, float]:
    log = Path(f"{connection.settings_dict['NAME']}-wal")
    if connection.vendor != "sqlite" or not log.exists():
        return 0, 0
    status = log.stat()
    return status.st_size, time.time() - status.st_mtime
