"""Write transactions. Each takes its stream's row first, so writers queue in one order and cannot deadlock."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

from labeling import sql
from labeling.models import Stream

sqlite_writer = threading.RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that writes.

    SQLite has one writer, and makes the others sleep and poll. A lock hands over at once, and starves nobody.
    """
    with sqlite_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


@contextmanager
def locked(stream_id: int) -> Iterator[Stream]:
    """A transaction that holds the stream, freshly read. Save it with `background.changed` or `sql.save`."""
    with writing():
        yield hold(stream_id)


def hold(stream_id: int) -> Stream:
    """The stream, freshly read, and held until the transaction that is writing ends."""
    return sql.get(Stream, "id = %s" if connection.vendor == "sqlite" else "id = %s FOR NO KEY UPDATE", stream_id)


@contextmanager
def locked_for_a_step(stream_id: int) -> Iterator[Stream]:
    """As `locked`, but the commit does not wait for the disk.

    A power cut can then take back the last steps, each one whole, and they are done again. Any later commit that does
    wait puts them on disk too.
    """
    relaxed = connection.vendor == "sqlite" and not connection.in_atomic_block
    try:
        if relaxed:
            sql.rows("PRAGMA synchronous = NORMAL")
        with locked(stream_id) as stream:
            if connection.vendor == "postgresql":
                sql.rows("SET LOCAL synchronous_commit = off")
            yield stream
    finally:
        if relaxed:
            sql.rows("PRAGMA synchronous = FULL")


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
