"""Write transactions. Each takes its stream's row first, so writers queue in one order and cannot deadlock."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

from labeling import sql
from labeling.models import Stream

_sqlite_writer = threading.RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that writes.

    SQLite has one writer, and makes the others sleep and poll. A lock hands over at once, and starves nobody.
    """
    with _sqlite_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


@contextmanager
def locked(stream_id: int) -> Iterator[Stream]:
    """A transaction that holds the stream, freshly read. Save it with `background.changed` or `sql.save`."""
    with writing():
        yield sql.get(Stream, "id = %s" if connection.vendor == "sqlite" else "id = %s FOR NO KEY UPDATE", stream_id)


@contextmanager
def working_on(stream_id: int) -> Iterator[bool]:
    """Whether this worker may step the stream now. A dead worker's lock goes with its connection.

    The lock only saves wasted work; `Stream.steps` keeps two workers from both committing. SQLite has a single
    scoring thread, and relies on that alone.
    """
    if connection.vendor == "sqlite":
        yield True
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [stream_id])
        (held,) = cursor.fetchone()
        try:
            yield held
        finally:
            if held:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [stream_id])
